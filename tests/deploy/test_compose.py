import json
import os
import shutil
import subprocess
import sys

import pytest
import requests

from demo.github import GitHub
from tests.deploy.manual import upkeep
from tests.deploy.stack import DEPLOY, DOMAIN, Stack, brought_up, podman
from tests.support import shop
from tests.support.by_hand import printed_link
from tests.support.scene import Scene
from tests.support.waiting import eventually

pytestmark = pytest.mark.deploy
RECEIVER = "http://127.0.0.1:8000"


def inspect(container):
    return json.loads(podman("inspect", container).stdout)[0]


def is_healthy(container):
    assert inspect(container)["RestartCount"] == 0, "it crashed"
    return podman("healthcheck", "run", container).returncode == 0


@pytest.fixture(scope="module")
def github(tmp_path_factory):
    with GitHub(tmp_path_factory.mktemp("github"), enterprise=True) as github:
        github.webhooks.tunnels[f"https://{DOMAIN}/webhook"] = f"{RECEIVER}/webhook"
        yield github


@pytest.fixture
def stack(github, tmp_path):
    with brought_up(tmp_path / "deploy", github) as stack:
        for service in ("redis", "receiver", "worker"):
            for container in stack.containers(service):
                eventually(lambda container=container: is_healthy(container))
        yield stack


def register(page, stack, github):
    link = printed_link(lambda: stack.logs("receiver"))
    assert link.startswith(f"https://{DOMAIN}/setup?")
    page.goto(link)
    page.get_by_label("Your GitHub").fill(github.url)
    page.get_by_label("Organisation").fill("acme")
    for button in ("Review", "Continue to GitHub", "Create GitHub App"):
        page.get_by_role("button", name=button).click()
    page.get_by_role("link", name="Choose repositories").click()
    page.get_by_role("button", name="Install on acme").click()


def test_setup_and_a_refactoring_through_the_stack(stack, github, page):
    [redis], workers = stack.containers("redis"), stack.containers("worker")
    [queue] = inspect(redis)["NetworkSettings"]["Networks"].values()
    reach_redis = f"socat -u /dev/null TCP:{queue['IPAddress']}:6379,connect-timeout=2"
    assert podman("exec", workers[0], "sh", "-c", reach_redis).returncode == 0
    config = {
        "image": os.environ["MIKADO_TEST_IMAGE"],
        "setup": ["socat -u /dev/null TCP:${https_proxy#http://}", f"! {reach_redis}"],
        "build": ["test ! -e /data -a ! -e /var/run/docker.sock", "python3 -B -m unittest -q"],
    }
    files = shop.FILES | {".github/mikado.yml": json.dumps(config)}
    repository = github.create_repository("acme/shop", files, installed=False)
    register(page, stack, github)

    pr = Scene.open(github, repository=repository).at_gate_two()
    stack.compose("restart", "redis")
    eventually(lambda: is_healthy(redis))
    pr.say("approve")
    pr.say("level 1")
    pr.push(shop.PAYMENTS, "N1: charge")
    pr.ticked("N1")
    pr.push(shop.USE_PAYMENTS, "Use it\n\nMikado-Node: goal")
    pr.expect("finished")
    assert pr.check("build").conclusion == "success"

    report = stack.compose("exec", "-T", "receiver", "mikado-bot", "doctor")
    assert report.count("passed its self-test") == len(workers) == 2
    assert "warn" not in report
    assert 'mikado_builds_total{outcome="green"}' in requests.get(f"{RECEIVER}/metrics").text
    assert page.goto(f"https://{DOMAIN}/healthz").status == 200
    for path in ("/metrics", "//metrics", "/setup/..%2fmetrics", "/metrics%2f..%2fhealthz"):
        assert "mikado_" not in page.evaluate(f"fetch(origin + '{path}').then(r => r.text())")
    assert not inspect(redis)["HostConfig"]["PortBindings"]
    assert "NOAUTH" in podman("exec", redis, "env", "-i", "redis-cli", "ping").stdout
    assert podman("exec", workers[0], "stat", "-c", "%u %a", "/data/.env").stdout == "10001 600\n"
    assert "Traceback" not in stack.logs()

    stack.compose("stop", "redis")
    assert not is_healthy(workers[0])
    assert not is_healthy(*stack.containers("receiver"))
    stack.compose("stop")
    assert [inspect(worker)["State"]["ExitCode"] for worker in workers] == [0, 0]
    stack.compose("down")
    stack.compose("up", "--detach", "--no-build")
    eventually(lambda: is_healthy(*stack.containers("receiver")))
    pr.say("status")


def test_an_upgrade_from_the_first_release_then_a_backup_and_a_restore(github, page, tmp_path):
    def follow(heading):
        """The tests' engine cannot build through Compose, so the image is there already."""
        script = upkeep("Compose", heading).replace("docker compose build", "")
        script = script.replace("git pull", "").replace("--build", "--no-build")
        script = script.replace("docker compose", os.environ["COMPOSE"])
        environment = os.environ | {"HOME": str(tmp_path)}
        subprocess.run(["sh", "-ec", script], cwd=stack.folder, env=environment, check=True)
        eventually(lambda: is_healthy(*stack.containers("receiver")))

    archive = f"git archive {os.environ['FIRST_RELEASE']} deploy | tar -x -C {tmp_path}"
    subprocess.run(archive, shell=True, check=True)
    old = {"BOT_IMAGE": "localhost/mikado-bot:first", "WORKERS": 1}
    with brought_up(tmp_path / "stack", github, tmp_path / "deploy", **old) as stack:
        config = {"image": os.environ["MIKADO_TEST_IMAGE"], "build": "python3 -B -m unittest -q"}
        files = shop.FILES | {".github/mikado.yml": json.dumps(config)}
        repository = github.create_repository("acme/upgraded", files, installed=False)
        eventually(lambda: is_healthy(*stack.containers("receiver")))
        register(page, stack, github)
        pr = Scene.open(github, repository=repository).at_gate_two()

        settings = stack.folder / ".env"
        settings.write_text(settings.read_text().replace(old["BOT_IMAGE"], ""))
        shutil.copytree(DEPLOY, stack.folder, dirs_exist_ok=True, ignore=lambda *_: [".env"])
        follow("Upgrade")
        pr.say("approve")
        assert page.goto(f"https://{DOMAIN}/").status == 200

        follow("Back up")
        stack.compose("down", "--volumes")
        settings.unlink()
        follow("Restore")
        pr.say("level 1")
        pr.push(shop.PAYMENTS, "N1: charge")
        pr.ticked("N1")
        assert "Nothing failed" in stack.compose("exec", "-T", "receiver", "mikado-bot", "doctor")


def test_a_domain_is_needed_only_for_caddy(tmp_path):
    stack = Stack(shutil.copytree(DEPLOY, tmp_path / "deploy"))
    (stack.folder / ".env").write_text("DOMAIN=\nREDIS_PASSWORD=a\nDOCKER_GID=1\n")
    assert 'MIKADO_PUBLIC_URL: ""' in stack.compose("config")
    (stack.folder / ".env").write_text("COMPOSE_PROFILES=https\nREDIS_PASSWORD=a\nDOCKER_GID=1\n")
    with pytest.raises(AssertionError, match="DOMAIN"):
        stack.compose("config")


def test_systemd_accepts_the_unit(tmp_path):
    unit = tmp_path / "mikado-bot.service"
    unit.write_text((DEPLOY / unit.name).read_text().replace("/opt/mikado-bot", sys.prefix))
    ran = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout + ran.stderr) == (0, "")
