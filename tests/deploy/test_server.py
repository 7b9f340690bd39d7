"""`make run` and the systemd unit, on a Debian server in a container, by the docs' own commands."""

import os
import re
import subprocess

import pytest
import requests

from demo.github import GitHub
from tests.deploy.manual import commands, upkeep
from tests.deploy.stack import DEPLOY, podman
from tests.support import shop
from tests.support.by_hand import PUBLIC_URL, create_on_github, form_on, printed_link
from tests.support.scene import Scene
from tests.support.waiting import eventually

pytestmark = pytest.mark.deploy
BOT = "http://127.0.0.1:8000"
# bubblewrap needs one /proc with nothing mounted over it, and to limit its own user namespace.
# The rest of /proc/sys stays read-only, so that systemd cannot change this machine's settings.
BOOT = """
    mkdir /whole-proc && mount -t proc proc /whole-proc &&
    mount --bind /whole-proc/sys/user /proc/sys/user && exec /lib/systemd/systemd
"""
FIRST_UNIT = """
    useradd --system --home-dir /var/lib/mikado-bot mikado
    python3 -m venv /opt/mikado-bot
    /opt/mikado-bot/bin/pip install -c constraints.txt '.[agent]'
    cp deploy/mikado-bot.service /etc/systemd/system/
    systemctl enable --now mikado-bot
"""
WIPE = """
    systemctl disable --now mikado-bot
    userdel mikado
    rm -r /var/lib/mikado-bot /opt/mikado-bot /etc/default/mikado-bot
    rm /etc/systemd/system/mikado-bot.service
    echo :80 >/etc/caddy/Caddyfile
    systemctl daemon-reload
    systemctl restart caddy
"""


class Server:
    def __init__(self, container, user):
        self._container, self._user = container, user
        self._home = "/root" if user == "root" else f"/home/{user}"

    def _exec(self, script, *options):
        script = f"mkdir -p ~/clone; cd ~/clone\n{script}"
        who = ["--user", self._user, "--env", f"HOME={self._home}"]
        return podman("exec", *options, *who, self._container, "sh", "-ec", script)

    def run(self, script):
        ran = self._exec(script)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

    def clone(self, commit="HEAD"):
        self.run(f"git clone -q /origin . && git reset -q --hard {commit}")

    def start(self, script):
        """In a terminal of its own, until the bot answers."""
        self._exec(f"echo $$ >~/pid; exec >~/log 2>&1\n{script}", "--detach")
        eventually(lambda: is_up() or self.has_ended(), 600)
        assert is_up(), self.run("cat ~/log")

    def has_ended(self):
        return self._exec("! kill -0 $(cat ~/pid)").returncode == 0

    def interrupt(self):
        self.run("kill -INT -$(cat ~/pid)")
        eventually(lambda: not is_up())


def is_up():
    try:
        return requests.get(f"{BOT}/healthz").ok
    except requests.ConnectionError:
        return False


@pytest.fixture
def container(tmp_path):
    origin = tmp_path / "origin"
    subprocess.run(["git", "clone", "-q", "--bare", DEPLOY.parent, origin], check=True)
    options = "--systemd always --network host --cap-add SYS_ADMIN"
    options += f" --security-opt seccomp=unconfined --volume {origin}:/origin:ro"
    image = "localhost/mikado-test-server"
    started = podman("run", "--detach", *options.split(), image, "sh", "-c", BOOT)
    assert started.returncode == 0, started.stderr
    container = started.stdout.strip()
    try:
        state = ("exec", container, "systemctl", "is-system-running")
        eventually(lambda: podman(*state).stdout.strip() in ("running", "degraded"))
        yield container
    finally:
        logs = "journalctl -n 60 -u mikado-bot; tail -n 60 /home/newcomer/log"
        print(podman("exec", container, "sh", "-c", logs).stdout)
        podman("rm", "--force", "--time", "0", container)


@pytest.fixture
def github(tmp_path):
    with GitHub(tmp_path / "github", enterprise=True) as github:
        github.webhooks.tunnels[f"{PUBLIC_URL}/webhook"] = f"{BOT}/webhook"
        yield github


