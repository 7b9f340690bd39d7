import shutil
import threading

import pytest

from demo.github import HANG_UP
from tests.support import shop
from tests.support.waiting import eventually
from tests.worker.runtime.rig import lent, rigged

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def shared_rig(tmp_path_factory):
    with rigged(tmp_path_factory.mktemp("redis"), workers=2, build_slots=1, sweep_seconds=2) as rig:
        yield rig


@pytest.fixture
def rig(shared_rig):
    yield from lent(shared_rig)


def test_workers_killed_in_a_build_and_holding_a_lock_are_made_up_for(rig):
    pr, hold = rig.open().started(), rig.hold()
    building = rig.starting(hold=hold)
    hold.wait_until_running()
    pr.check("build")
    locked, killed = threading.Event(), threading.Event()

    def stall(effect):
        if f"{pr.repository.full_name}/" in effect.request.path and not killed.is_set():
            locked.set()
            killed.wait()
            return HANG_UP
        return None

    rig.github.faults.on_effect = stall
    try:
        pr.push(shop.needing("first"))
        eventually(locked.is_set)
        pr.push(shop.needing("second"))
        newest = pr.push(shop.needing("third"))
        orphan = hold.process
        rig.replace_workers()
    finally:
        killed.set()

    eventually(lambda: hold.process not in (None, orphan))
    pr.expect("nodes", "third")
    assert pr.check("build", newest).conclusion == "failure"
    assert pr.check("graph", newest).conclusion == "success"
    assert {run.status for run in pr.repository.checks} == {"completed"}
    hold.release()
    building.expect("goal")


@pytest.mark.exhaustive
def test_a_busy_worker_leaves_the_waiting_builds_to_the_other(rig):
    repository, hold = rig.repository(), rig.hold()
    slow = rig.starting(repository, hold)
    process = hold.wait_until_running()
    for pr in [rig.starting(repository) for _ in range(3)]:
        pr.expect("goal")
    assert hold.process == process
    hold.release()
    slow.expect("goal")


def test_redis_flushed_hung_and_stopped_loses_nothing(rig):
    hold = rig.hold()
    pr = rig.starting(hold=hold)
    hold.wait_until_running()
    rig.redis.client.flushall()
    hold.release()
    pr.expect("goal")

    for command, fail, mend in (
        ("approve", rig.redis.hang, rig.redis.wake),
        ("add Tell the accountants", rig.redis.stop, rig.redis.start),
    ):
        rig.github.webhooks.flush()
        fail()
        try:
            comment = pr.pull.comment(f"/mikado {command}")
            rig.github.webhooks.flush()
        finally:
            mend()
        deliveries = rig.github.webhooks.log
        [sent] = (d for d in deliveries if d.payload.get("comment", {}).get("id") == comment.id)
        print(f"The receiver answered in {sent.seconds:.2f} s")
        assert sent.status == 503
        pr.expect("reply")
    assert len(pr.graph.nodes) == 2
    pr.expect_silence()


def test_data_directories_wiped_in_a_build_blame_no_code(rig):
    pr, hold = rig.open().started(), rig.hold()
    pr.push(hold.files)
    hold.wait_until_running()
    for data_dir in rig.folder.glob("worker-*"):
        for inside in data_dir.iterdir():
            shutil.rmtree(inside, ignore_errors=True)
    hold.release()
    pr.expect("green")
    pr.say("approve", "level")
    assert pr.check("build").conclusion == "success"


@pytest.mark.exhaustive
def test_an_idle_sweep_is_free_and_does_not_grow_with_finished_refactorings(rig):
    repository = rig.repository()
    rig.open(repository).check("graph")

    def idle_sweep():
        """Each worker pays once for each listing, as its token has tags of its own."""

        def free():
            seen = rig.sweeps(4)
            return (
                all(one.status == 304 or one.path == "/app/installations" for one in seen) and seen
            )

        return {one.path for one in eventually(free)}

    before = idle_sweep()
    for is_merged in (True, False):
        pr = rig.open(repository).started()
        pr.say("done goal", "finished")
        if is_merged:
            pr.pull.merge()
    assert idle_sweep() == before


@pytest.mark.exhaustive
def test_a_worker_that_is_told_to_stop_hands_its_build_on(rig):
    hold = rig.hold()
    pr = rig.starting(hold=hold)
    first = hold.wait_until_running()
    workers = rig.workers
    for worker in workers:
        worker.stop()
    assert "job put back" in "".join(worker.log for worker in workers)
    for number in range(2):
        rig.launcher.worker({"MIKADO_DATA_DIR": str(rig.folder / f"worker-{number}")})
    eventually(lambda: hold.process not in (None, first))
    hold.release()
    pr.expect("goal")


@pytest.mark.exhaustive
def test_redis_hung_for_longer_than_every_lock_and_timeout_loses_nothing(rig):
    hold = rig.hold()
    pr = rig.starting(hold=hold)
    hold.wait_until_running()
    failures = rig.stage.logs.count("sweep put off")
    rig.redis.hang()
    try:
        hold.release()
        eventually(lambda: rig.stage.logs.count("sweep put off") > failures + 12)
    finally:
        rig.redis.wake()
    pr.expect("goal")
    pr.say("approve")
