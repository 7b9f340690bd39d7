import json
import os
import shutil
import time

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.cli import main
from demo.github import Answer
from tests.support.by_hand import PUBLIC_URL, new_ssh_key
from tests.support.redis_server import RedisServer
from tests.worker.agent.model_server import KEY, Call, ModelServer, steps
from worker.runtime import health
from worker.storage.values import Report


@pytest.fixture
def serving(data_dir):
    """What a running `serve` leaves, before its sandbox has been tested."""
    file = health.ReportFile(data_dir)
    file.write(Report(time.time(), is_testing=True))
    return file


@pytest.fixture
def doctor(with_app, configure, github, capsys, serving):
    """Runs it, and gives each finding with its fix. It starts from an installation that is well."""
    github.create_repository("acme/shop", {"a": ""}, deliver=False)
    github.app.webhook_url = f"{PUBLIC_URL}/webhook"
    configure(sandbox="none", allowed_owners="acme")

    def doctor(level="FAIL"):
        status = main(["doctor"])
        findings = capsys.readouterr().out.replace("\n     ", " ").splitlines()
        assert status == any(line.startswith("FAIL") for line in findings)
        chosen = [" ".join(line.split()) for line in findings if line.startswith(level)]
        assert level == "ok" or all("Fix: " in line for line in chosen)
        return "\n".join(chosen)

    return doctor


def test_a_sound_installation_passes_and_nothing_is_changed(doctor, configure, github):
    configure(sandbox="bubblewrap", public_url=PUBLIC_URL)
    topics = [line.split()[1] for line in doctor("ok").splitlines()]
    machine = "version git ps settings data signing redis running sandbox"
    assert " ".join(topics) == f"{machine} app webhook installed"
    assert {exchange.method for exchange in github.requests} == {"GET"}


def test_without_an_app_it_points_to_setup(doctor, configure):
    configure(app_id="", private_key="", webhook_secret="")
    assert "setup link" in doctor()


def test_the_model_is_proved_by_one_tool_call(doctor, configure):
    with ModelServer(steps(Call("answer", word="ready"))) as model:
        configure(**model.settings())
        assert "model openai:scripted made a tool call" in doctor("ok")
        assert len(model.requests) == 1
        model.script = steps("Ready, but I have no tools.")
        assert "FAIL model openai:scripted made no tool call." in doctor()
        model.script = steps(400)
        finding = doctor()
    assert "400: Scripted failure" in finding
    assert KEY not in finding


def test_a_wrong_setting_is_named(doctor, configure):
    configure(build_slots=0)
    assert "MIKADO_BUILD_SLOTS" in doctor()


def test_missing_permissions_and_events_are_named(doctor, github):
    github.app.permissions["checks"] = "read"
    github.app.events.remove("merge_group")
    app, installation = doctor().splitlines()
    for finding in (app, installation):
        assert "the permission checks: write, the event merge_group." in finding
    assert app.endswith("/settings/apps/mikado/permissions")
    assert "accept its request" in installation


def test_each_installation_is_judged_by_itself(doctor, configure, github):
    def installation(login, **changes):
        usual = {"permissions": github.app.permissions, "events": github.app.events}
        return usual | {"account": {"login": login}, "html_url": f"page-{login}"} | changes

    listed = [installation("a"), installation("b", events=[]), installation("c", suspended_at="x")]
    listed.append(installation("stranger", events=[]))
    github.faults.inject(Answer(200, listed), path="/app/installations", times=2)
    configure(allowed_owners="a,b,c")
    assert [line.split()[-1] for line in doctor().splitlines()] == ["page-b", "page-c"]
    assert "On stranger, which the bot ignores" in doctor("warn")


def test_an_app_that_is_installed_nowhere_gets_its_link(doctor, configure):
    configure(allowed_owners="other")
    assert doctor().endswith("/apps/mikado/installations/new")


def test_another_apps_key_is_told_from_an_outage(doctor, github):
    github.faults.inject(502)
    assert "does not answer" in doctor()
    github.app.key = rsa.generate_private_key(65537, 2048)
    assert "private key" in doctor()


