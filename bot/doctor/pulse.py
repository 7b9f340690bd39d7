"""The image's health check, for whichever of `serve` and `worker` the container runs."""

import argparse
import socket
import sys
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path


def _serves(port: int) -> bool:
    with closing(HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
        connection.request("GET", "/healthz")
        return connection.getresponse().status == HTTPStatus.OK


def _works() -> bool:
    # Imported here, since they take a second and a receiver's check needs none of them.
    from bot.doctor.work import HEARD_WITHIN
    from worker.crew import workers
    from worker.services import Services
    from worker.settings import load_settings

    heard = workers(Services(load_settings()).store, HEARD_WITHIN)
    return any(name.startswith(f"{socket.gethostname()}:") for name in heard)


def main() -> None:
    words = Path("/proc/1/cmdline").read_text().split("\0")
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int, default=8000)
    port = parser.parse_known_args([word for word in words if word != "--"])[0].port
    if not (_works() if "worker" in words else _serves(port)):
        sys.exit("Not healthy. Run `mikado-bot doctor`.")


if __name__ == "__main__":
    main()
