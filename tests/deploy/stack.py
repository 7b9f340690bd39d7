"""deploy/compose.yaml on the tests' engine, with a way out to the stand-in for GitHub."""

import os
import secrets
import shlex
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from tests.support.waiting import eventually

DEPLOY = Path(__file__).parents[2] / "deploy"
DOMAIN = "mikado.localhost"  # for such a name Caddy signs a certificate itself, and asks nobody
SOCKET_GROUP = 12345


class Stack:
    def __init__(self, folder):
        self.folder = folder

    def compose(self, *words):
        command = [*shlex.split(os.environ["COMPOSE"]), *words]
        ran = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, input="")
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

    def containers(self, service):
        return self.compose("ps", "--all", "--quiet", service).split()

    def logs(self, *services):
        return self.compose("logs", "--no-color", *services)


def podman(*words):
    return subprocess.run(["podman", *words], capture_output=True, text=True)


@contextmanager
def brought_up(folder, github, files=DEPLOY, **more):
    missing = {"COMPOSE", "DOCKER_HOST", "MIKADO_TEST_IMAGE"} - os.environ.keys()
    assert not missing, f"{missing} is not set; run `make test-deploy`"
    image, engine = os.environ["MIKADO_TEST_IMAGE"], os.environ["DOCKER_HOST"][len("unix://") :]
    shutil.copytree(files, folder, ignore=shutil.ignore_patterns(".env"))
    os.chown(engine, 0, SOCKET_GROUP)
    Path(engine).chmod(0o660)
    settings = {
        "DOMAIN": DOMAIN,
        "REDIS_PASSWORD": secrets.token_hex(24),
        "DOCKER_GID": SOCKET_GROUP,
        "DOCKER_SOCKET": engine,
        "WORKERS": 2,
        "REDIS_IMAGE": image,
        "CADDY_IMAGE": image,
    } | more
    lines = [f"{name}={value}\n" for name, value in settings.items()]
    (folder / ".env").write_text((folder / "example.env").read_text() + "".join(lines))

    # The stand-in listens on this loopback only. Each container gets it on its own, through a
    # socket file, so that the networks stay as the Compose file has them.
    port, relay = urlsplit(github.url).port, folder / "relay"
    relay.mkdir()
    inside = f"socat TCP-LISTEN:{port},bind=127.0.0.1,fork,reuseaddr UNIX:/relay/github"
    start = ["tini", "--", "sh", "-c", f'{inside} & exec mikado-bot "$$@"', "-"]
    change = {"entrypoint": start, "volumes": [f"{relay}:/relay"]}
    services = {"worker": change, "receiver": change | {"command": ["serve", "--host", "0.0.0.0"]}}
    (folder / "compose.override.yaml").write_text(yaml.safe_dump({"services": services}))

    stack = Stack(folder)
    with ExitStack() as cleanup:
        ends = [f"UNIX-LISTEN:{relay}/github,fork,mode=666", f"TCP:127.0.0.1:{port}"]
        cleanup.callback(cleanup.enter_context(subprocess.Popen(["socat", *ends])).terminate)
        eventually((relay / "github").exists)
        cleanup.callback(stack.compose, "down", "--volumes")
        cleanup.callback(lambda: print(stack.logs()))
        stack.compose("up", "--detach", "--no-build")
        yield stack
