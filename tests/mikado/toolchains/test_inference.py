"""Inference from what a team wrote for its own tools."""

import json
import random
import subprocess
from textwrap import dedent, indent

import pytest

from mikado.config import Config
from mikado.model.verdict import Omission
from mikado.toolchains.plan import plan_for

PACKAGE = {
    "pyproject.toml": "[build-system]\n[project.optional-dependencies]\nfast = []\ndev = []\n"
    "[dependency-groups]\nunit = []\n",
    "tests/test_a.py": "",
    "reqs/ci.txt": "",
}
TOX = """
[tox]
envlist = lint, py{310,312}-dj{main,52}, types
[base]
deps = six
[testenv]
passenv = CI
deps =
    {[base]deps}
    dj52: django>=5.2,<6  # the oldest
    djmain: https://example.invalid/main.tar.gz
    !py312: tomli
    -r{toxinidir}/reqs/ci.txt
extras = fast
setenv = MODE = {env:MODE:quick}
commands = coverage run -p -m pytest --cov shop -x {posargs:tests}
[testenv:types]
deps = types-six
commands = mypy shop
"""
NOX = """
@nox.session(python=["3.12"])
def tests(session):
    session.install("-e", ".[fast]", "six", *others)
    session.run("pytest", *(session.posargs or ["tests"]), env={"MODE": "quick"})
"""
SERVICES = """
runs-on: ${{ matrix.os }}
strategy: {matrix: {os: [windows-latest, ubuntu-latest], python: [3.9, 3.10], pg: [16]}}
services:
  db:
    image: postgres:${{ matrix.pg }}
    env: {POSTGRES_DB: shop}
    ports: ["5433:5432"]
  odd: {image: "${{ vars.IMAGE }}"}
env: {URL: "postgres://localhost:5433/shop", KEY: "${{ secrets.KEY }}", FORCE_COLOR: 1}
steps:
  - uses: supercharge/redis-github-action@v1
    with: {redis-version: 7}
  - run: pip install -r reqs/ci.txt && pytest -m 'not slow' > log 2>&1
  - run: pytest windows
    if: runner.os == 'Windows'
  - run: ruff check
  - run: twine upload dist/*
"""


def plan(files, day=None, **config):
    made = plan_for(Config(**config), files, files.get, day)
    if made:
        others = [line for one in made.fallbacks for line in one.setup_instead + one.build_instead]
        subprocess.run(["sh", "-nc", "\n".join([*made.setup, *made.build, *others])], check=True)
    return made


def workflow(job):
    return {".github/workflows/ci.yml": f"on: push\njobs:\n  test:\n{indent(dedent(job), '    ')}"}


def package(folder="", workspaces=(), **scripts):
    return {f"{folder}package.json": json.dumps({"scripts": scripts, "workspaces": workspaces})}


def test_tox_gives_dependencies_variables_tests_and_a_type_checker():
    made = plan(PACKAGE | {"tox.ini": TOX})
    assert made.setup[1].endswith("-e '.[fast]' -r reqs/ci.txt six 'django>=5.2,<6' pytest")
    assert made.build == ("python3 -m pytest --tb=native tests", "mypy shop")
    assert made.env == (("MODE", "quick"),)
    [checker] = made.extras
    assert made.without([checker]).setup == made.setup[:2]
    assert "types-six mypy" in checker.setup[0]


