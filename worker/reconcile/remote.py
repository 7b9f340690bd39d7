"""`mikado.model.shared.Remote`: what a decision may ask about other threads."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cache

from mikado.history import Sha
from mikado.model.shared import Pull, SharedState
from mikado.tracker import sharing
from worker.faults import unless_denied
from worker.hints import Location, Target
from worker.reconcile.shared import SharedStates, distrusted
from worker.services import Access, Services
from worker.storage import records
from worker.storage.records import Record
from worker.storage.signatures import Signer


class Remote:
    def __init__(
        self, services: Services, access: Access, location: Location, states: SharedStates
    ) -> None:
        self._services, self._access, self._location = services, access, location
        self._states, self._url = states, location.url
        self.head_of, self.is_open = cache(self._head_of), cache(self._is_open)
        self.begun, self._records = cache(self._begun), cache(self._read_records)
        self._fetched_saved: set[int] = set()

    def tips(self, branches: Collection[str]) -> Mapping[str, Sha]:
        return self._access.mirror.fetch_branches(self._url, self._location.number, branches)

    def _head_of(self, number: int) -> Sha | None:
        return self._access.mirror.fetch_ref(self._url, f"refs/pull/{number}/head")

    def _is_open(self, number: int) -> bool:
        with unless_denied(404, 410):  # deleted or transferred
            return bool(self._access.client.issue(number)["state"] == "open")
        return False

    def _read_records(self) -> list[tuple[int, Sha, Record]]:
        """Every thread's, the newest first."""
        found, states = [], self._access.mirror.fetch_states(self._url)
        for number, commit in sorted(states.items(), reverse=True):
            with suppress(records.Unreadable):
                found.append((number, commit, records.read(self._access.objects, commit)))
        return found

    def issue_that_opened(self, pull: int) -> int | None:
        return next((n for n, _, one in self._records() if one.refactoring.moved_to == pull), None)

    def _begun(self, path: str) -> SharedState | None:
        known, shared = list(self._states.known.values()), None
        for number, commit, record in self._records():
            own = record.refactoring
            is_under_way = own.phase in ("exploring", "executing") and own.path == path
            is_listed = number == self._location.number or any(s.pull(number) for s in known)
            if not is_under_way or is_listed or own.moved_to or own.is_home:
                continue
            if (origin := self._as_origin(number)) is None:
                continue
            if shared is None:
                shared = sharing.new(own, origin.base, known, origin)
            elif own.goal == shared.refactoring.goal:  # it went on from one to the next
                newer = sharing.with_attempts(shared, own, number)
                shared = sharing.with_attempts(newer, shared.refactoring, None)
            if self._states.is_strict and not self._is_signed(number, commit):
                shared = distrusted(shared)
        if shared:
            self.fetch_saved(shared)
        return shared

    def _as_origin(self, number: int) -> Pull | None:
        """Its own reconciliation will note that it has merged."""
        with unless_denied(404):
            pull = self._access.client.pull(number)
            branch, by = pull["head"]["ref"], (pull["user"] or {}).get("login", "")
            is_below = pull["state"] == "open" and branch == self._location.base_branch
            if pull["merged_at"] or is_below:
                return Pull("origin", branch, pull["base"]["ref"], number, by=by)
        return None

    def _is_signed(self, number: int, commit: Sha) -> bool:
        thread = Target(self._access.client.repository, number)
        signer = Signer(self._services.app.state_key, thread.key)
        return signer.edition_of(self._access.objects.commit(commit)) is not None

    def fetch_saved(self, shared: SharedState) -> None:
        """Attempts stay under the refs of the thread that saved them."""
        resolve, attempts = self._access.objects.resolve, shared.refactoring.saved.values()
        absent = (one for one in attempts if not (resolve(one.before) and resolve(one.after)))
        if threads := {one.thread for one in absent if one.thread} - self._fetched_saved:
            self._access.mirror.fetch_saved(self._url, threads)
            self._fetched_saved |= threads