def register(github, output, public_url, files=None):
    """Gives a pull request in a repository that has the new App."""
    repository = github.create_repository("acme/shop", shop.FILES | (files or {}), installed=False)
    fields = form_on(requests.get(printed_link(output)).text)[1]
    fields |= {"public_url": public_url, "github_url": github.url, "organization": "acme"}
    review = requests.post(f"{BOT}/setup", fields, headers={"Origin": BOT})
    done = requests.get(create_on_github(review.text))
    requests.post(re.search(r'href="(\S+/installations/new)"', done.text)[1])
    return Scene.open(github, repository=repository)


def land_a_leaf(pr):
    pr.say("level 1")
    pr.push(shop.PAYMENTS, "N1: charge")
    pr.ticked("N1")


def test_a_laptop_needs_no_public_address(container, github):
    laptop = Server(container, "newcomer")
    laptop.clone()
    laptop.start(commands("deployment", "On a laptop"))
    pr = register(github, lambda: laptop.run("cat ~/log"), public_url="")
    report = laptop.run(commands("deployment", "On a laptop", block=1))
    print(report)
    assert re.findall(r"^(?:warn|skip) +(\S+)", report, re.M) == ["logs"]  # it has no CI
    pr.at_gate_two()
    laptop.interrupt()
    pr.pull.comment("/mikado approve")
    laptop.run("ln -sf /usr/bin/python-that-is-gone .venv/bin/python3")
    laptop.start("make run")
    pr.expect("reply")


def test_make_run_is_upgraded_backed_up_and_restored(container, github):
    laptop = Server(container, "newcomer")
    laptop.clone(os.environ["FIRST_RELEASE"])
    laptop.start("make run")
    pr = register(github, lambda: laptop.run("cat ~/log"), PUBLIC_URL).at_gate_two()
    laptop.interrupt()
    laptop.start(upkeep("`make run`", "Upgrade"))
    pr.say("approve")
    assert laptop.run("stat -c %a ~/.local/share/mikado-bot") == "700\n"

    laptop.run(upkeep("`make run`", "Back up"))
    assert laptop.run("tar -tf ~/mikado-backup/data.tgz").split() == ["./", "./.env"]
    laptop.interrupt()
    eventually(laptop.has_ended)
    laptop.run("rm -rf ~/.local")
    laptop.start(upkeep("`make run`", "Restore"))
    land_a_leaf(pr)


@pytest.mark.filterwarnings("ignore::urllib3.exceptions.InsecureRequestWarning")
def test_the_unit_is_installed_upgraded_backed_up_and_restored(container, github):
    def through_caddy(path):
        try:
            return requests.get(f"https://localhost{path}", verify=False).status_code
        except requests.ConnectionError:
            return None

    server = Server(container, "root")
    server.clone(os.environ["FIRST_RELEASE"])
    server.run(FIRST_UNIT)
    eventually(is_up)
    pr = register(github, lambda: server.run("journalctl -u mikado-bot"), PUBLIC_URL).at_gate_two()
    server.run(upkeep("systemd", "Upgrade"))
    eventually(is_up)
    pr.say("approve")

    server.run(
        commands("deployment", "systemd", block=1).replace("mikado.example.com", "localhost")
    )
    server.run("echo MIKADO_METRICS_TOKEN=secret >/etc/default/mikado-bot")
    server.run(upkeep("systemd", "Back up"))
    assert "mirrors" not in server.run("tar -tf ~/mikado-backup/server.tgz")
    server.run(WIPE)
    server.run(commands("deployment", "systemd").replace("journalctl -fu", "journalctl -u"))
    server.run("install -D /bin/true /usr/local/go/bin/of-go")
    server.run("sudo -u mikado install -D /bin/true /home/mikado/.cargo/bin/at-home")
    server.run(upkeep("systemd", "Restore"))
    eventually(lambda: through_caddy("/healthz") == 200)
    assert (through_caddy("/"), through_caddy("/metrics")) == (200, 404)
    assert requests.get(f"{BOT}/metrics").status_code == 403  # so the token is back
    land_a_leaf(pr)
    assert "Nothing failed" in server.run("cd /\n" + commands("deployment", "systemd", block=2))

    files = shop.FILES | {".github/mikado.yml": "build: of-go && at-home\n"}
    tools = github.create_repository("acme/tools", files, installed=False)
    tools.install(github.apps[-1])
    Scene.open(github, repository=tools).started()