@pytest.mark.parametrize(
    ("files", "installed", "test"),
    [
        ({"noxfile.py": NOX}, "'.[fast]' six", "python3 -m pytest --tb=native tests"),
        (
            {
                "tox.toml": "[env_run_base]\ndependency_groups = ['unit']\n"
                "commands = [['pytest', 'a b']]"
            },
            "--group unit",
            "env -u CI python3 -m pytest --tb=native 'a b'",
        ),
        (
            {
                "hatch.toml": "[envs.default]\ndependencies = ['six']\n"
                "scripts.test = 'pytest {args:t}'"
            },
            "six",
            "python3 -m pytest --tb=native t",
        ),
        (
            {
                "Makefile": "PY ?= python\ntest: deps\n\t@$(PY) -m unittest -b\n"
                "deps:\n\tpip install six"
            },
            "six",
            "python3 -m unittest -b",
        ),
        (
            workflow("steps: [{run: scripts/test}]")
            | {"scripts/test": "#!/bin/sh\npytest -m $MARK $DIR/unit --no-cov-on-fail -v"},
            "'.[dev]'",
            "python3 -m pytest --tb=native -v",
        ),
        (
            {"pytest.ini": "[pytest]\naddopts = -qq -x --cov=shop --cov-fail-under=100"},
            "pytest-cov",
            "python3 -m pytest --tb=native --no-cov --maxfail=0 --verbosity=-1",
        ),
        (
            {"tox.ini": "[testenv]\nchangedir = tests\ncommands = pytest {toxinidir}/a"},
            "pytest",
            "cd tests && env -u CI python3 -m pytest --tb=native ../a",
        ),
        (
            {"tox.ini": "[testenv]\nchangedir = .tox\ncommands = pytest {tox_root}/a"},
            "pytest",
            "env -u CI python3 -m pytest --tb=native ./a",
        ),
        ({"manage.py": ""}, "'.[dev]'", "python3 manage.py test"),
        ({"manage.py": "", "conftest.py": ""}, "pytest", "python3 -m pytest --tb=native"),
        (
            workflow("steps: [{run: uv run --group unit --with six pytest -q}]") | {"uv.lock": ""},
            "--group unit\nuv pip install six",
            "python3 -m pytest --tb=native -q",
        ),
        (
            workflow("steps: [{run: ./ci.sh}]") | {"ci.sh": 'cd tests\npython runtests.py "$@"'},
            "'.[dev]'",
            "cd tests && python3 runtests.py",
        ),
    ],
)
def test_each_way_to_say_how_the_tests_run(files, installed, test):
    for line_end in ("\n", "\r\n"):
        made = plan(
            {path: text.replace("\n", line_end) for path, text in (PACKAGE | files).items()}
        )
        assert installed in "\n".join(made.setup)
        assert made.build == (test,)


def test_django_collects_the_static_files_that_need_a_manifest():
    files = {"manage.py": "", "site/settings.py": "CompressedManifestStaticFilesStorage"}
    assert [command.split()[2] for command in plan(files).build] == ["collectstatic", "test"]


def test_a_worker_that_lacks_a_new_python_takes_its_nearest():
    wanted = "python3.14 || command -v python3.13 || command -v python3.12 || echo python3"
    assert wanted in plan(PACKAGE | {".python-version": "3.14"}).setup[0]


def test_a_script_may_add_to_pythons_path():
    made = plan(PACKAGE | workflow("steps:\n- run: PYTHONPATH=src:$PYTHONPATH pytest"))
    assert made.env == (("PYTHONPATH", "src:"),)


def test_an_old_project_gets_an_old_python_that_installers_still_run_on():
    files = {"tox.ini": "[tox]\nenvlist = py27, py36\n[testenv]", "test_a.py": ""}
    assert plan(files).image == "python:3.8"
    assert "--upgrade pip" in plan(files).setup[0]
    assert plan(files | {"setup.py": "python_requires='<3.8'"}).image == "python:3.7"


@pytest.mark.parametrize("matrix", ["'${{ a }}'", "{include: '${{ a }}'}", "{v: '${{ a }}'}"])
def test_a_matrix_that_another_job_computes_pins_nothing(matrix):
    run = 'pip install "Django == ${{ matrix.v }}.*"; pytest; '
    run += "mypy --install-types --non-interactive a"
    made = plan(PACKAGE | workflow(f"strategy: {{matrix: {matrix}}}\nsteps:\n- run: {run}"))
    assert made.setup[1].endswith(" Django pytest")
    assert made.build[-1] == "mypy a"


