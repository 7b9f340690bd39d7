"""The bubblewrap sandbox: new namespaces around the worker's own toolchains, read-only."""

import json
import os
import select
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from mikado.model.verdict import Service
from worker.builds import host_tools, processes
from worker.builds.credential_files import BLANKS
from worker.builds.errors import Checkpoint, unavailable
from worker.builds.network.gateway import LISTEN, NoNetwork
from worker.builds.sandbox import SCRIPT, SOCKETS, Job, Limit, Places, Sandbox, write_etc
from worker.builds.settings import MEGABYTE, BuildSettings
from worker.builds.slot import HOME, INBOX, TMP, TREE

UID = 1000  # inside the sandbox
ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"),
    *("--disable-userns", "--uid", str(UID), "--gid", str(UID), "--hostname", "sandbox"),
    *("--cap-drop", "ALL", "--die-with-parent", "--new-session", "--clearenv"),
)
# The rest of /etc can hold credentials, as pip.conf and Maven's settings.xml do.
ETC = (
    *("alternatives", "ld.so.cache", "os-release", "protocols", "services", "mime.types"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "pki/tls/certs", "pki/ca-trust"),
    *("ca-certificates", "crypto-policies", "fonts", "java*", "maven/m2.conf", "maven/logging"),
)
STAGE = "/sys"  # any folder that exists and that the inner bubblewrap does not need
# Not the worker's: /proc/1/environ shows it inside, despite --clearenv.
LAUNCHER_ENVIRONMENT = {"PATH": "/usr/bin:/bin"}

Mount = tuple[str, Path, str]  # bubblewrap's option, the source, the place inside


