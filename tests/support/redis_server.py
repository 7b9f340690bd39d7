"""A real Redis on loopback, for one test."""

import secrets
import shutil
import signal
import socket
import subprocess
import time

import redis

from demo.launcher import free_port


class RedisServer:
    def __init__(self, folder, **options):
        assert shutil.which("redis-server"), "redis-server is missing; `make test` installs it"
        self.port = free_port()
        self._folder, self._password = folder, secrets.token_hex(8)
        self._options = options
        self.url = f"redis://:{self._password}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self.client.close()

    def start(self):
        options = {
            "port": self.port,
            "bind": "127.0.0.1",
            "save": "",
            "requirepass": self._password,
        } | self._options
        words = [word for name, value in options.items() for word in (f"--{name}", str(value))]
        self._process = subprocess.Popen(
            ["redis-server", *words], cwd=self._folder, stdout=subprocess.DEVNULL
        )
        while True:
            assert self._process.poll() is None, "redis-server did not start"
            try:
                return socket.create_connection(("127.0.0.1", self.port)).close()
            except ConnectionRefusedError:
                time.sleep(0.01)

    def stop(self):
        self._process.kill()
        self._process.wait()

    def hang(self):
        self._process.send_signal(signal.SIGSTOP)

    def wake(self):
        self._process.send_signal(signal.SIGCONT)
