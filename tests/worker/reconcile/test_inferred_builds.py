"""Inferred commands that do not work on the base, and what a red base is told."""

import json
import re
import shutil

import pytest

from mikado.config_file import parse_config
from tests.support import shop

pytestmark = pytest.mark.slow

TEST = "require('node:test')('price', () => require('./price.js'))\n"
needs_npm = pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")


def project(stage, name, files, **scripts):
    package = {"package.json": json.dumps({"scripts": scripts}), "a.test.js": TEST, "price.js": ""}
    repository = stage.github.create_repository(f"acme/{name}", package | files)
    return stage.open(repository=repository)


@needs_npm
def test_a_type_checker_that_fails_on_the_base_is_passed_over(stage):
    pr = project(stage, "red-types", {}, typecheck="false", test="node --test")
    said = pr.say(f"start {shop.GOAL}", "goal", "**Toolchain:** `Node v").body
    commands, _, passed_over = said.partition("**Passed over**")
    assert "typecheck" not in commands
    assert "`npm run typecheck`: it already fails on the base" in passed_over
    pr.say("approve")
    pr.push({"price.js": "require('./payments.js')"})
    pr.expect("nodes")


@needs_npm
def test_an_attempt_cannot_get_a_check_passed_over_by_breaking_it(stage):
    pr = project(stage, "green-types", {}, typecheck="test ! -e untyped", test="node --test")
    pr.push({"untyped": ""})
    assert "Passed over" not in pr.say(f"start {shop.GOAL}", "goal", "first attempt").body


@needs_npm
def test_a_linter_that_fails_on_the_base_does_not_hide_the_tests(stage):
    pr = project(stage, "red-lint", {}, lint="eslint .", test="npm run lint && node --test")
    pr.say(f"start {shop.GOAL}", "goal", "```sh\nnode --test\n```", "`eslint .`: it already")


@needs_npm
def test_a_known_failure_does_not_hide_the_rest_of_the_script(stage):
    more = {
        "b.test.js": "for (const n of [1, 2, 3]) require('node:test')('n' + n, () => n > 1 || x)"
    }
    pr = project(stage, "parts", more, test="node --test", posttest="test ! -e late")
    pr.say(f"start {shop.GOAL}", "goal", "4 tests ran", "`npm test` run one by one")
    pr.say("approve")
    pr.push({"late": ""})
    pr.expect("nodes")


@needs_npm
def test_an_install_that_fails_on_the_base_is_made_lenient(stage):
    pr = project(stage, "hooks", {}, postinstall="echo EAI_AGAIN; false", test="node --test")
    pr.say(f"start {shop.GOAL}", "goal", "1 test ran", "--ignore-scripts", "installs what it can")


@needs_npm
def test_failing_tests_are_never_fallen_back_from(stage):
    pr = project(stage, "red-tests", {"price.js": "throw 1"}, test="true && node --test")
    pr.say(f"start {shop.GOAL}", "problem", "- npm test")


@needs_npm
def test_a_service_that_cannot_start_here_and_is_not_needed_is_left_out(stage):
    job = "{services: {db: {image: 'mysql:8'}}, env: {DB: mysql}, steps: [{run: npm test}]}"
    workflow = {".github/workflows/ci.yml": f"on: push\njobs:\n  test: {job}\n"}
    pr = project(stage, "idle-service", workflow, test="node --test")
    said = pr.say(f"start {shop.GOAL}", "goal", "1 test ran", "no service on port 3306").body
    assert "mysql" not in said


def test_a_red_base_is_told_the_likely_cause_and_given_a_whole_file(stage):
    refusal = "echo 'Error 111 connecting to localhost:6379. Connection refused.'; false"
    pr = stage.open({".github/mikado.yml": f"build: {refusal}\ngraph_dir: plans\n"})
    said = pr.say(f"start {shop.GOAL}", "problem", "**Likely cause:** a missing service").body
    config = parse_config(re.search(r"```yaml\n(.*?)```", said, re.DOTALL)[1].encode())
    assert (config.build, config.graph_dir) == ((refusal,), "plans")
    assert [service.port for service in config.services] == [6379]


def test_a_failed_setup_is_told_so_too(stage):
    pr = stage.open({".github/mikado.yml": "setup: echo npm error code E401; false\nbuild: make\n"})
    pr.say(f"start {shop.GOAL}", "problem", "**Likely cause:** a private registry", "```yaml")
