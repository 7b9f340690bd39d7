"""Results of jobs, cached by what determines them. A tree is built once."""

import hashlib
from dataclasses import dataclass, replace
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from mikado.agent import Advice, Assignment, Consultation, Delivery
from mikado.builds import BuildResult, Plan
from mikado.gates.snapshot import Build, Job
from mikado.history import History
from worker.hints import Target
from worker.storage.store import DAY, Store

Outcome = BuildResult | Delivery | Advice
Kind = TypeVar("Kind", BuildResult, Delivery, Advice)

_BUILD, _DELIVERY, _ADVICE = TypeAdapter(BuildResult), TypeAdapter(Delivery), TypeAdapter(Advice)


def keep(store: Store, key: str, outcome: Outcome, sweep_seconds: float) -> None:
    match outcome:
        case BuildResult(outcome="unavailable"):  # says nothing of the code: soon try again
            text, seconds = _BUILD.dump_json(outcome), max(sweep_seconds, 2)
        case BuildResult():
            text, seconds = _BUILD.dump_json(outcome), 7 * DAY
        case Delivery():
            text, seconds = _DELIVERY.dump_json(outcome), DAY
        case Advice():
            text, seconds = _ADVICE.dump_json(outcome), 60 if outcome.failure else DAY
    store.set(f"result:{key}", text.decode(), seconds)


def keep_inconclusive(store: Store, key: str, target: Target, result: BuildResult) -> float:
    """For that thread alone, and only until the next try. Returns the seconds until then."""
    tries = store.count(f"inconclusive:{key}", target.key, DAY)
    seconds = min(max(2, result.seconds) * 2 ** min(tries, 16), DAY / 4)
    store.set(f"result:{key}:{target.key}", _BUILD.dump_json(result).decode(), seconds)
    return seconds


def is_kept(store: Store, key: str) -> bool:
    return store.get(f"result:{key}") is not None


@dataclass
class Results:
    """`mikado.gates.snapshot.Results` for one look."""

    store: Store
    history: History
    target: Target
    plan: Plan | None
    toolchain: str
    opened_by: str
    builds: dict[str, BuildResult | None]  # read once, so that comments and checks agree

    def key(self, job: Job) -> str:
        parts: tuple[object, ...]
        match job:
            case Build():
                code = self.history.code(job.commit)
                plan = self.plan and replace(self.plan, inferred_from=None)
                parts = (self.target.repository.id, code, plan, self.toolchain, job.retried_by)
            case Assignment():
                task = job.task, job.briefing.node, job.round
                parts = (self.target.key, self.opened_by, self.history.code(job.base), task)
            case Consultation():  # the graph's text names commits, which differ until pushed
                parts = (self.target.key, replace(job, briefing=replace(job.briefing, graph="")))
        return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]

    def _read(self, key: str, adapter: TypeAdapter[Kind]) -> Kind | None:
        text = self.store.get(f"result:{key}")
        try:
            return adapter.validate_json(text) if text else None
        except ValidationError:  # another release cached it
            self.store.delete(f"result:{key}")
            return None

    def build(self, job: Build) -> BuildResult | None:
        key = self.key(job)
        if key not in self.builds:
            self.builds[key] = self._read(key, _BUILD) or self._read(
                f"{key}:{self.target.key}", _BUILD
            )
        return self.builds[key]

    def delivery(self, job: Assignment) -> Delivery | None:
        return self._read(self.key(job), _DELIVERY)

    def advice(self, job: Consultation) -> Advice | None:
        return self._read(self.key(job), _ADVICE)
