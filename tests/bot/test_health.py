import os
import signal
import subprocess
import sys
import threading
import time

import pytest
import requests

from bot.web import create_app
from tests.support import shop
from tests.support.redis_server import RedisServer
from tests.support.stage import staged
from tests.support.waiting import eventually
from tests.worker.runtime.rig import rigged
from worker.runtime import health
from worker.runtime.consumer import Consumer
from worker.runtime.queues import BUILDS, RECONCILE
from worker.services import Services
from worker.settings import load_settings
from worker.storage.values import SILENT_AFTER, Report


def doctor(launcher):
    command = [sys.executable, "-m", "bot", "doctor"]
    return subprocess.run(command, env=launcher.environment, capture_output=True, text=True)


def test_healthz_needs_a_living_worker_that_takes_work(data_dir):
    services = Services(load_settings())
    browser = create_app(services).test_client()

    def after(name, report):
        health.publish(services.store, name, report)
        answer = browser.get("/healthz")
        return answer.status_code, answer.text.partition(".")[0].strip()

    assert browser.get("/healthz").status_code == 200  # the first worker may be on its way
    assert after("a", health.STOPPED) == (503, "No worker is running")
    assert after("b", Report(time.time() - 31)) == (503, "No worker is running")
    assert after("c", Report(time.time())) == (200, "ok")
    assert after("d", Report(time.time(), stalled=RECONCILE)) == (503, "A worker takes no work")


def test_a_consumer_is_stalled_only_while_tasks_wait_for_it(configure, tmp_path):
    with RedisServer(tmp_path) as redis:
        configure(redis_url=redis.url)
        services = Services(load_settings())
        deaf, idle = Consumer(services, BUILDS, 1), Consumer(services, RECONCILE, 1)
        busy = Consumer(services, BUILDS, 0)
        services.queues.call_a_worker()
        time.sleep(0.5)
        assert deaf.stalled_for() >= 0.5
        assert max(idle.stalled_for(), busy.stalled_for()) < 0.5


@pytest.mark.slow
def test_doctor_fails_at_once_for_a_bot_that_was_killed(tmp_path):
    with staged(tmp_path) as stage:
        stage.open().say("help")
        assert doctor(stage.launcher).returncode == 0
        stage.launcher.processes[0].kill()
        dead = doctor(stage.launcher)
        assert dead.returncode == 1
        assert "The bot is not running" in dead.stdout


@pytest.mark.slow
def test_a_stopped_worker_and_a_stopped_receiver_are_noticed(tmp_path):
    with staged(tmp_path, workers=1) as stage:
        worker, receiver = stage.launcher.processes
        stage.open().say("help")
        assert doctor(stage.launcher).returncode == 0
        worker.stop()
        assert requests.get(f"{receiver.url}/healthz").status_code == 503
        receiver.stop()
        said = doctor(stage.launcher).stdout
        assert "Start `mikado-bot worker`" in said
        assert "Start `mikado-bot serve`" in said


@pytest.mark.exhaustive
def test_a_frozen_worker_fails_healthz_until_it_wakes(tmp_path):
    with staged(tmp_path, workers=1) as stage:
        worker, receiver = stage.launcher.processes
        stage.open().say("help")
        os.kill(worker.pid, signal.SIGSTOP)
        try:
            eventually(lambda: requests.get(f"{receiver.url}/healthz").status_code == 503)
        finally:
            os.kill(worker.pid, signal.SIGCONT)
        eventually(lambda: requests.get(f"{receiver.url}/healthz").ok)


@pytest.mark.exhaustive
def test_a_lone_process_whose_looks_all_hang_fails_healthz_and_doctor(tmp_path):
    hanging, released = threading.Event(), threading.Event()

    def hang(effect):
        if effect.kind == "push":
            hanging.set()
            released.wait()

    with staged(tmp_path, look_threads=1) as stage:
        url, pr = f"{stage.launcher.processes[0].url}/healthz", stage.open()
        stage.github.faults.on_effect = hang
        try:
            pr.pull.comment(f"/mikado start {shop.GOAL}")
            eventually(hanging.is_set)
            pr.repository.open_issue("Waiting").comment("/mikado help")
            eventually(lambda: "takes no work" in requests.get(url).text)
            assert "takes no work" in doctor(stage.launcher).stdout
        finally:
            released.set()
        pr.expect("goal")
        eventually(lambda: requests.get(url).ok)


@pytest.mark.exhaustive
def test_a_worker_whose_slots_are_all_busy_is_healthy(tmp_path):
    with rigged(tmp_path, workers=1, build_slots=1, sweep_seconds=5) as rig:
        hold = rig.hold()
        repository = rig.repository()
        first = rig.starting(repository, hold)
        hold.wait_until_running()
        second = rig.starting(repository)
        eventually(lambda: rig.redis.client.llen(BUILDS))
        time.sleep(SILENT_AFTER + 5)
        assert requests.get(f"{rig.launcher.processes[-1].url}/healthz").ok
        hold.release()
        first.expect("goal")
        second.expect("goal")


@pytest.mark.slow
def test_a_worker_whose_every_build_ends_while_redis_is_down_builds_again(tmp_path):
    with rigged(tmp_path, workers=1, build_slots=1, sweep_seconds=3) as rig:
        hold = rig.hold()
        pr = rig.starting(hold=hold)
        hold.wait_until_running()
        rig.redis.stop()
        hold.release()
        eventually(lambda: '"task": "run_jobs"' in rig.stage.logs)
        time.sleep(1)  # for its acknowledgement
        rig.redis.start()
        pr.expect("goal")


@pytest.mark.exhaustive
def test_what_an_outage_lost_is_found_without_waiting_for_the_next_sweep(tmp_path):
    with staged(tmp_path, workers=1, sweep_seconds=3600) as stage:
        pr = stage.open()
        pr.say("help")
        stage.redis.client.config_set("requirepass", "another")
        stage.redis.client.client_kill_filter(_type="normal")
        pr.pull.comment("/mikado help")
        stage.github.webhooks.flush()
        eventually(lambda: "heartbeat put off" in stage.logs)
        password = stage.redis.client.get_connection_kwargs()["password"]
        stage.redis.client.config_set("requirepass", password)
        pr.expect("reply", "Commands")


@pytest.mark.slow
def test_an_outage_that_only_the_receiver_noticed_brings_a_sweep_too(tmp_path):
    with staged(tmp_path, workers=1, sweep_seconds=3600) as stage:
        pr = stage.open()
        pr.say("help")
        stage.rest()
        stage.redis.client.execute_command("ACL SETUSER default -lpush")
        try:
            pr.pull.comment("/mikado help")
            stage.github.webhooks.flush()
        finally:
            stage.redis.client.execute_command("ACL SETUSER default +lpush")
        assert stage.github.webhooks.log[-1].status == 503
        pr.expect("reply", "Commands")
