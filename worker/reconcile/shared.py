"""A repository's shared states during one reconciliation. They come with every fetch."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from mikado.history import Sha
from mikado.model.shared import SharedState
from worker.git import refs
from worker.git.pushes import Update
from worker.services import Access, Services
from worker.storage import shared_states
from worker.storage.signatures import Signer


def distrusted(shared: SharedState) -> SharedState:
    """Without anything that chooses what runs, or what counts as green."""
    harmless = replace(shared.refactoring, proof="", config=None, use=None, ci=None, source="")
    pulls = tuple(replace(pull, proof=None) for pull in shared.pulls)
    return replace(shared, refactoring=harmless, pulls=pulls, is_unsigned=True)


class SharedStates:
    def __init__(
        self, services: Services, access: Access, commits: Mapping[str, Sha], *, is_strict: bool
    ) -> None:
        self._services, self._access, self.is_strict = services, access, is_strict
        self.commits = dict(commits)
        self.known: dict[str, SharedState] = {}
        for key, commit in commits.items():
            if shared := shared_states.read(access.objects, key, commit):
                is_unsigned = is_strict and shared.is_live and not self._is_signed(key)
                self.known[key] = distrusted(shared) if is_unsigned else shared
        self.at_first = dict(self.known)

    def _signer(self, key: str) -> Signer:
        return Signer(self._services.app.state_key, f"{self._access.client.repository.id}:{key}")

    def _editions(self, key: str) -> tuple[str | None, str | None]:
        """Its own, and the newest that the bot knows of."""
        signer, objects, commit = self._signer(key), self._access.objects, self.commits.get(key)
        there = objects.resolve(commit or "")
        own = signer.edition_of(objects.commit(there)) if there else None
        remembered = self._services.store.shared_edition(self._access.client.repository, key).get()
        return own, signer.newest([own, remembered])

    def _is_signed(self, key: str) -> bool:
        own, newest = self._editions(key)
        return own is not None and own == newest

    def update(self, shared: SharedState) -> Update:
        """Under a lease: of two threads that give out an id at once, one has to decide again."""
        signer, lease = self._signer(shared.key), self.commits.get(shared.key)
        sign = partial(signer.trailer, edition=signer.after(self._editions(shared.key)[1]))
        commit = shared_states.write(self._access.objects, shared, lease, sign)
        return Update(refs.shared(shared.key), commit, lease)

    def note_pushed(self, shared: SharedState, update: Update) -> None:
        self.known[shared.key], self.commits[shared.key] = shared, update.new
        if edition := self._editions(shared.key)[1]:
            repository = self._access.client.repository
            self._services.store.shared_edition(repository, shared.key).set(edition)
