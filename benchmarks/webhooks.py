"""Webhooks per second, beside Probot's, on the events that one refactoring really causes."""

import hashlib
import hmac
import itertools
import json
import os
import selectors
import shutil
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.measuring import bot
from demo.launcher import free_port

PROBOT = "probot@14.3.2"
TOOLS = Path(__file__).parents[1] / ".tools" / "probot"
CONCURRENT = 8
SECONDS = 3


def signed(delivery, path: str) -> bytes:
    body = json.dumps(delivery.payload).encode()
    digest = hmac.new(delivery.app.webhook_secret.encode(), body, hashlib.sha256).hexdigest()
    return (
        f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        f"X-GitHub-Event: {delivery.event}\r\nX-GitHub-Delivery: {delivery.guid}\r\n"
        f"X-Hub-Signature-256: sha256={digest}\r\n\r\n"
    ).encode() + body


def hammer(port: int, requests: list[bytes]) -> tuple[float, float]:
    """Requests per second and their 99th percentile, on a new connection each, as GitHub sends."""
    upcoming, times = itertools.cycle(requests), []
    with selectors.DefaultSelector() as waiting:

        def send() -> None:
            start, connection = time.perf_counter(), socket.create_connection(("127.0.0.1", port))
            connection.sendall(next(upcoming))
            waiting.register(connection, selectors.EVENT_READ, start)

        end = time.perf_counter() + SECONDS
        for _ in range(CONCURRENT):
            send()
        while waiting.get_map():
            for key, _ in waiting.select():
                with waiting.unregister(key.fileobj).fileobj as connection:
                    answer = connection.recv(4096)
                assert answer[9:11] == b"20", answer
                times.append(time.perf_counter() - key.data)
                if time.perf_counter() < end:
                    send()
    return len(times) / SECONDS, statistics.quantiles(times, n=100)[98]


@contextmanager
def probot(github) -> Iterator[int]:
    if not (TOOLS / "node_modules").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", TOOLS, PROBOT], check=True)
    shutil.copy(Path(__file__).with_name("probot.mjs"), TOOLS)
    port = free_port()
    settings = {
        "PATH": os.environ["PATH"],
        "APP_ID": str(github.app.id),
        "PRIVATE_KEY": github.app.private_key,
        "WEBHOOK_SECRET": github.app.webhook_secret,
        "GHE_HOST": github.url.removeprefix("http://"),
        "GHE_PROTOCOL": "http",
        "HOST": "127.0.0.1",
        "PORT": str(port),
        "LOG_LEVEL": "error",
        "NODE_ENV": "production",
    }
    with subprocess.Popen(["node", "probot.mjs"], cwd=TOOLS, env=settings) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield port
        finally:
            process.terminate()


def run() -> Iterator[tuple[str, str]]:
    with bot(workers=1) as stage:
        pr = stage.open().at_gate_two()
        pr.say("approve")
        for number in range(25):
            pr.pull.comment(f"Remark {number}")
            pr.pull.review("Looks fine")
        stage.rest(0.4)
        worker, receiver = stage.launcher.processes
        worker.stop()  # this is about the receiver: what it queues stays in Redis
        events = [d for d in stage.github.webhooks.log if d.status and "repository" in d.payload]
        ours = [signed(delivery, "/webhook") for delivery in events]
        theirs = [signed(delivery, "/api/github/webhooks") for delivery in events]
        with probot(stage.github) as port:
            contenders = {"mikado-bot": (int(receiver.url.rpartition(":")[2]), ours)}
            contenders["Probot"] = (port, theirs)
            rounds = [{name: hammer(*how) for name, how in contenders.items()} for _ in range(4)][
                1:
            ]
        for name in contenders:
            rate, p99 = (statistics.median(each[name][at] for each in rounds) for at in (0, 1))
            yield f"Webhooks, {name}", f"{rate:,.0f} a second, p99 {p99 * 1000:.0f} ms"
        yield "Kinds of event in the mix", str(len({(d.event, d.action) for d in events}))
