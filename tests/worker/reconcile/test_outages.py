"""A registry that blinks, or stays down, is nobody's red build."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support import shop
from tests.support.stage import staged

pytestmark = pytest.mark.slow

FETCH = """\
import sys, urllib.request

for name in open("requirements.txt").read().split():
    try:
        urllib.request.urlopen(f"http://127.0.0.1:{sys.argv[1]}/{name}")
    except OSError as error:
        sys.exit(error if name != "quiet" else 1)
"""


class Registry(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(self.server.status_of(self.path[1:]))
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with HTTPServer(("127.0.0.1", 0), Registry) as registry:
        threading.Thread(target=registry.serve_forever, daemon=True).start()
        host = f"127.0.0.1:{registry.server_port}"
        with staged(tmp_path_factory.mktemp("stage"), setup_hosts=host) as stage:
            yield stage, registry
        registry.shutdown()


@pytest.fixture
def registry(served):
    served[1].status_of = lambda name: 200
    return served[1]


@pytest.fixture
def stage(served):
    yield from served[0].lend()


@pytest.fixture
def pr(stage, registry):
    config = f"setup: python3 -S fetch.py {registry.server_port}\n{shop.CONFIG}"
    files = {".github/mikado.yml": config, "fetch.py": FETCH, "requirements.txt": "quiet\n"}
    return stage.open(files, first=shop.NOTES)


def test_one_failure_is_not_even_mentioned(pr, registry):
    answers = iter([503])
    registry.status_of = lambda name: next(answers, 200)
    pr.started()
    assert "NOTES.md" in pr.files()


@pytest.mark.parametrize("down", ["quiet", "new"], ids=["all, in silence", "the new package"])
def test_an_outage_is_not_blamed_on_an_edit_of_the_manifest_and_heals_unasked(pr, registry, down):
    pr.started()
    registry.status_of = lambda name: 503 if name == down else 200
    pr.push({"requirements.txt": "quiet\nnew\n"})
    pr.expect("problem", "no verdict", "I keep trying")
    pr.say("approve", "problem")
    registry.status_of = lambda name: 200
    pr.expect("green")
    pr.wait(lambda: pr.check("build").conclusion == "success")


def test_a_package_that_does_not_exist_is_the_attempts_failure(pr, registry):
    pr.started()
    registry.status_of = lambda name: 404 if name == "typo" else 200
    pr.push({"requirements.txt": "quiet\ntypo\n"})
    pr.expect("nodes", "breaks setup", "404")


def test_one_pull_requests_outage_is_not_anothers_verdict(served, pr, registry):
    registry.status_of = lambda name: 503
    pr.say(f"start {shop.GOAL}", "problem", "no verdict")
    pr.say("stop")
    registry.status_of = lambda name: 200
    twin = served[0].open(repository=pr.repository, branch="twin", first=shop.NOTES)
    twin.say(f"start {shop.GOAL}", "goal")
