"""Runs the real bot in processes of its own, pointed at a stand-in for GitHub."""

import http.client
import itertools
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from dotenv import dotenv_values

from demo.github import GitHub

_START_SECONDS = 60
_STOP_SECONDS = 3
# Where the tools and the container engine are. No setting or credential is inherited.
_INHERITED = ("PATH", "HOME", "TMPDIR", "DOCKER_HOST", "PYENV_VERSION")
_OWNERS = "MIKADO_ALLOWED_OWNERS"


class BotFailed(Exception):
    """The bot ended, or did not do what was waited for; the message ends with its log."""


class Process:
    """One `mikado-bot` command. All that it prints goes to `log_path`."""

    def __init__(
        self, github: GitHub, arguments: list[str], environment: Mapping[str, str], log_path: Path
    ) -> None:
        self.log_path = log_path
        self.url = ""  # of a process that serves
        self._dismissed = False
        with log_path.open("wb") as log:
            self._child = subprocess.Popen(
                [sys.executable, "-m", "bot", *arguments],
                cwd=log_path.parent,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.pid = self._child.pid
        threading.Thread(target=self._watch, args=[github], daemon=True).start()

    @property
    def running(self) -> bool:
        return self._child.returncode is None

    @property
    def log(self) -> str:
        return self.log_path.read_text(encoding="utf-8", errors="replace")

    def check(self) -> None:
        """Raises BotFailed if the process has ended without being told to."""
        if not (self.running or self._dismissed):
            raise self.failure(f"The bot ended with status {self._child.returncode}.")

    def failure(self, what: str) -> BotFailed:
        return BotFailed(f"{what} The end of its log:\n{self.log[-4000:]}")

    def stop(self) -> None:
        self._dismissed = True
        self._child.terminate()
        try:
            self._child.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.kill()

    def kill(self) -> None:
        """Ends it with no chance to clean up, as a crash would."""
        self._dismissed = True
        self._child.kill()
        self._child.wait()

    def _watch(self, github: GitHub) -> None:
        self._child.wait()
        github.wake()


class Launcher:
    """Starts `serve` and `worker` processes for the stand-in's App, and stops them on exit.

    `variables` join or replace the settings: for every process here, for one where it is started.
    """

    def __init__(
        self,
        github: GitHub,
        folder: Path,
        *,
        sandbox: str = "auto",
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self._github, self._folder = github, folder.resolve()
        self._numbers = itertools.count(1)
        self.processes: list[Process] = []
        self.data_dir = self._folder / "data"
        self.data_dir.mkdir(parents=True, exist_ok=True)
        key = self._folder / "private-key.pem"
        key.touch(0o600)
        key.write_text(github.app.private_key)
        self.environment = {
            **{name: os.environ[name] for name in _INHERITED if name in os.environ},
            "PYTHONPATH": str(Path(__file__).parents[1]),  # the bot that this demo came with
            "PYTHONUNBUFFERED": "1",
            "MIKADO_APP_ID": str(github.app.id),
            "MIKADO_PRIVATE_KEY_FILE": str(key),
            "MIKADO_WEBHOOK_SECRET": github.app.webhook_secret,
            "MIKADO_GITHUB_API_URL": github.api_url,
            "MIKADO_GITHUB_URL": github.url,
            "MIKADO_DATA_DIR": str(self.data_dir),
            "MIKADO_SANDBOX": sandbox,
            _OWNERS: "*",  # the stand-in installs its App for any owner
            **(variables or {}),
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for process in self.processes:
            process.stop()

    def serve(self, variables: Mapping[str, str] | None = None) -> Process:
        """Returns once the receiver answers. From then on the App's webhooks go to it."""
        port = free_port()
        process = self._start(["serve", "--host", "127.0.0.1", "--port", str(port)], variables)
        deadline = time.monotonic() + _START_SECONDS
        while not _answers(port):
            process.check()
            if time.monotonic() > deadline:
                raise process.failure(f"The bot was not ready within {_START_SECONDS} s.")
            time.sleep(0.02)
        process.url = f"http://127.0.0.1:{port}"
        self._github.app.webhook_url = f"{process.url}/webhook"
        return process

    def worker(self, variables: Mapping[str, str] | None = None) -> Process:
        """Returns at once: the queue keeps the work until the worker is ready."""
        return self._start(["worker"], variables)

    def _start(self, arguments: list[str], variables: Mapping[str, str] | None) -> Process:
        log_path = self._folder / f"{arguments[0]}-{next(self._numbers)}.log"
        environment = {**self.environment, **(variables or {})}
        saved = dotenv_values(Path(environment.get("MIKADO_DATA_DIR", self.data_dir), ".env"))
        if saved.get(_OWNERS) and environment.get(_OWNERS) == "*":
            del environment[_OWNERS]  # or it would outrank the file
        process = Process(self._github, arguments, environment, log_path)
        self.processes.append(process)
        return process


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port: int = probe.getsockname()[1]
    return port


def _answers(port: int) -> bool:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", "/healthz")
        return connection.getresponse().status in (200, 503)  # its workers may be yet to start
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()
