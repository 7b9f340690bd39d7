import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import shop
from tests.support.waiting import eventually
from tests.worker.runtime.rig import rigged


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("this user may not mount a tmpfs, so there is no disk to fill")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.exhaustive
def test_a_full_disk_is_told_once_and_work_resumes_when_there_is_room(tmp_path, small_disk):
    with rigged(tmp_path, sweep_seconds=2, data_dir=small_disk / "data") as rig:
        pr, filler = rig.open().started(), small_disk / "filler"
        pr.check("build")

        def fill():
            with suppress(OSError), filler.open("ab", buffering=0) as file:
                while True:
                    file.write(bytes(65536))

        def is_told():
            fill()  # also the room that the bot makes by evicting
            return pr.unheard

        fill()
        attempt = pr.push(shop.USE_PAYMENTS)
        eventually(is_told)
        pr.expect("problem", "disk", "**Next:**")
        rig.sweeps(3)
        filler.unlink()
        pr.expect("nodes", "payments")
        pr.say("approve")
        assert pr.is_saved(attempt)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "is_lost"), [(".github/mikado.yml", False), ("shop/orders.py", True)]
)
def test_a_damaged_object_in_the_mirror_is_fetched_anew(tmp_path, path, is_lost):
    """A reconciliation reads the configuration. Only a build reads the code."""
    with rigged(tmp_path) as rig:
        pr = rig.open(first=shop.NOTES)
        pr.check("graph")
        rig.stage.rest()
        blob = pr.repository.git("rev-parse", f"main:{path}")
        [file] = rig.launcher.data_dir.glob(f"mirrors/*/objects/{blob[:2]}/{blob[2:]}")
        file.unlink()
        if not is_lost:
            file.touch()
        pr.started()


def leftovers(process, data_dir):
    proc = Path(f"/proc/{process.pid}")
    with suppress(FileNotFoundError):  # a handle was closed while they were listed
        children = [c for task in proc.glob("task/*/children") for c in task.read_text().split()]
        handles = [str(handle.readlink()) for handle in proc.glob("fd/*")]
        places = data_dir.glob("builds/*/slots/*")
        return {
            "processes": len(children),
            "handles": sum(not handle.startswith("socket:") for handle in handles),
            "folders": len([*places, *data_dir.parents[1].glob("tmp/*")]),
            "sockets": sum(handle.startswith("socket:") for handle in handles),
        }
    return None


@pytest.mark.exhaustive
def test_fifty_jobs_leave_no_processes_handles_or_folders(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    with rigged(tmp_path, build_slots=1) as rig:
        pr, [bot] = rig.open().started(), rig.launcher.processes
        pr.check("build")

        def at_rest():
            found = leftovers(bot, rig.launcher.data_dir)
            return found if found and not found["processes"] else None

        before = eventually(at_rest)
        for number in range(50):
            if number % 5 == 0:  # it is cancelled by the next push
                hold = rig.hold()
                pr.push(hold.files)
                hold.wait_until_running()
                continue
            broken = "sleep 600 & exit 1\n" if number % 2 else "sleep 600 &\n"
            pr.push({"hold": f"{broken}# {number}\n"})
            pr.expect("nodes" if number % 2 else "green")
        pr.check("build")
        before["sockets"] += 8  # connections to GitHub are kept, one for each request at a time

        def is_clean():
            after = at_rest()
            print(before, after)
            return after and all(after[what] <= before[what] for what in before)

        eventually(is_clean)