def test_webhooks_that_do_not_arrive(doctor, configure, github):
    refused = {"event": "pull_request", "status_code": 401, "status": "Invalid HTTP Response: 401"}
    github.faults.inject(Answer(200, [refused]), path="/deliveries")
    assert "MIKADO_WEBHOOK_SECRET" in doctor()
    github.ping()  # the stand-in sends nothing off this machine
    github.webhooks.flush()
    assert "failed to connect" in doctor()
    configure(public_url="https://moved.example")
    assert "https://moved.example/webhook" in doctor("warn")
    github.app.webhook_url = None
    assert "make the webhook active" in doctor()


def test_redis_and_its_workers(doctor, configure, tmp_path):
    def report(name, age, fault, role="workers", **more):
        report = Report(time.time() - age, fault, **more)
        redis.client.hset(f"mikado:{role}", name, json.dumps(report))

    with RedisServer(tmp_path) as redis:
        configure(redis_url=redis.url)
        report("dead:1", 600, None)
        assert "Start `mikado-bot worker`" in doctor()
        report("well:1", 0, None)
        assert "Start `mikado-bot serve`" in doctor()
        report("web:1", 0, None, "receivers")
        assert doctor() == ""
        assert "dead:1 has been silent" in doctor("warn")
        report("well:1", 0, None, stalled="builds")
        assert "well:1 takes no work, though builds wait" in doctor()
        report("well:1", 0, None)
        report("unwell:1", 0, "No engine.")
        assert doctor().startswith("FAIL sandbox unwell:1: No engine.")
        configure(redis_url=f"redis://:wrong@127.0.0.1:{redis.port}")
        assert "password" in doctor()
    configure(allowed_owners="")  # which has the App's owner looked up
    assert "Start Redis" in doctor()


def test_a_lone_process_that_hangs_or_takes_no_work(doctor, serving):
    serving.write(Report(time.time() - 100))
    assert "silent for 10" in doctor()
    serving.write(Report(time.time(), stalled="looks"))
    assert "takes no work" in doctor()


def test_by_default_only_the_apps_owner_counts(doctor, configure, github):
    configure(allowed_owners="")
    assert "On acme, which the bot ignores" in doctor("warn")
    assert "On no account" in doctor()
    github.create_repository(f"{github.app.owner.login}/shop", {"a": ""}, deliver=False)
    assert doctor() == ""


def test_polling_needs_no_webhook_secret_or_events(doctor, configure, github):
    github.app.webhook_url = None
    github.app.events.clear()
    assert "MIKADO_POLL=true" in doctor()
    configure(poll="true", webhook_secret="")
    assert doctor() == ""


def test_a_sandbox_that_is_broken_or_off(doctor, configure):
    assert "can read the App's key" in doctor("warn")
    configure(sandbox="container")
    assert "DOCKER_HOST" in doctor()


def test_programs_that_are_old_or_missing(doctor, monkeypatch, tmp_path):
    shell, folder = shutil.which("sh"), tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", os.fspath(folder))
    assert "git is not on PATH" in doctor()
    (folder / "git").write_text(f"#!{shell}\necho git version 2.9.5\n")
    (folder / "git").chmod(0o755)
    git, ps = doctor().splitlines()
    assert "2.38 or newer" in git
    assert "procps" in ps


def test_keys(doctor, configure, data_dir, tmp_path):
    (data_dir / ".env").touch()
    (data_dir / ".env").chmod(0o644)
    configure(signing_key_file=new_ssh_key(tmp_path / "key"))
    warnings = doctor("warn")
    assert f"chmod 600 {data_dir}/.env" in warnings
    assert "MIKADO_COMMITTER_EMAIL" in warnings
    (tmp_path / "key").chmod(0o644)
    assert "mode 600" in doctor()


def test_an_installation_that_runs_no_builds_is_well(doctor, configure):
    configure(sandbox="off")
    assert "sandbox off" in doctor("ok")
    assert doctor() == ""
