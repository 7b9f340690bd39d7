"""Measurements, kept in the store so that any receiver can report on all workers."""

import bisect
import itertools
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

import redis
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)

from worker.storage.store import Store

_HISTOGRAMS = {
    "reply": ("From a command's webhook to its answer", (0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60)),
    "build": ("Duration of builds", (1, 5, 15, 30, 60, 120, 300, 600, 1200)),
}


class Metrics:
    """Measuring never fails the work that is measured."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def observe(self, histogram: str, seconds: float) -> None:
        bucket = bisect.bisect_left(_HISTOGRAMS[histogram][1], seconds)
        self._count(histogram, str(bucket))
        self._count(histogram, "sum", seconds)

    def built(self, outcome: str, seconds: float) -> None:
        self._count("builds", outcome)
        self.observe("build", seconds)

    def failure(self, kind: str) -> None:
        self._count("failures", kind)

    def quota(self, installation: int, remaining: int) -> None:
        with suppress(redis.RedisError):
            self._store.quota().put(str(installation), remaining)

    def _count(self, table: str, name: str, by: float = 1) -> None:
        with suppress(redis.RedisError):
            self._store.metrics(table).count(name, by)


class Collector:
    """The measurements, for prometheus_client."""

    def __init__(self, store: Store, queue_depths: Callable[[], Mapping[str, int]]) -> None:
        self._store, self._queue_depths = store, queue_depths

    def collect(self) -> Iterator[Metric]:
        gauge, counter = GaugeMetricFamily, CounterMetricFamily
        counts, quota = self._store.metrics, self._store.quota().all()
        for kind, name, about, label, values in (
            (gauge, "queue_depth", "Tasks that wait for a worker", "queue", self._queue_depths()),
            (gauge, "api_quota_remaining", "Requests left", "installation", quota),
            (counter, "builds", "Builds that ran", "outcome", counts("builds").all()),
            (counter, "failures", "Tasks that failed", "kind", counts("failures").all()),
        ):
            family = kind(f"mikado_{name}", about, labels=[label])
            for value_label, value in sorted(values.items()):
                family.add_metric([value_label], value)
            yield family
        for name, (about, bounds) in _HISTOGRAMS.items():
            seen = counts(name).all()
            totals = itertools.accumulate(seen.get(str(at), 0) for at in range(len(bounds) + 1))
            buckets = list(zip([*map(str, bounds), "+Inf"], totals, strict=True))
            yield HistogramMetricFamily(
                f"mikado_{name}_seconds", about, buckets, seen.get("sum", 0)
            )
