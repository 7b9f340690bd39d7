import itertools
import os

import pytest

from tests.support.stage import staged
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


def test_unlike_workers_share_verdicts_until_that_toolchain_is_gone(tmp_path):
    def start(name):
        (tools := tmp_path / name).mkdir()
        (tools / "cmake").touch(0o755)
        path = f"{tools}:{os.environ['PATH']}"
        return stage.launcher.worker({"MIKADO_DATA_DIR": f"{tools}-data", "PATH": path})

    def builds():
        return stage.logs.count('"event": "built"')

    with staged(tmp_path, workers=1) as stage:
        first = [next(p for p in stage.launcher.processes if not p.url), start("other")]
        pr, numbers = stage.open(), itertools.count()

        def both_have_answered():
            same_tree = stage.open(repository=pr.repository, branch=f"work-{next(numbers)}")
            same_tree.say("start Customers can pay later", "goal")
            return all('"answered"' in one.log for one in first)

        eventually(both_have_answered)
        assert builds() == 1

        start("new")
        for worker in first:
            worker.stop()
        stage.open(repository=pr.repository, branch="second").started()
        eventually(lambda: builds() == 2)
