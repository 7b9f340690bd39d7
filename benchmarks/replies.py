"""From posting a command to the bot's answer."""

import itertools
from collections.abc import Iterator

from benchmarks.measuring import bot, median_of, timed
from tests.support import shop
from tests.support.scene import Scene

_numbers = itertools.count()


def reply(stage, pr: Scene, command: str) -> float:
    stage.rest(0.3 + 4 * stage.github.faults.latency)
    return timed(lambda: pr.say(command))


def approval(stage, pr: Scene) -> float:
    pr.push(shop.needing(f"part{next(_numbers)}"), "goal: attempt")
    pr.expect("nodes")
    return reply(stage, pr, "approve")


def figures(stage, pr: Scene, approvals: bool = True) -> str:
    status = median_of(9, lambda: reply(stage, pr, "status"))
    edit = median_of(9, lambda: reply(stage, pr, f"rename N1 Step {next(_numbers)}"))
    text = f"status {status * 1000:.0f} ms, edit {edit * 1000:.0f} ms"
    if approvals:
        text += f", approve {median_of(5, lambda: approval(stage, pr)) * 1000:.0f} ms"
    return text


def run() -> Iterator[tuple[str, str]]:
    with bot() as stage:
        pr = stage.open().with_nodes("alpha")
        yield "Command to reply", figures(stage, pr)
        stage.github.faults.latency = 0.08
        yield "With 80 ms added to every request, git's too", figures(stage, pr)
        stage.github.faults.latency = 0
        for _ in range(3):
            slow = stage.open({".github/mikado.yml": "build: sleep 600\n"})
            slow.pull.comment(f"/mikado start {shop.GOAL}")
            slow.status("wait for the build")
        yield "While every build slot is busy", figures(stage, pr, approvals=False)