class Bubblewrap(Sandbox):
    name = "bubblewrap"

    def __init__(self, settings: BuildSettings) -> None:
        self._settings = settings
        self.owner = settings.sandbox_uid if os.geteuid() == 0 else None
        self._tools = host_tools.find(settings)

    def toolchain(self, image: str | None) -> str:
        return host_tools.identity(self._tools.path)

    def prepare(self, root: Path, image: str | None, checkpoint: Checkpoint) -> str:
        write_etc(root, UID, hosts="127.0.0.1 localhost sandbox\n::1 localhost\n")
        return self.toolchain(image)

    def start(self, job: Job, output: int) -> "_Namespace":
        bwrap, mounts = _bwrap(), self._mounts(job)
        if self.owner is None:
            arguments = self._confined(job, mounts)
        else:
            # Started by root, the sandbox's user would be root in all but name. Yet no other user
            # can reach the slot, or toolchains in root's home. So an outer bubblewrap only moves
            # those within reach, and the real one starts there without privileges.
            arguments = ["--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc"]
            arguments += ["--tmpfs", STAGE, "--ro-bind", bwrap, f"{STAGE}/bwrap"]
            # The inner one may mount a /proc only where there is one with nothing laid over it.
            arguments += ["--bind", "/proc", f"{STAGE}/proc"]
            for number, (option, source, place) in enumerate(mounts):
                arguments += [option, str(source), f"{STAGE}/{number}"]
                mounts[number] = option, Path(STAGE, str(number)), place
            arguments += ["--die-with-parent", "--cap-drop", "ALL"]
            arguments += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "setpriv"]
            arguments += [f"--reuid={self.owner}", f"--regid={self.owner}", "--clear-groups"]
            arguments += ["--inh-caps=-all", f"{STAGE}/bwrap", *self._confined(job, mounts)]
        if not job.loopback:
            return _Namespace([bwrap], ["--unshare-net", *arguments], output, self._settings)
        as_holder = ["--user", "--preserve-credentials"] if self.owner is None else []
        joining = ["nsenter", "--target", job.loopback, "--net", *as_holder, bwrap]
        return _Namespace(joining, arguments, output, self._settings)

    @contextmanager
    def loopback(
        self, root: Path, services: Sequence[Service], seconds: float, checkpoint: Checkpoint
    ) -> Iterator[str]:
        """An idle process holds it. No sandbox can see that process, or change the network."""
        apart = ["--unshare-net", *["--unshare-user"] * (self.owner is None)]
        with subprocess.Popen(
            [_bwrap(), *apart, "--dev-bind", "/", "/", "sh", "-c", "echo $$; exec cat"],
            env=LAUNCHER_ENVIRONMENT,
            cwd="/",
            stdin=subprocess.PIPE,  # it ends when this is closed, as it is if the worker dies
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as holder:
            said = holder.stdout.readline().strip() if holder.stdout else ""
            if not said.isdecimal():
                raise unavailable(f"The services' network could not be made: {said[:300]}.")
            yield said

    def reap(self) -> None:
        """These sandboxes die with their worker."""

    def _mounts(self, job: Job) -> list[Mount]:
        mounts: list[Mount] = [
            ("--bind", job.root / TREE, Places.tree),
            ("--bind", job.root / HOME, Places.home),
            ("--bind", job.root / TMP, Places.tmp),
            ("--ro-bind", job.root / INBOX, Places.inbox),
        ]
        for name in ("passwd", "group", "hosts", *["resolv.conf"] * job.network):
            mounts.append(("--ro-bind", job.root.parent / name, f"/etc/{name}"))
        for place in self._tools.visible:
            _clear_the_way(place, [mount for mount in mounts if mount[0] == "--bind"])
        mounts += [("--ro-bind-try", place, str(place)) for place in self._tools.visible]
        for file in self._tools.credentials(self._settings.sandbox_paths):
            mounts.append(("--ro-bind", _blank_for(file, job.root.parent), str(file)))
        return mounts

    def _confined(self, job: Job, mounts: list[Mount]) -> list[str]:
        arguments = list(ISOLATION)
        for folder in host_tools.SYSTEM:
            if folder.is_symlink():
                arguments += ["--symlink", str(folder.readlink()), str(folder)]
            else:
                arguments += ["--ro-bind-try", str(folder), str(folder)]
        for pattern in ETC:
            for file in Path("/etc").glob(pattern):
                arguments += ["--ro-bind-try", str(file), str(file)]
        for option, source, place in mounts:
            arguments += [option, str(source), place]
        for secret in self._tools.hidden:
            cover = ["--tmpfs", str(secret), "--remount-ro"]
            arguments += [*(cover if secret.is_dir() else ["--ro-bind", os.devnull]), str(secret)]
        arguments += ["--proc", "/proc", "--dev", "/dev"]
        arguments += ["--size", str(64 * MEGABYTE), "--tmpfs", "/dev/shm"]
        if job.service:
            arguments += ["--size", str(MEGABYTE), "--tmpfs", SOCKETS]
        for place in ("/proc", "/dev", "/"):
            arguments += ["--remount-ro", place]
        for name, value in {"PATH": self._tools.path, **self._tools.variables}.items():
            arguments += ["--setenv", name, value]
        return [*arguments, *processes.prlimit(self._settings), "sh", f"{Places.inbox}/{SCRIPT}"]


def _bwrap() -> str:
    if found := shutil.which("bwrap"):
        return found
    raise unavailable("bubblewrap is not installed. Install version 0.8 or newer.")


def _blank_for(file: Path, folder: Path) -> Path:
    """Unlike /dev/null, it can be read."""
    suffix = file.suffix if file.suffix in BLANKS else ""
    if file.is_dir():
        (blank := folder / "blank-folder").mkdir(exist_ok=True)
    else:
        (blank := folder / f"blank{suffix}").write_text(BLANKS[suffix])
    blank.chmod(0o755)
    return blank


def _clear_the_way(place: Path, writable: list[Mount]) -> None:
    """bubblewrap makes mount points while the host is in reach, and follows links as it does.

    So for a toolchain under /tmp, say, no earlier command may have left a link on the way.
    """
    for _, source, inside in writable:
        if place.is_relative_to(inside):
            for part in place.relative_to(inside).parts:
                source /= part
                if source.is_symlink():
                    source.unlink()


class _Namespace:
    """A running sandbox, held by its first process, whose death is the death of all the rest."""

    def __init__(
        self, bwrap: list[str], arguments: list[str], output: int, settings: BuildSettings
    ) -> None:
        self._settings = settings
        self._pid = self._init = None
        reader, writer = os.pipe()
        with os.fdopen(reader, "rb") as info:
            try:
                self._bwrap = subprocess.Popen(
                    [*bwrap, "--info-fd", str(writer), *arguments],
                    env=LAUNCHER_ENVIRONMENT,
                    cwd="/",
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    pass_fds=[writer],
                    start_new_session=True,
                    umask=0o022,
                )
            finally:
                os.close(writer)
            with suppress(ValueError, ProcessLookupError):  # it failed to start, or is done
                self._pid = json.load(info)["child-pid"]
                self._init = os.pidfd_open(self._pid)

    def status(self) -> int | None:
        status = self._bwrap.poll()
        if status is not None and status < 0:  # nothing inside can signal bubblewrap itself
            raise unavailable("The sandbox was killed from outside. Retry.")
        return status

    def excess(self) -> Limit | None:
        if self._pid is None or self._bwrap.poll() is not None:
            return None
        return processes.excess(processes.descendants(self._pid), self._settings)

    def enter(self, handover: Path, places: str) -> None:
        program = [sys.executable, "-I", "-S", "-c", LISTEN, handover.name, places, str(self._pid)]
        done = subprocess.run(program, cwd=handover.parent, capture_output=True, text=True)
        if done.returncode:
            said = done.stderr.strip().rpartition("\n")[2][:200]
            raise NoNetwork(
                f"The worker could not listen in the sandbox ({said}). It needs a Python with "
                "ctypes and the right to call setns. Or install Docker or podman, and set "
                "MIKADO_SANDBOX=container."
            )

    def stop(self) -> None:
        if self._init is not None:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(self._init, signal.SIGKILL)
            ended = select.poll()
            ended.register(self._init, select.POLLIN)
            ended.poll()
            os.close(self._init)
        self._bwrap.kill()
        self._bwrap.wait()
