"""The two checks. Each is posted with its conclusion, so neither can be left pending."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any

from mikado.builds import BuildResult
from mikado.commit_messages import is_graph_commit
from mikado.config import CONFIG_PATH, ConfigError, misplaced_config, parse_config
from mikado.gates.baseline import holds
from mikado.gates.snapshot import Build
from mikado.gates.turn import parse_graph
from mikado.graph import SUFFIX, Graph, Problem
from mikado.history import Sha
from mikado.state import Refactoring
from worker.faults import TryLater
from worker.git.audit import audit
from worker.git.facts import facts
from worker.git.objects import Objects
from worker.github.client import Json
from worker.hints import MergeGroup, Target
from worker.reconcile import schedule
from worker.reconcile.load import Visit
from worker.services import Access, Services
from worker.storage.store import DAY, Lease, Store
from worker.wording import check_runs

GRAPH = "mikado/graph"
BUILD = "mikado/build"
MAX_GRAPHS = 50  # changed in one pull request
_SHARED = ":shared"  # ends the id of a run that fails for another pull request's sake
_LOCK_SECONDS = 10


def ask_again(store: Store, repository: int, number: int, name: str, delivery: str) -> None:
    store.put(f"reruns:{repository}:{number}", name, delivery, DAY)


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
    access: Access
    number: int  # 0 for a merge group
    head: Sha
    details_url: str
    is_new: bool = False  # the bot has just made the commit, so it has no runs
    _runs: Sequence[Json] | None = None

    @property
    def _reported(self) -> str:
        return f"checked:{self.access.client.repository.id}:{self.head}"

    def report(self, name: str, about: str, verdict: Callable[[], Json]) -> bool:
        """False if it fails for another pull request's sake, which may pass without a word."""
        store, repository = self.services.store, self.access.client.repository.id
        rerun = store.table(f"reruns:{repository}:{self.number}").get(name)
        digest = hashlib.sha256(f"{name} {about} {rerun}".encode()).hexdigest()[:12]
        external_id, entry = f"{self.number}:{digest}", f"{self.number}:{name}"
        if store.entry(self._reported, entry) == external_id:
            return True
        run = {"name": name, "head_sha": self.head, "external_id": external_id, **verdict()}
        lock = Lease(store, f"checking:{repository}:{self.head}", _LOCK_SECONDS)
        with lock.held() as ours:
            if not ours:
                raise TryLater("another pull request's checks are being posted", 0.1)
            posted_id = self._post(run)
            store.put(self._reported, entry, posted_id, 7 * DAY)
        return posted_id == external_id

    def _post(self, run: Json) -> str:
        name, client = run["name"], self.access.client
        is_shared = bool(self._siblings())
        if self._runs is None or is_shared:
            self._runs = [] if self.is_new and not is_shared else client.check_runs(self.head)
        named = sorted((one for one in self._runs if one["name"] == name), key=itemgetter("id"))
        latest = {number_of(one): one for one in named}
        own = latest.pop(self.number, None)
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
        pull = self.access.client.pull(number_of(run))
        return bool(pull["state"] == "open" and pull["head"]["sha"] == self.head)

    def _siblings(self) -> set[int]:
        entries = self.services.store.table(self._reported)
        return {int(entry.partition(":")[0]) for entry in entries} - {self.number}

    def withdraw(self) -> None:
        """The pull request is closed, so its failures bind no other."""
        for name in (GRAPH, BUILD):
            self.services.store.remove(self._reported, f"{self.number}:{name}")
        self._wake()

    def _wake(self, numbers: Iterable[int] = ()) -> None:
        """Have the other pull requests with this head report again."""
        for number in {*numbers, *self._siblings()} - {0}:
            for name in (GRAPH, BUILD):
                self.services.store.put(self._reported, f"{number}:{name}", "", 7 * DAY)
            schedule.ask(self.services, Target(self.access.client.repository, number))


def _passes(run: Json) -> bool:
    return bool(run["conclusion"] == "success")