def test_a_workflow_gives_services_variables_and_the_version():
    made = plan(PACKAGE | workflow(SERVICES))
    assert made.build == ("python3 -m pytest --tb=native -m 'not slow'",)
    assert made.image == "python:3.10"
    assert [(one.image, one.port) for one in made.services] == [
        ("postgres:16", 5432),
        ("redis:7", 6379),
    ]
    assert all(one.run for one in made.services)
    assert made.env == (("URL", "postgres://localhost:5432/shop"),)
    assert made.passed_over == (
        Omission("odd", "service"),
        Omission("ruff check", "step"),
        Omission("KEY", "variable"),
    )
    assert plan(PACKAGE | workflow(SERVICES), services=[]).services == ()


def test_every_ecosystem_is_built_and_the_one_with_the_tests_comes_first():
    made = plan(PACKAGE | package(build="vite build") | {"cli/go.mod": "", "cli/a_test.go": ""})
    assert made.image.startswith("python:")
    assert made.build[0] == "python3 -m pytest --tb=native"
    assert "npm run build" in made.build
    assert made.build[2].startswith("cd cli && go test")
    assert made.without(made.extras).build == ("python3 -m pytest --tb=native",)


def test_assets_do_not_hide_tests_that_have_no_project_file():
    assert plan(package(build="x") | {"test_a.py": ""}).build == (
        "python3 -m pytest --tb=native",
        "npm run build",
    )


def test_projects_in_subfolders_are_found_but_not_examples():
    files = {f"api/{path}": text for path, text in PACKAGE.items()} | {
        "pyproject.toml": "[tool.ruff]"
    }
    made = plan(files | package("web app/", test="jest") | package("examples/a/", test="jest"))
    assert [command.partition(" &&")[0] for command in made.build] == ["cd api", "cd 'web app'"]


def test_a_step_that_the_test_script_runs_is_not_passed_over():
    steps = workflow("steps: [{run: npm test}, {run: npm run lint}, {run: npm run size}]")
    made = plan(steps | package(test="npm run lint && mocha", lint="eslint .", size="x"))
    assert made.passed_over == (Omission("npm run size", "step"),)


def test_a_workspace_is_tested_once():
    members = package("libs/a/", test="jest") | package("libs/b/")
    assert plan(members | package(workspaces=["libs/*"])).build == (
        "npm run test --workspaces --if-present",
    )
    assert plan(members | package(workspaces=["libs/*"], test="turbo test")).build == ("npm test",)


@pytest.mark.parametrize("audit", ["aud", "npm audit", 'npx npm@">= 10.2" audit', "npx -y a@2"])
def test_a_step_that_needs_the_network_is_passed_over(audit):
    made = plan(package(test="xo && npm run unit", unit="tape 'test/*.js'", posttest=audit))
    assert made.build == ("xo", "tape 'test/*.js'")
    assert made.passed_over == (Omission(audit, "network"),)


def test_scripts_that_call_themselves_and_aliases_that_multiply_end():
    aliases = "".join(f"  a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))
    job = f"env:\n  a0: &a0 x\n{aliases}strategy: {{matrix: {{a: *a30}}}}\n"
    job += "steps: [{run: make test}]"
    files = workflow(job) | {"Makefile": "test: test\n" + "\tmake test\n" * 150}
    assert plan(PACKAGE | files).build == ("python3 -m pytest --tb=native",)


def test_damaged_files_never_raise():
    rng = random.Random(14)
    whole = (
        PACKAGE | workflow(SERVICES) | {"tox.ini": TOX, "noxfile.py": NOX} | package(test="a && xo")
    )
    for _ in range(300):
        files = {}
        for path, text in whole.items():
            at = rng.randrange(len(text) + 1)
            noise = "".join(rng.choices("{}[]:,'\"\n -$\\\0=", k=rng.randrange(3)))
            files[path] = text[:at] + noise + text[at + rng.randrange(12) :]
        made = plan_for(Config(), files, files.get)
        assert "\0" not in "".join([*made.setup, *made.build, *dict(made.env).values()])


@pytest.mark.parametrize("style", ["--tb=short", "--tb long"])
def test_native_tracebacks_replace_the_projects_slower_ones(style):
    made = plan(PACKAGE | {"tox.ini": f"[testenv]\ncommands = pytest {style} tests\n"})
    assert made.build[0].endswith("pytest --tb=native tests")
