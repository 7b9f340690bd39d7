"""What `mikado/graph` finds in the graphs and the configuration that a head changes."""

import hashlib
from collections.abc import Collection
from functools import partial
from typing import Any

from mikado.commit_messages import is_graph_commit
from mikado.config import CONFIG_PATH
from mikado.config_file import ConfigError, misplaced_config, parse_config
from mikado.gates.transaction import parse_graph
from mikado.graph.model import SUFFIX, Graph, Node, Problem
from mikado.history import Sha
from mikado.model.state import State
from mikado.tracker import combining
from worker.git.audit import audit
from worker.git.facts import facts
from worker.git.objects import Objects
from worker.wording import check_runs

MAX_GRAPHS = 50  # changed in one pull request


def verdict(
    objects: Objects,
    head: Sha,
    base: Sha,
    state: State | None,
    *,
    history: bool = True,
    given: Collection[Node] = (),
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
            problems[path] += _audit(objects, head, base, path, graph, state, given)
            problems[path] += combining.problems(objects, path, head, base)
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
    objects: Objects,
    head: Sha,
    base: Sha,
    path: str,
    graph: Graph,
    state: State | None,
    given: Collection[Node],
) -> list[Problem]:
    known = [*(state.branch.graph_commits if state else ())]
    # Nodes that the branch was given keep the commit that they name, wherever that is.
    at_fork = combining.graph_at(objects, objects.merge_base(head, base), path)
    nodes = [*(at_fork.nodes.values() if at_fork else ()), *given]
    known += [node.discovered_by for node in nodes if node.discovered_by]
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
