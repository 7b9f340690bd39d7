import random

import pytest

from mikado.ci import job_log, stages
from mikado.ci.red import red
from mikado.diagnostics.analysis import analyse
from mikado.diagnostics.reading import read_log
from mikado.diagnostics.values import Project
from mikado.model.ci import Check, Failure

FILES = {"src/pay.py", "src/app.ts", "src/shop/cart.py", "tests/test_cart.py", "My App/Cart.cs"}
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
        (r"D:\a\shop\shop", r".\src\pay.py"),
        (r"D:\a\shop\shop", r"d:\a\shop\shop\src/pay.py"),
        (r"D:\a\shop\shop", "D:/a/shop/shop/src/pay.py"),
        ("/__w/shop/shop", "/__w/shop/shop/src/pay.py"),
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
        ("python -m venv v\nsource v/bin/activate\npip install \\\n  -r r.txt", ENDED, "setup"),
        ("if [ -f r.txt ]; then pip install -r r.txt; fi", ENDED, "setup"),
        ("codecov/codecov-action@v5", "##[error]Rate limit reached", "setup"),
        ("source ./check.sh", ENDED, "project"),
        ("make test", "##[error]Process completed with exit code 137.", "runner"),
        ("npm ci && npm test", ENDED, "project"),
        ("golangci/golangci-lint-action@v6", "##[error]issues found", "project"),
        ("make test", "##[error]The operation was canceled.", "runner"),
        ("make test", "##[error]Process completed with exit code 143.", "runner"),
    ],
)
def test_how_far_a_job_got(script, error, stage):
    assert read(step(script, error)).stage == stage


@pytest.mark.parametrize(
    ("output", "stage"),
    [
        (["ERROR: No matching distribution found for six"], "setup"),
        (["npm error code ECONNRESET"], "setup"),
        (["error: failed to write a.rlib: No space left on device"], "runner"),
        (["npm ERR! code ELIFECYCLE"], "project"),
        (["curl: (6) Could not resolve host: x", MYPY], "project"),
    ],
)
def test_a_step_that_installs_and_tests_is_told_by_its_output(output, stage):
    assert read(step("./ci.sh", *output, ENDED)).stage == stage


@pytest.mark.parametrize(
    ("name", "stage"),
    [
        ("Set up job", "runner"),
        ("Post Run actions/cache@v4", "runner"),
        ("Run actions/checkout@v4", "setup"),
        ("Install test dependencies", "setup"),
        ("Install and test", "project"),
        ("Check formatting", "project"),
        ("Run make", "project"),
    ],
)
def test_a_job_without_a_log_is_told_by_the_name_of_its_step(name, stage):
    assert stages.by_steps(Failure(), [name]) == stage


def test_a_tools_own_group_is_no_step():
    failure = read(step("./ci.sh", "##[group]Run the checks", MYPY, "##[endgroup]", ENDED))
    assert (failure.command, places(failure)) == ("./ci.sh", [("src/pay.py", 4)])


def titles(*failures):
    result = red([(Check(f"Job {at}", "failed"), one) for at, one in enumerate(failures)])
    found = analyse(result.reading, Project("", FILES, lambda path: None), command=result.command)
    return [(cause.title, cause.error.partition(": ")[0]) for cause in found.causes]


def test_one_error_on_three_systems_and_two_pythons_is_one_cause():
    def job(root, package, callee):
        slash = "\\" if "\\" in root else "/"
        return read(
            step("actions/checkout@v4", f"Working directory is '{root}'"),
            step(
                "tox",
                "Traceback (most recent call last):",
                f'  File "{root}/tests/test_cart.py", line 5, in test_pay'.replace("/", slash),
                "    pay()",
                f'  File "{root}/{package}/shop/cart.py", line 9, in pay'.replace("/", slash),
                "    Till()",
                f"TypeError: {callee}() missing 1 required positional argument: 'bank'",
                ENDED,
            ),
        )

    roots = "/home/runner/work/shop/shop", "/Users/runner/work/shop/shop", r"D:\a\shop\shop"
    pythons = ("src", "Till.__init__"), (".tox/py39/lib/python3.9/site-packages", "__init__")
    jobs = [job(root, *python) for root in roots for python in pythons]
    assert [places(one) for one in jobs] == [[("src/shop/cart.py", 9)]] * 6
    assert titles(*jobs) == titles(jobs[0])


def test_jobs_that_run_one_command_and_show_no_error_are_one_cause():
    assert len(titles(*[read(step("./check", ENDED))] * 6)) == 1


def test_msbuilds_errors_are_grouped_by_what_is_missing():
    said = [
        "CS0103: The name 'Till' does not exist in the current context",
        "CS0246: The type or namespace name 'Till' could not be found",
        "CS1061: 'Cart' does not contain a definition for 'Pay' and no extension method",
    ]
    lines = [
        rf"##[error]D:\a\s\s\My App\Cart.cs({at},5): error {one} [D:\a\s\s\My App\App.csproj]"
        for at, one in enumerate(said, start=1)
    ]
    assert titles(read(step("dotnet build", *lines, ENDED))) == [
        ("Create Till", "My App/Cart.cs:1"),
        ("Add Pay to Cart", "My App/Cart.cs:3"),
    ]


def test_next_builds_type_error_is_on_the_line_after_its_place():
    said = "./src/app.ts:3:7", "Type error: Property 'pay' does not exist on type 'Cart'."
    failure = read(step("npm run build", "Failed to compile.", "", *said, ENDED))
    assert titles(failure) == [("Add pay to Cart", "src/app.ts:3")]


def test_a_formatter_names_its_files():
    failure = read(step("black --check .", "would reformat src/pay.py", "Oh no!", ENDED))
    assert places(failure) == [("src/pay.py", None)]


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
