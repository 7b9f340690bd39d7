"""Builds, API requests and memory that the bot spends."""

import time
from collections.abc import Iterator

from benchmarks.measuring import bot, megabytes
from tests.support import shop

SWEEP_SECONDS = 2


def requests_for(stage, act) -> int:
    stage.rest(0.4)
    before = len(stage.github.requests)
    act()
    stage.rest(1)
    return len(stage.github.requests) - before


def whole_refactoring() -> Iterator[tuple[str, str]]:
    with bot() as stage:
        time.sleep(2)
        yield "Idle serve, just started", f"{megabytes(stage.launcher.processes[0].pid)} MB"
        pr = stage.open({".github/mikado.yml": f"setup: touch .ready\n{shop.CONFIG}"}).at_gate_two()
        yield "API requests for an approval", str(requests_for(stage, lambda: pr.say("approve")))
        yield "For an ordinary comment", str(requests_for(stage, lambda: pr.pull.comment("Nice")))
        pr.push(shop.PAYMENTS)
        pr.expect("green")
        pr.say("approve", "level")
        pr.say("level 1")
        pr.push(shop.PAYMENTS, "N1: payments")
        pr.ticked("N1")
        pr.push(shop.USE_PAYMENTS, "goal: charge")
        pr.expect("finished")
        commits = pr.log("%H")
        pr.say("tidy")
        stage.rest(0.4)
        heads = {run.suite.head_sha for run in pr.repository.checks}
        trees = {
            "".join(line for line in listing.splitlines() if ".mikado.md" not in line)
            for listing in (pr.repository.git("ls-tree", "-r", commit) for commit in commits)
        }
        builds = stage.logs.count('"event": "built"')
        yield (
            "Builds in a refactoring",
            f"{builds}, for {len(trees)} trees in {len(commits)} commits",
        )
        yield "Baseline: heads of the pull request", str(len(heads))
        yield "Runs of setup", str(stage.logs.count('"event": "setting up"'))
        yield "Idle serve, after it", f"{megabytes(stage.launcher.processes[0].pid)} MB"


def idle_sweeps() -> Iterator[tuple[str, str]]:
    with bot(sweep_seconds=SWEEP_SECONDS) as stage:
        repository = None
        for number in range(1, 11):
            pr = stage.open(repository=repository, branch=f"work-{number}").started()
            repository = pr.repository
            pr.say("done goal", "finished")
            if number in (1, 10):
                time.sleep(3 * SWEEP_SECONDS)
                before = len(stage.github.requests)
                time.sleep(5 * SWEEP_SECONDS)
                seen = stage.github.requests[before:]
                sweeps = sum(each.path.endswith("/app/installations") for each in seen)
                paid = sum(each.status != 304 for each in seen) - sweeps
                figure = f"{len(seen) / sweeps:.1f} requests, {paid / sweeps:.1f} from the quota"
                yield f"An idle sweep, {number} finished", figure


def run() -> Iterator[tuple[str, str]]:
    yield from whole_refactoring()
    yield from idle_sweeps()
