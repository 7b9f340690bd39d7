"""Builds that misbehave end with a clear verdict and leave the worker healthy."""

import os
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.waiting import eventually
from tests.worker.builds.bench import never, running
from worker.builds.errors import Cancelled

MANY_PROCESSES = """
import os, time
for _ in range(200):
    if os.fork() == 0:
        break
time.sleep(30)
"""
SHARED_MEMORY = """
import mmap, time
block = mmap.mmap(-1, 200 << 20)
for page in range(0, len(block), 4096):
    block[page] = 1
time.sleep(30)
"""
WORKER = """
import sys
from pathlib import Path
from tests.worker.builds.bench import Bench
Bench(Path(sys.argv[1]), sys.argv[2]).build(sys.argv[3], timeout_minutes=5)
"""


@pytest.fixture
def seconds():
    """A long sleep that no other process on the machine asks for."""
    return f"300.{uuid.uuid4().int % 10**9}"


def test_a_hung_build_is_killed_whole_and_its_log_kept(anywhere, seconds):
    source = anywhere.commit({"a": ""})
    with anywhere.builder.workspace(source, anywhere.plan("true"), never) as workspace:
        ran = workspace.run(f"sleep {seconds} & sleep {seconds}", seconds=0.2)
    assert (ran.status, ran.limit) == (None, "time")
    eventually(lambda: not running(seconds))


def test_a_build_out_of_time_still_has_its_log_read(bench):
    hang = "echo \"a.c:1:1: error: unknown type name 'port'\"; sleep 300"
    result = bench.build(hang, "echo never", files={"a.c": "port p;\n"}, timeout_minutes=0.05)
    assert (result.outcome, result.command, result.limit) == ("limit", hang, "time")
    assert "timeout_minutes" in result.reason
    assert [found.file for found in result.reading.diagnostics] == ["a.c"]


def test_endless_output(anywhere):
    anywhere.configure(build_output_mb=0.2)
    result = anywhere.build(f"echo first; yes {'x' * 500}")
    assert result.outcome == "limit"
    assert "MIKADO_BUILD_OUTPUT_MB" in result.reason
    assert result.log.startswith("first\n")
    assert len(result.log.encode()) <= 24_000


def test_too_many_processes(confined):
    confined.configure(build_processes=24)
    result = confined.build("python3 many.py", files={"many.py": MANY_PROCESSES})
    assert result.outcome == "limit", result.log
    assert "MIKADO_BUILD_PROCESSES" in result.reason
    assert confined.output("echo healthy") == "healthy"


@pytest.mark.parametrize("hog", ["b'x' * (200 << 20)", SHARED_MEMORY], ids=["private", "shared"])
def test_memory_hogs(confined, hog):
    confined.configure(build_memory_mb=64)
    result = confined.build("python3 hog.py", files={"hog.py": hog})
    assert result.outcome == "limit", result.log
    assert "MIKADO_BUILD_MEMORY_MB" in result.reason


def test_reserving_address_space_is_not_using_memory(confined):
    confined.configure(build_memory_mb=128)
    reserve = "import mmap; mmap.mmap(-1, 8 << 30, mmap.MAP_PRIVATE, prot=0); print('ok')"
    assert confined.output(f'python3 -c "{reserve}"') == "ok"


@pytest.mark.parametrize(
    "filler",
    [
        "head -c 9000000 /dev/zero > big",
        "for n in 1 2 3 4 5 6 7 8 9; do head -c 1000000 /dev/zero > /tmp/$n; done; sleep 50",
    ],
    ids=["one file", "many files"],
)
def test_filling_the_disk(confined, filler):
    confined.configure(build_disk_mb=2)
    result = confined.build(filler)
    assert result.outcome == "limit", result.log
    assert "MIKADO_BUILD_DISK_MB" in result.reason


def test_cancelling_ends_the_build(anywhere, seconds):
    source, plan = anywhere.commit({"a": ""}), anywhere.plan(f"sleep {seconds}")
    with pytest.raises(Cancelled):
        anywhere.builder.build(source, plan, lambda: bool(running(seconds)))
    eventually(lambda: not running(seconds))


def test_a_killed_worker_blocks_nothing(anywhere, seconds):
    arguments = [anywhere.folder, anywhere.sandbox, f"touch litter; sleep {seconds}"]
    with subprocess.Popen([sys.executable, "-c", WORKER, *arguments]) as worker:
        try:
            eventually(lambda: running(seconds))
        finally:
            worker.kill()
    assert anywhere.output("ls") == "README"
    eventually(lambda: not running(seconds))


@pytest.mark.deploy
@pytest.mark.parametrize("confined", ["container"], indirect=True)
def test_eviction_ends_a_killed_workers_container_but_not_a_live_ones(confined, seconds):
    arguments = [confined.folder, confined.sandbox, f"sleep {seconds}"]
    with subprocess.Popen([sys.executable, "-c", WORKER, *arguments]) as worker:
        try:
            eventually(lambda: running(seconds))
            confined.builder.evict()
            assert running(seconds)
        finally:
            worker.kill()
    confined.builder.evict()
    assert not running(seconds)


def test_builds_of_one_repository_run_at_once(anywhere, seconds):
    sources = [anywhere.commit({"name": name}) for name in "abc"]
    plan = anywhere.plan(f"sleep {seconds} || cat name")
    with ThreadPoolExecutor() as pool:
        builds = [pool.submit(anywhere.builder.build, source, plan, never) for source in sources]
        eventually(lambda: len(running(seconds)) == 3)
        for sleeper in running(seconds):
            sleeper.terminate()
    assert [build.result().log[-1] for build in builds] == ["a", "b", "c"]


def test_jobs_leave_no_handles_or_processes(anywhere):
    def held():
        return len(os.listdir("/proc/self/fd")), len(psutil.Process().children())  # noqa: PTH208

    anywhere.build("true")
    before = held()
    anywhere.build("false", "no-such-program", setup=("true",))
    anywhere.build("true", setup=("false",))
    anywhere.build("sleep 300", timeout_minutes=0.001)
    assert all(now <= earlier for now, earlier in zip(held(), before, strict=True))
