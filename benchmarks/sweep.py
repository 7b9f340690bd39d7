"""The first minute of a sweep of 2,000 idle repositories, at GitHub's pace and latency."""

import statistics
import time
from collections.abc import Iterator

from benchmarks.measuring import bot, timed

REPOSITORIES, LATENCY, SECONDS = 2000, 0.05, 60


def run() -> Iterator[tuple[str, str]]:
    with bot(pace="true", sweep_seconds=10) as stage:
        github, pr = stage.github, stage.open().started()
        stage.launcher.processes[0].stop()
        for number in range(REPOSITORIES):
            github.create_repository(f"acme/idle-{number}", {}, deliver=False)
        github.faults.latency = LATENCY
        stage.launcher.serve()
        start, end, times = len(github.requests), time.monotonic() + SECONDS, []
        while time.monotonic() < end:
            time.sleep(5)
            times.append(timed(lambda: pr.say("status")))
        requests = [one for one in github.requests[start:] if ".git/" not in one.path]
        swept = [one for one in requests if one.path.startswith("/repos/acme/idle-")]
        reached = len({one.path.split("/")[3] for one in swept})
        points = sum(1 if one.method == "GET" else 5 for one in requests)
        yield "API requests in that minute", f"{len(requests)}: {points} of GitHub's 900 points"
        yield "Quota for each repository's first sweep", f"{len(swept) / reached:.1f}"
        yield "A whole sweep at that rate", f"{REPOSITORIES / reached:.0f} minutes"
        figure = f"median {statistics.median(times) * 1000:.0f} ms, longest {max(times) * 1000:.0f}"
        yield f"`status` meanwhile, with {LATENCY * 1000:.0f} ms added to every request", figure
