"""One bare mirror per repository, and the fetches and leased pushes that reach GitHub."""

import base64
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from mikado.history import Sha
from worker.faults import TryLater, Unauthorised, redact
from worker.git import refs
from worker.git.fetched import Fetched, as_fetched, shared_states, wanted_refs
from worker.git.pushes import PushRefused, Update, push_failure
from worker.git.tips import tips
from worker.git.trees import git_in
from worker.github.client import Installation
from worker.hints import Location

FETCH_SECONDS = 900
PUSH_SECONDS = 120
_FETCH = ("fetch", "--quiet", "--no-tags", "--recurse-submodules=no")
_TRIES = 3  # when GitHub's own check of the workflows times out

_UNAUTHORISED = re.compile(
    r"Authentication failed|could not read Username|Invalid username|Repository not found"
    r"|repository '.*' not found|returned error: 40[13]"
)
_NETWORK = re.compile(r"unable to access|RPC failed|hung up|early EOF|disconnect|Timeout: ")
_DAMAGED = re.compile(
    r"corrupt|is empty|bad (?:tree )?object|not a git repository|did not send all necess"
    r"|unable to read (?:sha1|tree|[0-9a-f]{40})|SHA .*(?:missing|could not be resolved)"
)


class _NoSuchRef(TryLater):
    pass


def mirror_path(data_dir: Path, repository: int) -> Path:
    return data_dir / "mirrors" / f"{repository}.git"


def shows_damage(failure: str) -> bool:
    return bool(_DAMAGED.search(failure)) and not _NETWORK.search(failure)


