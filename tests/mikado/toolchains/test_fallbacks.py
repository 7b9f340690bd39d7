"""What is tried if the base does not build as first inferred."""

import json
import subprocess
from datetime import date

import pytest

from tests.mikado.toolchains.test_inference import PACKAGE, SERVICES, package, plan, workflow

DAY = date(2021, 5, 31)


def after(made, cause):
    return made.falling_back([next(one for one in made.fallbacks if one.cause == cause)])


@pytest.mark.parametrize(
    "test",
    [
        "npm run --silent test:lint && npm run test:unit",
        "run-s test:*",
        "npm-run-all -p test:lint test:unit",
        'concurrently "npm:test:*"',
        "pnpm run /^test:/",
        'pnpm run "/^test:.*/"',
    ],
)
def test_a_script_falls_into_parts_of_which_only_the_tests_must_stay(test):
    unit = "c8 --100 --reporter text mocha --bail spec"
    made = plan(package(test=test, **{"test:lint": "house-style", "test:unit": unit}))
    assert made.build == ("npm test",)
    assert after(made, "parts").build == ("house-style", "mocha spec")
    assert after(made, "parts").without(made.extras).build == ("mocha spec",)


def test_a_runner_that_is_not_known_is_never_left_out():
    made = plan(package(test="tsc && node check.js"))
    assert after(made, "parts").without(made.extras).build == ("node check.js",)


def test_parts_that_share_a_folder_stay_together():
    assert "parts" not in [one.cause for one in plan(package(test="cd a && mocha")).fallbacks]


def test_a_browser_and_a_watcher_are_never_waited_for():
    made = plan(package(test="jest --watchAll && karma start"))
    assert made.build == ("jest",)
    assert [one.cause for one in made.passed_over] == ["browser"]


def test_the_runner_that_a_package_depends_on_runs_bare():
    files = {"package.json": json.dumps({"devDependencies": {"vitest": "3"}}), "a.test.ts": ""}
    assert plan(files).build == ("vitest run",)
    files["package.json"] = files["package.json"].replace("{", '{"scripts": {"test": "x"}, ', 1)
    assert after(plan(files), "command").build == ("vitest run",)


def test_releases_are_those_of_the_base_commits_day_unless_they_are_locked():
    assert after(plan(package(test="x"), DAY), "release").setup == (
        "npm install --before 2021-06-01",
    )
    setup = after(plan(PACKAGE, DAY), "release").setup
    assert "python3.9" in setup[0]
    assert "--exclude-newer 2021-06-01" in setup[2] and "-e '.[dev]'" in setup[2]
    for files in (PACKAGE | {"uv.lock": ""}, package(test="x") | {"package-lock.json": ""}):
        assert "release" not in [one.cause for one in plan(files, DAY).fallbacks]


def test_a_requirement_that_cannot_be_installed_does_not_keep_the_others_out(tmp_path):
    files = {"requirements.txt": "psycopg2==2.8\r\nold==1  # why\r\nsix\r\n", "test_a.py": ""}
    (tmp_path / "requirements.txt").write_text(files["requirements.txt"])
    [line] = [line for line in after(plan(files), "install").setup if "while" in line]
    uv = 'uv() { case "$*" in *-r*|*old==1) false;; *) echo "$3";; esac; }; '
    said = subprocess.check_output(["sh", "-ec", uv + line], cwd=tmp_path, text=True)
    assert said.split() == ["psycopg2-binary==2.8", "old", "six"]


def test_pytest_stands_in_for_a_command_that_finds_no_test():
    made = after(plan(PACKAGE | {"manage.py": ""}), "command")
    assert made.build == ("python3 -m pytest --tb=native tests",)
    assert made.setup[-1].endswith("install pytest")


def test_a_web_project_gets_a_key_and_its_example_of_settings():
    job = "env: {SECRET_KEY: '${{ secrets.A }}'}\nsteps: [{run: python manage.py test}]"
    made = after(plan(PACKAGE | workflow(job) | {".env.example": ""}), "settings")
    assert (made.setup[-1], made.env) == ("cp .env.example .env", (("SECRET_KEY", "test"),))


def test_a_service_goes_with_the_variables_that_point_at_it():
    made = after(plan(PACKAGE | workflow(SERVICES), env={"OWN": "postgres"}), "services")
    assert (made.services, made.env) == ((), (("OWN", "postgres"),))


def test_what_the_team_has_set_has_no_fallback():
    files = PACKAGE | workflow(SERVICES)
    assert plan(files, DAY, build="pytest").fallbacks == ()
    assert {one.cause for one in plan(files, DAY, setup="x", services=[]).fallbacks} == {"command"}


def test_a_project_in_a_subfolder_falls_back_there():
    made = plan(package("web/", test="xo && ava"), DAY)
    every = made.falling_back(made.fallbacks[:2])
    assert len(every.build) == 2
    assert all(line.startswith("cd web && ") for line in every.setup + every.build)
