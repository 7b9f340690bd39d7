import json
import os
import subprocess
import sys

from tests.worker.builds.bench import never
from worker.builds.disk import in_use

SETUP = ("head -c 1100000 /dev/zero > dependency",)
ON_A_SMALL_DISK = """
import json, sys
from pathlib import Path
from tests.worker.builds.bench import Bench
bench = Bench(Path(sys.argv[1]), "none")
results = [bench.build("cat /dev/zero > big"), bench.build("true")]
(filler := bench.folder / "filler").write_bytes(bytes(13 << 20))
results.append(bench.build("false"))
filler.unlink()
results.append(bench.build("false"))
print(json.dumps([[result.outcome, "disk is full" in result.reason] for result in results]))
"""


def build_in(bench, *repositories):
    for repository in repositories:
        source = bench.commit({"a": ""}, repository)
        assert bench.builder.build(
            source, bench.plan("test -s dependency", setup=SETUP), never
        ).green


def holders(bench):
    builds = bench.settings.data_dir / "builds"
    return sorted(path.relative_to(builds).parts[0] for path in builds.rglob("dependency"))


def test_eviction_takes_the_least_recently_used_and_building_goes_on(bench):
    build_in(bench, 1, 2, 1)
    bench.builder.evict()
    assert holders(bench) == ["1", "1", "2", "2"]  # a slot and a layer each
    bench.configure(disk_budget_mb=3)
    bench.builder.evict()
    assert holders(bench) == ["1", "1"]
    build_in(bench, 2)


def test_eviction_spares_what_is_in_use_and_the_operators_files(bench):
    bench.configure(disk_budget_mb=1)
    for repository in (2, 3):
        bench.commit({"a": os.urandom(1_100_000)}, repository)
    (key := bench.settings.data_dir / ".env").write_text("kept")
    plan = bench.plan("true", setup=SETUP)
    with bench.builder.workspace(bench.commit({"a": ""}), plan, never) as workspace:
        with in_use(bench.settings, 2):
            bench.builder.evict()
        assert workspace.run("test -s dependency", seconds=30).status == 0
    assert [bench.mirror(n).exists() for n in (1, 2, 3)] == [True, True, False]
    assert key.exists()


def test_the_data_directory_can_be_wiped_between_builds(bench):
    build_in(bench, 1)
    subprocess.run(["rm", "-rf", bench.settings.data_dir], check=True)
    build_in(bench, 1)


def test_a_full_disk_is_no_verdict_and_heals(tmp_path):
    small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", str(16 << 20), "--tmpfs", tmp_path]
    output = subprocess.check_output([*small_disk, sys.executable, "-c", ON_A_SMALL_DISK, tmp_path])
    full = ["unavailable", True]
    assert json.loads(output) == [full, ["green", False], full, ["red", False]]