class Mirror:
    def __init__(self, git_dir: Path, installation: Installation) -> None:
        self.git_dir, self._installation = git_dir, installation
        self._created = git_dir / "created"  # git's own files appear before it is done
        # A file for each commit that is here with all its history. A killed fetch leaves others.
        self._whole = git_dir / "whole"

    def create(self) -> None:
        if not self._created.exists():
            self.git_dir.mkdir(parents=True, exist_ok=True)
            with FileLock(self.git_dir / "creating.flock"):
                if not self._created.exists():
                    git_in(self.git_dir).init("--bare", "--quiet", "--template=")
                    self._created.touch()

    def _talk(self, url: str, command: Sequence[str], seconds: int) -> tuple[int, str, str]:
        """Run git against GitHub. The token is in no argument, URL or file."""

        def run(token: str) -> tuple[int, str, str]:
            basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
            config = {
                f"http.{url}.extraHeader": f"Authorization: Basic {basic}",
                "maintenance.auto": "false",
                "core.fsync": "none",  # a damaged mirror is fetched anew
                "protocol.allow": "never",
                "protocol.http.allow": "always",
                "protocol.https.allow": "always",
                "protocol.file.allow": "always",
                "http.lowSpeedLimit": "100",
                "http.lowSpeedTime": "60",
            }
            env = {"GIT_CONFIG_COUNT": str(len(config))}
            for at, (key, value) in enumerate(config.items()):
                env |= {f"GIT_CONFIG_KEY_{at}": key, f"GIT_CONFIG_VALUE_{at}": value}
            status, output, errors = git_in(self.git_dir).execute(
                ["git", *command],
                env=env,
                with_extended_output=True,
                with_exceptions=False,
                kill_after_timeout=seconds,
            )
            errors = redact(errors.replace(token, "[redacted]").replace(basic, "[redacted]"))
            if status and _UNAUTHORISED.search(errors):
                raise Unauthorised(f"git {command[0]}: {errors}")
            return status, redact(output.replace(token, "[redacted]")), errors

        self.create()
        return self._installation.with_token(run)

    def _fetch(self, url: str, space: str, wanted: Mapping[str, str]) -> dict[str, Sha]:
        """Fetch refs under names of their own, so that no two threads contend for one."""
        self.create()
        prefix = f"refs/fetched/{space}/"
        refspecs = [f"+{source}:{prefix}{name}" for name, source in wanted.items()]
        fetch = [*_FETCH, "--prune", "--no-write-fetch-head", "--", url, *refspecs]
        with FileLock(self.git_dir / f"fetching-{space}.flock"):
            for stale in (self.git_dir / prefix).rglob("*.lock"):  # left by a killed git
                stale.unlink()
            status, _, errors = self._talk(url, fetch, FETCH_SECONDS)
            if "couldn't find remote ref" in errors:
                raise _NoSuchRef(errors)
            if status and shows_damage(errors):
                self.discard()
            if status:
                is_local = "No space left" in errors or not _NETWORK.search(errors)
                raise (OSError if is_local else TryLater)(f"git fetch: {errors}")
            listed = git_in(self.git_dir).for_each_ref("--format=%(refname) %(objectname)", prefix)
        found = (line.removeprefix(prefix).split(" ") for line in listed.splitlines())
        return {name: sha for name, sha in found if name in wanted or "/" in name}

    def fetch(self, location: Location) -> Fetched:
        """The branch itself, not the API's idea of it, which lags."""
        wanted = wanted_refs(location)
        try:
            found = self._fetch(location.url, str(location.number), wanted)
        except _NoSuchRef as missing:
            if f"ref {wanted['base']}" in str(missing):  # a closed pull request's may be gone
                wanted["base"] = wanted["default"]
            wanted.pop("head", None)
            found = self._fetch(location.url, str(location.number), wanted)
        self._note_whole(found.values())
        return as_fetched(location.number, found)

    def refresh(self, location: Location) -> Fetched:
        """The same as `fetch`, and quicker if every ref is at a commit that is here already."""
        wanted = wanted_refs(location)
        globs = {name[:-1]: wanted.pop(name)[:-1] for name in list(wanted) if name.endswith("*")}
        prefixes = {*wanted.values(), *globs.values()}
        listed = self._installation.with_token(lambda token: tips(location.url, token, prefixes))
        for name, start in globs.items():
            wanted |= {name + ref[len(start) :]: ref for ref in listed if ref.startswith(start)}
        if all(ref in listed and (self._whole / listed[ref]).exists() for ref in wanted.values()):
            return as_fetched(location.number, {name: listed[ref] for name, ref in wanted.items()})
        return self.fetch(location)

    def _note_whole(self, commits: Iterable[Sha]) -> None:
        with suppress(OSError):  # without a note, the commit is merely fetched again
            self._whole.mkdir(exist_ok=True)
            for commit in commits:
                (self._whole / commit).touch()

    def fetch_ref(self, url: str, ref: str) -> Sha | None:
        try:
            return self._fetch(url, "other", {"head": ref})["head"]
        except _NoSuchRef:
            return None

    def fetch_alone(self, url: str, commit: Sha) -> bool:
        """One commit without its history. False if the repository lacks it."""
        self.create()
        with FileLock(self.git_dir / "fetching.flock"):
            if not (self._whole / commit).exists():
                (self.git_dir / "shallow.lock").unlink(missing_ok=True)  # left by a killed git
                fetch = [*_FETCH, "--depth=1", "--", url, commit]
                status, _, errors = self._talk(url, fetch, FETCH_SECONDS)
                if status and re.search("not our ref|unadvertised object|remote ref", errors):
                    return False
                if status:
                    raise TryLater(f"git fetch: {errors}")
                self._note_whole([commit])
        return True

    def tags(self, url: str) -> dict[str, Sha]:
        """The commit of each."""
        output = self._list(url, "--tags", "--", url)
        listed = re.findall(r"^(\w+)\trefs/tags/(.+?)(?:\^\{\})?$", output, re.MULTILINE)
        return {name: sha for sha, name in listed}

    def fetch_states(self, url: str) -> dict[int, Sha]:
        found = self._fetch(url, "states", {"*/state": refs.ALL_STATES})
        numbers = {name: name.removesuffix("/state") for name in found}
        return {int(number): found[name] for name, number in numbers.items() if number.isdecimal()}

    def fetch_shared(self, url: str) -> dict[str, Sha]:
        return shared_states(self._fetch(url, "shared", {"shared/*": refs.shared("*")}))

    def fetch_saved(self, url: str, threads: Iterable[int]) -> dict[str, Sha]:
        """Those threads' saved attempts, by their refs."""
        wanted = {f"{n}/saved/*": f"{refs.namespace(n)}/saved/*" for n in threads}
        found = self._fetch(url, "saved", wanted)
        asked = tuple(name[:-1] for name in wanted)
        return {f"refs/mikado/{name}": sha for name, sha in found.items() if name.startswith(asked)}

    def fetch_branches(self, url: str, number: int, starts: Iterable[str]) -> dict[str, Sha]:
        """The branches whose names begin so. As patterns, those that are gone are no error."""
        starts = sorted(set(starts))
        starts = [one for one in starts if not any(one.startswith(s) for s in starts if s != one)]
        wanted = {f"heads/{start}*": f"refs/heads/{start}*" for start in starts}
        found = self._fetch(url, f"branches-{number}", wanted) if starts else {}
        return {name[6:]: sha for name, sha in found.items() if name[6:].startswith(tuple(starts))}

    def list_refs(self, url: str, pattern: str) -> list[str]:
        return [
            line.partition("\t")[2] for line in self._list(url, "--", url, pattern).splitlines()
        ]

    def _list(self, url: str, *arguments: str) -> str:
        status, output, errors = self._talk(url, ["ls-remote", *arguments], PUSH_SECONDS)
        if status:
            raise TryLater(f"git ls-remote: {errors}")
        return output

    def push(self, url: str, updates: Sequence[Update]) -> None:
        """All of the updates or none. A `+` in a refspec would override its lease."""
        leases = [f"--force-with-lease={update.ref}:{update.lease or ''}" for update in updates]
        refspecs = [f"{update.new}:{update.ref}" for update in updates]
        command = ["push", "--porcelain", "--atomic", *leases, "--", url, *refspecs]
        installation = self._installation
        for tries_left in reversed(range(_TRIES)):
            status, output, errors = self._talk(url, command, PUSH_SECONDS)
            if not status:
                return self._note_whole(update.new for update in updates if update.new)
            failure = push_failure(output, errors)
            cause = failure.cause if isinstance(failure, PushRefused) else None
            may_pass = cause in ("workflow", "workflow_timeout") and (
                installation.app.has_gained_permissions(installation.id, installation.repository)
                or cause == "workflow_timeout"
            )
            if not (may_pass and tries_left):
                break
        raise failure

    def delete(self, url: str, found: Mapping[str, Sha]) -> None:
        updates = [Update(ref, "", sha) for ref, sha in sorted(found.items())]
        try:
            self.push(url, updates)
        except PushRefused as refused:
            if len(updates) == 1 or not refused.may_be_for_its_size:
                raise
            for update in updates:
                self.push(url, [update])

    def discard(self) -> None:
        shutil.rmtree(self.git_dir, ignore_errors=True)

    def collect_garbage(self) -> None:
        shutil.rmtree(self._whole, ignore_errors=True)
        if self._created.exists():
            git_in(self.git_dir)(c="gc.autoDetach=false").gc("--auto", "--quiet")
