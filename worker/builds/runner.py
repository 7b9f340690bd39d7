"""Running commands in one slot."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from mikado.model.verdict import Service, Variables
from worker.builds.disk import remove
from worker.builds.errors import Checkpoint
from worker.builds.masking import Mask, secrets
from worker.builds.network.gateway import Gateway
from worker.builds.network.hosts import Host
from worker.builds.network.keys import Key
from worker.builds.network.outbound import Outbound
from worker.builds.sandbox import SCRIPT, Job, Limit, Running, Sandbox
from worker.builds.script import STDIN, certificates, script
from worker.builds.settings import PROXY_VARIABLE, BuildSettings, without_proxies
from worker.builds.shell import strict
from worker.builds.slot import INBOX
from worker.builds.supervision import supervise


@dataclass(frozen=True)
class Access:
    """What a command is given, beyond the slot and the fixed environment."""

    network: bool = False
    stdin: bytes = b""
    variables: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    hosts: Sequence[Host] = ()  # private ones, beyond those that the settings and variables name
    keys: Sequence[Key] = ()
    verbatim: bool = False  # its output is data, which masking would damage
    last_words: re.Pattern[bytes] | None = None  # see `Job`


@dataclass(frozen=True)
class Ending:
    status: int | None  # None if it was killed at a limit
    limit: Limit | None
    unsteady: bool = False  # a host that it asked for did not answer
    network_fault: str = ""  # why it had no network


@dataclass(frozen=True)
class Step:
    """How setup or the build went. Its output is in the runner's log."""

    failed: tuple[str, ...]
    limit: Limit | None
    began_ns: int  # by the clock that stamps files
    unsteady: bool = False
    status: int | None = None  # of the last command
    seconds: float = 0


def heading(command: str) -> str:
    """The line of a log that tells one command's output from the last one's."""
    return f"$ {' '.join(command.split())[:200]}\n"


@dataclass(frozen=True)
class Runner:
    settings: BuildSettings
    sandbox: Sandbox
    root: Path
    checkpoint: Checkpoint
    env: Variables = ()  # the repository's. Unlike the operator's, a URL here opens no host
    loopback: str = ""  # the services', while they run

    @property
    def log(self) -> Path:
        return self.root / "log"

    def mask(self) -> Mask:
        """For all that comes out of the slot: setup may have left its variables in any file."""
        return Mask(secrets(self.settings.setup_environment))

    def step(self, commands: Sequence[str], seconds: float, access: Access) -> Step:
        """Run commands up to the first that fails, within one time limit and into one log."""
        began = time.monotonic()
        deadline = began + seconds
        failed = []
        limit, unsteady, status = None, False, None
        with self.log.open("wb") as log:
            began_ns = self.log.stat().st_ctime_ns
            for command in commands:
                if len(commands) > 1:
                    log.write(b"\n" * bool(log.tell()) + heading(command).encode(errors="replace"))
                ending = self.run(strict(command), deadline - time.monotonic(), access, log)
                limit, unsteady = ending.limit, unsteady or ending.unsteady
                if (status := ending.status) != 0 or limit:
                    failed.append(command)
                    break
        return Step(tuple(failed), limit, began_ns, unsteady, status, time.monotonic() - began)

    def run(
        self, command: str | Sequence[str], seconds: float, access: Access, log: BinaryIO
    ) -> Ending:
        with ExitStack() as cleanup:
            cleanup.callback(remove, [self.root / INBOX])  # it may hold a registry's password
            if gateway := self._gateway(access):
                cleanup.callback(gateway.close)
            self._fill_inbox(command, access, gateway)
            job = Job(
                self.root, access.network, seconds, gateway, self.loopback, None, access.last_words
            )
            mask = Mask(()) if access.verbatim else self.mask()
            status, limit = supervise(self.sandbox, job, log, mask, self.settings, self.checkpoint)
        if gateway is None:
            return Ending(status, limit)
        for remark in gateway.remarks() if status != 0 else ():
            log.write(mask.data(f"\nmikado: {remark}\n".encode()))
        return Ending(status, limit, gateway.was_unsteady, gateway.fault)

    @contextmanager
    def starting(
        self, service: Service, command: Sequence[str], seconds: float, output: int
    ) -> Iterator[Running]:
        """Start a service, which the caller must stop. It has the inbox until this block ends."""
        try:
            self._fill_inbox(command, Access(variables=dict(service.env)), None)
            job = Job(self.root, False, seconds, None, self.loopback, service)
            yield self.sandbox.start(job, output)
        finally:
            remove([self.root / INBOX])

    def _gateway(self, access: Access) -> Gateway | None:
        guards_keys = access.keys and self.sandbox.name != "none"
        if not access.network or (self.sandbox.shares_network and not guards_keys):
            return None
        hosts = [*self.settings.hosts(access.variables), *access.hosts]
        proxies = self.settings.proxies(access.variables)
        return Gateway(Outbound(hosts, proxies, self.sandbox.host_networks()), access.keys)

    def _fill_inbox(
        self, command: str | Sequence[str], access: Access, gateway: Gateway | None
    ) -> None:
        places = self.sandbox.places(self.root)
        authority = gateway.authority if gateway else b""
        trust, files = certificates(places, authority) if access.network else ({}, {})
        variables = dict(access.variables)
        if gateway:
            variables = without_proxies(variables)
            # One that is left, such as a SOCKS proxy, is for the command's tools to speak to.
            if not any(PROXY_VARIABLE.fullmatch(name) for name in variables):
                variables |= gateway.variables()
        variables |= {key.variable: key.stand_in if gateway else key.value for key in access.keys}
        files |= access.files
        files[STDIN] = access.stdin
        variables = dict(self.env) | variables | trust
        files[SCRIPT] = script(
            command, places, variables, network=access.network, wait=bool(gateway)
        )
        inbox = self.root / INBOX
        for name, content in files.items():
            if name.startswith("/") or ".." in name.split("/"):
                raise ValueError(f"{name!r} is not a path inside the inbox")
            (inbox / name).parent.mkdir(parents=True, exist_ok=True)
            (inbox / name).write_bytes(content)
        for path in (inbox, *inbox.rglob("*")):
            path.chmod(0o755)  # the sandbox's user may not be the worker's
