"""The two checks. Each is posted with its conclusion, so neither can be left pending."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter

from mikado.ci.verifier import CiVerifier
from mikado.gates.branch.baseline import current_plan, holds
from mikado.gates.known_failures import Policy
from mikado.gates.transaction import Waiting
from mikado.history import Sha
from mikado.model.ci import Counted
from mikado.model.jobs import Build
from mikado.model.pending import AwaitingApproval, Judged, OnBranch, is_green
from mikado.model.state import State
from mikado.model.verdict import BuildResult, Plan, Verdict
from mikado.tracker import combining
from worker.faults import TryLater
from worker.github.client import Client, Json
from worker.hints import Target
from worker.reconcile import graph_check, schedule
from worker.reconcile.load import Loaded
from worker.services import Services
from worker.wording import check_runs

GRAPH = "mikado/graph"
BUILD = "mikado/build"
_SHARED = ":shared"  # ends the id of a run that fails for another pull request's sake
_LOCK_SECONDS = 10


def number_of(run: Json) -> int:
    """The pull request that a run of the bot's is for."""
    number = (run["external_id"] or "").partition(":")[0]
    return int(number) if number.isdecimal() else 0


@dataclass
class Checks:
    """The checks of one commit. A run is known by its `external_id`, so none is posted twice.

    GitHub shows a commit's newest run of each name on every pull request that has it as its head.
    So a run passes only if the check passes for all of those that are open.
    """

    services: Services
    client: Client
    target: Target  # number 0 for a merge group
    head: Sha
    details_url: str
    is_new: bool = False  # the bot has just made the commit, so it has no runs
    _runs: Sequence[Json] | None = None

    def __post_init__(self) -> None:
        self._number = self.target.number
        self._reported = self.services.store.checked(self.target.repository, self.head)

    def report(self, name: str, about: str, verdict: Callable[[], Json]) -> bool:
        """False if it fails for another pull request's sake, which may pass without a word."""
        store = self.services.store
        rerun = store.graph_rerun(self.target).get() if name == GRAPH else None
        digest = hashlib.sha256(f"{name} {about} {rerun}".encode()).hexdigest()[:12]
        external_id, entry = f"{self._number}:{digest}", f"{self._number}:{name}"
        if self._reported.get(entry) == external_id:
            return True
        run = {"name": name, "head_sha": self.head, "external_id": external_id, **verdict()}
        with store.checking(self.target.repository, self.head).held(_LOCK_SECONDS) as ours:
            if not ours:
                raise TryLater("another pull request's checks are being posted", 0.1)
            posted_id = self._post(run)
            self._reported.put(entry, posted_id)
        return posted_id == external_id

    def _post(self, run: Json) -> str:
        name, client = run["name"], self.client
        is_shared = bool(self._siblings())
        if self._runs is None or is_shared:
            self._runs = [] if self.is_new and not is_shared else client.check_runs(self.head)
        named = sorted((one for one in self._runs if one["name"] == name), key=itemgetter("id"))
        latest = {number_of(one): one for one in named}
        own = latest.pop(self._number, None)
        if _passes(run) and (failing := list(filter(self._fails, latest.values()))):
            run |= check_runs.shared_head(sorted(map(number_of, failing)))
            run["external_id"] += _SHARED
        is_shown = own and own["external_id"] == run["external_id"]
        if not (is_shown and _passes(named[-1]) == _passes(run)):
            client.report_check({**run, "status": "completed", "details_url": self.details_url})
            if not run["external_id"].endswith(_SHARED):
                self._wake(latest)
        return str(run["external_id"])

    def _fails(self, run: Json) -> bool:
        """Whether it fails for its own pull request, which is still open at this commit."""
        if _passes(run) or run["external_id"].endswith(_SHARED) or not number_of(run):
            return False
        pull = self.client.pull(number_of(run))
        return bool(pull["state"] == "open" and pull["head"]["sha"] == self.head)

    def _siblings(self) -> set[int]:
        return {int(entry.partition(":")[0]) for entry in self._reported.all()} - {self._number}

    def withdraw(self) -> None:
        """The pull request is closed, so its failures bind no other."""
        for name in (GRAPH, BUILD):
            self._reported.remove(f"{self._number}:{name}")
        self._wake()

    def _wake(self, numbers: Iterable[int] = ()) -> None:
        """Have the other pull requests with this head report again."""
        for number in {*numbers, *self._siblings()} - {0}:
            for name in (GRAPH, BUILD):
                self._reported.put(f"{number}:{name}", "")
            schedule.ask(self.services, Target(self.target.repository, number))


