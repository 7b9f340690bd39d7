"""A log reads the same whatever a CI service, a container or a task runner put before its lines."""

import json
from itertools import chain, zip_longest
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mikado.diagnostics.log import plain
from mikado.diagnostics.reading import read_log
from mikado.diagnostics.tasks import command_start
from mikado.diagnostics.values import Project
from tests.mikado.diagnostics.builds import ROOT, places, pytest_failure, read

CASES = sorted(path.parent for path in Path(__file__).parent.glob("logs/*/expected.json"))
TIME = "2025-01-02T03:04:05"
WRAPPERS = {  # what comes first, and what comes before each line
    "actions": ("", f"{TIME}.1234567Z "),
    "gh": ("", f"test (3.12)\tRun tests\t{TIME}.1234567Z "),
    "gitlab": ("", f"{TIME}.123456Z 01O "),
    "jenkins": ("", f"[{TIME}.123Z] "),
    "jenkins clock": ("", "03:04:05  "),
    "ts": ("", "Jan 02 03:04:05 "),
    "compose": ("Attaching to db-1, app-1\n", "\x1b[36mapp-1  | \x1b[0m"),
    "compose logs -t": ("", f"app_1 | {TIME}.123456789Z "),
    "docker build": ("#8 [4/4] RUN make\n", "#8 12.34 "),
    "turbo": ("web:test:unit: cache miss, executing 1f\n", "web:test:unit: "),
    "pnpm": (". test$ check\n", ". test: "),
    "lerna": ("web: > web@1.0.0 test\n", "web: "),
    "yarn": ("[@shop/web]: Process started\n", "[@shop/web]: "),
    "concurrently": ("[0] > web@1.0.0 test\n", "[0] "),
    "turbo in a container in CI": ("", f"{TIME}.1234567Z app-1  | @shop/web:test: "),
}
FILES = {
    "package.json": '{"name": "shop"}',
    "src/index.ts": "",
    "packages/cart/package.json": '{"name": "@shop/cart"}',
    "packages/cart/src/index.ts": "",
    "packages/till/package.json": '{"name": "@shop/till"}',
    "packages/till/src/index.ts": "",
    "packages/till/fixtures/package.json": "{not JSON",
}
ERROR = "src/index.ts(2,3): error TS2304: Cannot find name 'x'.\n"
BOTH = ["packages/cart/src/index.ts:2", "packages/till/src/index.ts:2"]


@pytest.mark.parametrize(("first", "prefix"), WRAPPERS.values(), ids=WRAPPERS)
def test_real_logs_read_the_same_behind_a_prefix(first, prefix):
    for case in CASES[len(prefix) % 3 :: 3]:
        root = json.loads((case / "expected.json").read_text())["root"]
        lines = plain((case / "build.log").read_text("utf-8")).splitlines()
        project = Project(root, None, lambda path: None)
        wrapped = [first, *(prefix + line for line in lines)]
        assert read_log(wrapped, project) == read_log(lines, project), case.name


@pytest.mark.parametrize(
    "task",
    [
        "@shop/{0}:build: > tsc\n@shop/{0}:build: {1}",
        "packages/{0} build$ tsc\npackages/{0} build: {1}",
        ".../{0} build:types$ tsc\n.../{0} build:types: {1}",
        "@shop/{0}: {1}",
        "[@shop/{0}]: Process started\n[@shop/{0}]: {1}",
        "[{0}] > @shop/{0}@1.0.0 build\n[{0}] {1}",
        "\n> @shop/{0}@1.0.0 build\n> tsc\n\n{1}",
        "> other@1.0.0 build /elsewhere/packages/{0}\n> tsc\n{1}",
        "> nx run @shop/{0}:build\n{1}",
        "> @shop/{0}\n$ tsc\n{1}",
        "::group::@shop/{0}:build\n{1}::endgroup::\n",
    ],
)
def test_a_path_is_relative_to_its_task_s_package(task):
    assert places(read(task.format("cart", ERROR) + task.format("till", ERROR), FILES)) == BOTH


def test_a_path_from_the_root_is_found_inside_a_package_s_task():
    log = f"> nx run @shop/cart:build\npackages/till/{ERROR}"
    assert places(read(log, FILES)) == BOTH[1:]


def test_each_command_starts_in_its_own_folder():
    commands = ["cd packages/cart && tsc", "tsc", "(cd './packages/till'; tsc)"]
    log = "".join(command_start(command) + ERROR for command in commands)
    assert places(read(log, FILES)) == [BOTH[0], "src/index.ts:2", BOTH[1]]


def test_tasks_whose_lines_alternate_are_read_apart():
    def task(name, error):
        log = "> pytest\n=== FAILURES ===\n" + pytest_failure("test_a", "src/index.ts:2", error)
        return [
            f"@shop/{name}:test: {line}\n" for line in f"{log}=== 1 failed in 1s ===".split("\n")
        ]

    mixed = chain.from_iterable(zip_longest(task("cart", "KeyError"), task("till", "OSError")))
    reading = read("".join(mixed), FILES)
    assert [str(d) for d in reading.diagnostics] == [f"{BOTH[0]}: KeyError", f"{BOTH[1]}: OSError"]
    assert reading.tests_run == 2


def test_one_package_s_passing_tests_do_not_excuse_another_s_crash():
    crash = f"TypeError: x is not a function\n    at run ({ROOT}/{BOTH[0]}:1)\n"
    log = f"> @shop/cart@1.0.0 test\n{crash}> @shop/till@1.0.0 test\nTests: 1 passed, 1 total\n"
    assert places(read(log, FILES)) == BOTH[:1]


def test_a_docker_build_s_recap_is_no_second_error():
    log = f"#8 0.512 {ERROR}#8 ERROR: exit code: 2\n------\n > [4/4] RUN tsc:\n0.512 {ERROR}"
    assert places(read(log)) == ["src/index.ts:2"]


def test_an_actions_log_loses_its_marks_its_echoed_script_and_the_runner_s_folder():
    log = (
        "##[group]Run ./check\na.c:1:1: error: only the script's text\n##[endgroup]\n"
        "##[warning]b.go:1:1: old\n##[error]/home/runner/work/shop/shop/c.go:3:1: undefined: X\n"
    )
    stamped = "".join(f"{TIME}.1234567Z {line}\n" for line in log.splitlines())
    assert places(read(stamped)) == ["c.go:3"]


def test_a_container_s_folder_is_the_root_but_a_foreign_one_is_not():
    assert places(read("/app/a.c:1:1: error: x", {"a.c": ""})) == ["a.c:1"]
    assert places(read("/opt/tool/a.c:1:1: error: x", {"a.c": ""})) == [""]


@pytest.mark.parametrize("prefix", [f"{TIME}Z ", "app-1 | ", "[0] ", "stdout: ", "[INFO] "])
def test_a_prefix_that_a_test_prints_does_not_make_its_line_an_error(prefix):
    log = f"starting\nstdout: > hello\n[INFO] > x\n{prefix}a.py:3: hello\nall done\n"
    assert read(log).diagnostics == ()


@given(st.lists(st.sampled_from([*chain(*WRAPPERS.values()), "\n", "$ cd ", "> ", "..", "/", "x"])))
def test_no_mix_of_prefixes_hides_a_later_error(parts):
    assert read(f"{''.join(parts)}\nb.go:1:1: undefined: X\n").diagnostics
