import json
import os
import signal
import subprocess
import uuid

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from demo.launcher import BotFailed
from tests.support import shop
from tests.support.by_hand import new_ssh_key
from tests.support.stage import staged
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("data_dir")]

EMAIL = "bot@example.com"


def measurements(url):
    families = text_string_to_metric_families(requests.get(f"{url}/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return {(sample.name, *sample.labels.values()): sample.value for sample in samples}


def events(process):
    """Every line is JSON, or this fails."""
    return [json.loads(line) for line in process.log.splitlines()]


def test_a_receiver_reports_on_its_workers_and_on_redis(tmp_path):
    with staged(tmp_path, workers=1) as stage:
        worker, receiver = stage.launcher.processes
        stage.github.faults.inject(502, method="POST", path="/comments$")
        pr = stage.open().at_gate_two()
        eventually(
            lambda: pr.say("status") and measurements(receiver.url)["mikado_reply_seconds_count",]
        )
        seen = measurements(receiver.url)
        assert seen["mikado_builds_total", "green"] == seen["mikado_builds_total", "red"] == 1
        assert seen["mikado_build_seconds_bucket", "+Inf"] == 2
        assert seen["mikado_build_seconds_sum",] > 0
        assert seen["mikado_failures_total", "github"] >= 1
        assert 0 < seen["mikado_api_quota_remaining", str(pr.repository.installation_id)] < 1e6

        deliveries = {delivery.guid for delivery in stage.github.webhooks.log}
        pushed = next(event for event in events(worker) if event["event"] == "pushed")
        assert (pushed["repository"], pushed["pull"]) == (pr.repository.full_name, pr.pull.number)
        assert pushed["delivery"] in deliveries
        assert {"level", "timestamp"} <= pushed.keys()

        worker.kill()
        for _ in range(2):  # the dead worker's connection may still be handed the first
            pr.pull.comment("/mikado status")
        stage.github.webhooks.flush()
        assert measurements(receiver.url)["mikado_queue_depth", "looks"] >= 1
        assert requests.get(f"{receiver.url}/healthz").text == "ok\n"
        stage.redis.stop()
        assert requests.get(f"{receiver.url}/healthz").status_code == 503


def test_sigterm_ends_a_build_without_a_verdict_and_the_next_start_runs_it(tmp_path):
    word = uuid.uuid4().hex
    config = f"build: sh -c 'while test ! -e {tmp_path}/go/on; do sleep 0.05; done' {word}\n"

    def building():
        return word in subprocess.check_output(["ps", "-eww", "-o", "args"], text=True)

    (tmp_path / "go").mkdir()
    with staged(tmp_path, sandbox_paths=tmp_path / "go") as stage:
        [bot] = stage.launcher.processes
        pr = stage.open({".github/mikado.yml": config})
        pr.pull.comment(f"/mikado start {shop.GOAL}")
        eventually(building)
        os.kill(bot.pid, signal.SIGTERM)
        eventually(lambda: not bot.running)
        with pytest.raises(BotFailed, match="ended with status 0"):
            bot.check()
        assert not building()
        assert not {"built", "job failed"} & {event["event"] for event in events(bot)}

        (tmp_path / "go/on").touch()
        stage.launcher.serve()
        pr.expect("goal")


def test_signed_commits_pass_a_branch_that_requires_signatures(tmp_path):
    key = new_ssh_key(tmp_path / "key")
    (tmp_path / "signers").write_text(f"{EMAIL} {key.with_suffix('.pub').read_text()}")
    with staged(tmp_path, signing_key_file=key, committer_email=EMAIL) as stage:
        pr = stage.open()
        pr.repository.require_signatures()
        pr.at_gate_two().say("approve")
        trust = f"gpg.ssh.allowedSignersFile={tmp_path / 'signers'}"
        log = pr.repository.git("-c", trust, "log", "--format=%G? %GS %ce", f"main..{pr.head}")
        assert [line for line in log.splitlines() if EMAIL in line] == [f"G {EMAIL} {EMAIL}"] * 3


def test_a_bot_without_a_sandbox_says_why_and_only_to_the_owners_it_serves(tmp_path):
    with staged(tmp_path, sandbox="container", allowed_owners="ACME", sweep_seconds=1) as stage:
        theirs = stage.github.create_repository("stranger/shop", shop.FILES)
        ignored = stage.open(repository=theirs)
        ignored.pull.comment("/mikado help")
        pr = stage.open()
        pr.pull.comment(f"/mikado start {shop.GOAL}")
        pr.expect("problem", "sandbox failed its self-test", "DOCKER_HOST")
        assert "fails its self-test" in stage.logs
        assert len(ignored.pull.comments) == 1
        assert not [request for request in stage.github.requests if "stranger" in request.path]