def _passes(run: Json) -> bool:
    return bool(run["conclusion"] == "success")


def _sandbox_verdict(state: State, loaded: Loaded) -> Verdict | None:
    """As the gates judge it, known failures included. None while a build is missing for that."""
    objects, fetched, plan = loaded.access.objects, loaded.fetched, loaded.rules.plan

    def built(commit: Sha) -> Verdict:
        build = Build(commit, state.branch.retried_by)
        if verdict := loaded.verifier.verdict(build):
            return verdict
        raise Waiting(build)

    upstream = fetched.base, fetched.default, *filter(objects.resolve, state.branch.inherited)
    with suppress(Waiting):
        policy = Policy(objects, upstream, state.branch, plan or Plan(()), loaded.verifier, built)
        return policy.verdict(loaded.head)
    return None


def _ci_verdict(state: State, loaded: Loaded, counted: Counted) -> Verdict | None:
    objects, old = loaded.access.objects, state.branch.baseline
    verifier = CiVerifier(loaded.ci, objects, counted, loaded.head, loaded.fetched.base)
    return verifier.verdict(
        Build(loaded.head, control=objects.resolve(old.commit) if old else None)
    )


def build_result(state: State, loaded: Loaded) -> BuildResult | None:
    """The verdict on the head's code, if there is one: the state outlives the cache."""
    counted = state.refactoring.ci
    verdict = _ci_verdict(state, loaded, counted) if counted else _sandbox_verdict(state, loaded)
    if verdict and verdict.result.outcome not in ("unavailable", "unjudged", "unseen"):
        return verdict.result
    code, baseline = loaded.access.objects.code(loaded.head), state.branch.baseline
    plan = current_plan(state.refactoring, loaded.rules.plan)
    if baseline and baseline.code == code and holds(baseline, plan):
        return BuildResult("green", known=baseline.known)
    if counted or not isinstance(gate := state.pending, Judged):
        return None
    if isinstance(gate.attempt, OnBranch) and gate.attempt.code == code:
        errors = gate.proposal.errors if isinstance(gate, AwaitingApproval) else ()
        return BuildResult("green" if is_green(gate) else "red", log="\n".join(errors))
    return None


def check_head(loaded: Loaded, *, is_locked: bool = False) -> bool:
    """Whether the checks will stand until the thread changes."""
    objects, head, state = loaded.access.objects, loaded.head, loaded.state
    page = f"{loaded.listing.web_url}/pull/{loaded.target.number}"
    is_new = head != loaded.fetched.head or loaded.is_untouched
    runs = Checks(loaded.services, loaded.access.client, loaded.target, head, page, is_new)
    if not loaded.thread.is_open:
        runs.withdraw()
        return True
    stands, result = True, state and build_result(state, loaded)
    if state and result:
        about = f"{result.green} {state.branch.retried_by}"
        stands = runs.report(BUILD, about, lambda: check_runs.build(result))

    base, shared = loaded.fetched.base, loaded.shared
    others = (p for p in (shared.open if shared else ()) if p.number != loaded.target.number)
    given = [node for pull in others for node in pull.found]

    def verdict() -> Json:
        found = graph_check.verdict(objects, head, base, state, given=given)
        return check_runs.while_locked(found) if is_locked else found

    about = loaded.listing.location.base_branch + " locked" * is_locked
    if shared and (ahead := combining.problems(objects, shared.refactoring.path, head, base)):
        about += ascii(ahead)  # they come and go as the base moves
    return runs.report(GRAPH, about, verdict) and stands
