import random

import pytest

from mikado.ci import job_log
from mikado.diagnostics.reading import read_log
from mikado.diagnostics.values import Project

FILES = {"src/pay.py", "src/app.ts"}
MYPY = 'src/pay.py:4: error: Name "book" is not defined  [name-defined]'
ENDED = "##[error]Process completed with exit code 1."


def step(script, *output):
    header = [f"\x1b[36;1m{line}\x1b[0m" for line in script.splitlines()]
    first = script.partition("\n")[0]
    return [f"##[group]Run {first}", *header, "shell: /bin/bash -e {0}", "##[endgroup]", *output]


def read(*steps, failed=(), ending="\n"):
    """Each step takes a minute."""
    lines = [
        f"2026-01-01T10:{minute:02}:30.1234567Z {line}{ending}"
        for minute, lines in enumerate(steps)
        for line in lines
    ]
    lines[0] = f"\ufeff{lines[0]}"
    return job_log.read(lambda: lines, Project("", FILES, lambda path: None), failed)


def places(failure):
    return [(error.file, error.line) for error in failure.reading.diagnostics]


def test_only_the_failed_step_is_read():
    failure = read(
        step("mypy old || true", MYPY.replace(":4", ":9")),
        step("cd src\nmypy .", MYPY, ENDED),
        ["Post job cleanup.", MYPY.replace(":4", ":7")],
    )
    assert (failure.stage, failure.command) == ("project", "cd src\nmypy .")
    assert (places(failure), failure.log) == ([("src/pay.py", 4)], MYPY)


def test_a_step_that_may_fail_is_told_from_the_one_that_failed_by_its_time():
    steps = step("mypy old", MYPY.replace(":4", ":9"), ENDED), step("mypy .", MYPY, ENDED)
    failed = [("2026-01-01T10:01:00Z", "2026-01-01T10:01:30Z")]
    assert places(read(*steps, failed=failed)) == [("src/pay.py", 4)]


@pytest.mark.parametrize(
    ("workspace", "path"),
    [
        ("/home/runner/work/shop/shop", "/home/runner/work/shop/shop/src/pay.py"),
        ("/Users/runner/work/shop/shop", "/Users/runner/work/shop/shop/src/pay.py"),
        ("/opt/runner/_work/shop/shop", "/opt/runner/_work/shop/shop/src/pay.py"),
        (r"D:\a\shop\shop", r"D:\a\shop\shop\src\pay.py"),
        (r"D:\a\shop\shop", r"src\pay.py"),
    ],
)
def test_the_runners_paths_become_the_repositorys(workspace, path):
    checkout = step("actions/checkout@v4", f"Working directory is '{workspace}'")
    failing = step("mypy .", "##[error]" + MYPY.replace("src/pay.py", path), ENDED)
    assert places(read(checkout, failing, ending="\r\n")) == [("src/pay.py", 4)]


@pytest.mark.parametrize(
    ("script", "error", "stage"),
    [
        ("actions/checkout@v4", "##[error]The process '/usr/bin/git' failed", "setup"),
        ("actions/setup-node@v4", "##[error]Unable to find Node version '99'", "setup"),
        ("python -m pip install -U pip\npip install -e .", ENDED, "setup"),
        ("npm ci", ENDED, "setup"),
        ("npm ci && npm test", ENDED, "project"),
        ("golangci/golangci-lint-action@v6", "##[error]issues found", "project"),
        ("make test", "##[error]The operation was canceled.", "runner"),
        ("make test", "##[error]Process completed with exit code 143.", "runner"),
    ],
)
def test_how_far_a_job_got(script, error, stage):
    assert read(step(script, error)).stage == stage


def test_the_base_of_a_merge_commit_is_found():
    head, base = "a" * 40, "b" * 40
    checkout = step("actions/checkout@v4", f"HEAD is now at 1234567 Merge {head} into {base}")
    assert read(checkout, step("make", ENDED)).merged == base


@pytest.mark.parametrize("seed", range(20))
def test_what_surrounds_the_failed_step_changes_nothing(seed):
    chance = random.Random(seed)
    noise = ["", "##[warning]old", "##[debug]x", "\x1b[31mFAILED\x1b[0m", "ü" * 5000, MYPY[::-1]]
    output = [MYPY.replace(":4", f":{n}") for n in chance.sample(range(1, 99), 3)]

    def others():
        count = chance.randrange(4)
        return [step("echo", *chance.choices([*noise, MYPY], k=9)) for _ in range(count)]

    failure = read(*others(), step("mypy .", *output, ENDED), *others())
    local = read_log(output, Project("", FILES, lambda path: None))
    assert [(e.file, e.line, e.message) for e in failure.reading.diagnostics] == [
        (e.file, e.line, e.message) for e in local.diagnostics
    ]
