"""The two checks. Each is posted with its conclusion, so neither can be left pending."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from mikado.builds import BuildResult
from mikado.commit_messages import is_graph_commit
from mikado.config import CONFIG_PATH, ConfigError, parse_config
from mikado.gates.baseline import holds
from mikado.gates.snapshot import Build
from mikado.gates.turn import parse_graph
from mikado.graph import SUFFIX, Graph, Problem
from mikado.history import Sha
from mikado.state import Refactoring
from worker.git.audit import audit
from worker.git.facts import facts
from worker.git.objects import Objects
from worker.github.client import Json
from worker.hints import MergeGroup
from worker.looks.visit import Visit
from worker.services import Access, Services
from worker.store import DAY, Store
from worker.wording import check_runs

GRAPH = "mikado/graph"
BUILD = "mikado/build"
MAX_GRAPHS = 50  # changed in one pull request


def ask_again(store: Store, repository: int, number: int, name: str, delivery: str) -> None:
    store.put(f"reruns:{repository}:{number}", name, delivery, DAY)


def number_of(run: Json) -> int:
    """The pull request that a run of the bot's is for."""
    number = (run["external_id"] or "").partition(":")[0]
    return int(number) if number.isdecimal() else 0


@dataclass
class Checks:
    """The checks of one commit. A run is known by its `external_id`, so none is posted twice."""

    store: Store
    access: Access
    number: int  # 0 for a merge group
    head: Sha
    is_new: bool = False  # the bot has just made the commit, so it has no runs

    def report(self, name: str, about: str, verdict: Callable[[], dict[str, Any]]) -> None:
        repository = self.access.client.repository.id
        rerun = self.store.table(f"reruns:{repository}:{self.number}").get(name)
        digest = hashlib.sha256(f"{name} {about} {rerun}".encode()).hexdigest()[:12]
        external_id = f"{self.number}:{digest}"
        key = f"checked:{repository}:{self.head}:{self.number}:{name}"
        if self.store.get(key) == external_id:
            return
        if self._newest.get(name) != external_id:
            run = {"name": name, "head_sha": self.head, "external_id": external_id}
            self.access.client.report_check({**run, "status": "completed", **verdict()})
        self.store.set(key, external_id, 7 * DAY)

    @cached_property
    def _newest(self) -> dict[str, str]:
        """GitHub shows the newest run of each name, so an older one that fits is not enough."""
        runs = [] if self.is_new else self.access.client.check_runs(self.head)
        own = (run for run in runs if (run["external_id"] or "").startswith(f"{self.number}:"))
        return {run["name"]: run["external_id"] for run in sorted(own, key=lambda run: run["id"])}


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
    if CONFIG_PATH in changed:
        problems[CONFIG_PATH] = _config_problems(objects.read(head, CONFIG_PATH))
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


def check_head(visit: Visit) -> None:
    objects, head, state = visit.access.objects, visit.head, visit.state
    runs = Checks(visit.services.store, visit.access, visit.target.number, head)
    runs.is_new = head != visit.fetched.head
    result = state and build_result(state, visit)
    if state and result:
        runs.report(BUILD, f"{result.green} {state.retried_by}", lambda: check_runs.build(result))
    base, base_branch = visit.fetched.base, visit.subject.location.base_branch
    runs.report(GRAPH, base_branch, lambda: graph_verdict(objects, head, base, state))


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
        Checks(services.store, access, 0, group.head).report(
            GRAPH, "", lambda: graph_verdict(objects, group.head, base, None, history=False)
        )
    return True