def graph_verdict(
    objects: Objects, head: Sha, base: Sha, state: Refactoring | None, *, history: bool = True
) -> dict[str, Any]:
    merge_base = objects.merge_base(head, base)
    changed = objects.changed(merge_base, head) if merge_base else objects.graph_paths(head)
    present = set(objects.graph_paths(head)) if any(p.endswith(SUFFIX) for p in changed) else set()
    paths = [path for path in changed if path in present]
    problems: dict[str, list[Problem]] = {}
    for path in paths[:MAX_GRAPHS]:
        source = objects.read(head, path)
        if source is None:
            problems[path] = [Problem(1, "error", "A graph must be a regular file, not a link.")]
            continue
        graph = parse_graph(source)
        problems[path] = list(graph.problems)
        if history:
            problems[path] += _audit(objects, head, base, path, graph, state)
    for path in paths[MAX_GRAPHS:][:1]:
        too_many = f"Over {MAX_GRAPHS} graphs change here. Split the pull request."
        problems[path] = [Problem(1, "error", too_many)]
    source = objects.read(head, CONFIG_PATH)
    if CONFIG_PATH in changed:
        problems[CONFIG_PATH] = _config_problems(source)
    for path in changed if source is None else ():
        if (fault := misplaced_config([path])) and path in objects.files(head):
            problems[path] = [Problem(1, "error", fault)]
    return check_runs.graph(problems)


def _audit(
    objects: Objects, head: Sha, base: Sha, path: str, graph: Graph, state: Refactoring | None
) -> list[Problem]:
    known = state.graph_commits if state else ()
    ask = partial(audit, objects.git_dir, head=head, base=base, path=path, graph=graph, known=known)
    if state is None:
        return ask(warn_lone_ticks=True)
    # Most pushes change neither the graph nor the commits that it may cite.
    citable = (commit.sha for commit in objects.between(head, base) if is_graph_commit(commit))
    about = hashlib.sha256(" ".join((graph.text, *citable, *known)).encode()).hexdigest()
    is_sound = facts.get(("audit", base, path, about), lambda: not ask(warn_lone_ticks=False))
    return [] if is_sound else ask(warn_lone_ticks=False)


def _config_problems(source: bytes | None) -> list[Problem]:
    try:
        parse_config(source)
    except ConfigError as error:
        return [Problem(error.line or 1, "error", str(error))]
    return []


def build_result(state: Refactoring, visit: Visit) -> BuildResult | None:
    """The verdict on the head's code, if there is one: the state outlives the cache."""
    result = visit.results.build(Build(visit.head, state.retried_by))
    if result and result.outcome != "unavailable":
        return result
    code, baseline, attempt = visit.access.objects.code(visit.head), state.baseline, state.attempt
    if baseline and baseline.code == code and holds(baseline, visit.rules.plan):
        return BuildResult("green")
    if attempt and attempt.code == code and attempt.verdict != "unbuilt":
        return BuildResult("green" if attempt.green else "red", log="\n".join(attempt.errors))
    return None


def check_head(visit: Visit, *, is_locked: bool = False) -> bool:
    """Whether the checks will stand until the thread changes."""
    objects, head, state = visit.access.objects, visit.head, visit.state
    number = visit.target.number
    page = f"{visit.subject.web_url}/pull/{number}"
    runs = Checks(visit.services, visit.access, number, head, page, head != visit.fetched.head)
    if not visit.thread.is_open:
        runs.withdraw()
        return True
    stands, result = True, state and build_result(state, visit)
    if state and result:
        about = f"{result.green} {state.retried_by}"
        stands = runs.report(BUILD, about, lambda: check_runs.build(result))

    def verdict() -> Json:
        found = graph_verdict(objects, head, visit.fetched.base, state)
        return check_runs.while_locked(found) if is_locked else found

    about = visit.subject.location.base_branch + " locked" * is_locked
    return runs.report(GRAPH, about, verdict) and stands


def check_group(services: Services, group: MergeGroup) -> bool:
    """False if the group is not there: the queue has dropped it, or git does not show it yet."""
    if group.rerun:
        ask_again(services.store, group.repository.id, 0, GRAPH, group.rerun)
    with services.access(group.repository) as access:
        access.mirror.fetch_ref(group.clone_url, group.ref)
        objects = access.objects
        if objects.resolve(group.head) is None:
            return False
        base = objects.resolve(group.base) or objects.commit(group.head).parents[0]
        # A merge queue may squash, so a group's graphs are checked without their history.
        page = f"{group.clone_url.removesuffix('.git')}/commit/{group.head}"
        Checks(services, access, 0, group.head, page).report(
            GRAPH, "", lambda: graph_verdict(objects, group.head, base, None, history=False)
        )
    return True
