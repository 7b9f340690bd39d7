"""A conversation with a bot that has no webhooks."""

import random
import statistics
import time
from collections.abc import Iterator

from benchmarks.measuring import bot, timed

COMMANDS = 12


def paid(requests: list) -> int:
    """The App's own requests do not count against an installation's quota."""
    return sum(one.status != 304 and not one.path.startswith("/app") for one in requests)


def run() -> Iterator[tuple[str, str]]:
    with bot(poll="true", pace="true", sweep_seconds=120) as stage:
        github, pauses, times = stage.github, random.Random(1), []
        github.app.webhook_url, github.faults.latency = None, 0.1
        pr = stage.open().started()
        start = len(github.requests)
        for _ in range(COMMANDS):
            time.sleep(pauses.uniform(3, 5))
            times.append(timed(lambda: pr.say("status")))
        time.sleep(65)  # until the sweep's cursor rests
        figure = f"median {statistics.median(times):.1f} s, longest {max(times):.1f} s"
        yield "Command to reply, with 100 ms added to every request", figure
        yield "Quota for each command", f"{paid(github.requests[start:]) / COMMANDS:.0f}"
        start = len(github.requests)
        time.sleep(60)
        idle = github.requests[start:]
        yield "Requests in an idle minute", f"{len(idle)}, of which {paid(idle)} cost quota"
