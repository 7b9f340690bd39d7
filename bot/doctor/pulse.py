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
    from worker.runtime import health
    from worker.services import Services
    from worker.settings import load_settings

    living = health.living(Services(load_settings()).store.workers().all())
    own = [report for name, report in living.items() if name.startswith(f"{socket.gethostname()}:")]
    return any(not report.stalled for report in own)


def main() -> None:
    words = Path("/proc/1/cmdline").read_text().split("\0")
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int, default=8000)
    port = parser.parse_known_args([word for word in words if word != "--"])[0].port
    if not (_works() if "worker" in words else _serves(port)):
        sys.exit("Not healthy. Run `mikado-bot doctor`.")


if __name__ == "__main__":
    main()
