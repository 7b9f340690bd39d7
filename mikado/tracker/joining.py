"""Which refactoring a pull request belongs to. For one that names no node, this asks nobody."""

from collections.abc import Sequence
from dataclasses import replace

from mikado.commit_messages import named_node, naming_in, reverted_ids, trailer_in
from mikado.gates.branch import baseline, configuration, graph_commits, sources
from mikado.gates.branch.commits import reverted_by
from mikado.gates.branch.rewrites import graphs_among, name_of
from mikado.gates.transaction import Transaction
from mikado.graph.model import GOAL, Graph
from mikado.history import Commit, Sha
from mikado.model.commands import Resume, Start, Try
from mikado.model.messages.team import WhichRefactoring
from mikado.model.shared import Pull, SharedState, Team
from mikado.model.snapshot import Snapshot
from mikado.model.state import BranchState, Refactoring, State, Trying
from mikado.model.verdict import BuildResult
from mikado.tracker import sharing
from mikado.tracker.combining import graph_at


def is_same(one: Refactoring, other: Refactoring) -> bool:
    return bool({one.path, *one.former_paths} & {other.path, *other.former_paths})


def known_to(team: Team, number: int, state: State | None) -> SharedState | None:
    """The shared state that lists the pull request, unless that has gone on to another graph."""
    listing = (shared for shared in team.known if shared.pull(number))
    fitting = [s for s in listing if state is None or is_same(state.refactoring, s.refactoring)]
    return max(fitting, key=lambda shared: shared.is_live, default=None)


def enrolled(tx: Transaction, shared: SharedState) -> SharedState:
    """With this pull request, and whatever attempts it has made on its own."""
    number = tx.snapshot.thread.number
    if shared.pull(number):
        return shared
    shared = sharing.with_pull(shared, None, sharing.entry(tx, "joined"))
    return sharing.with_attempts(shared, tx.refactoring, number)


def for_running(tx: Transaction, team: Team) -> SharedState | None:
    """A pull request with a state of its own shares it once the base has its graph."""
    own, thread = tx.refactoring, tx.snapshot.thread
    in_base = tx.graph_at(tx.snapshot.base) if own.phase != "goal" else None
    if in_base is None:
        return None
    shared = sharing.live(team, own.path)
    if shared and thread.branch != shared.base and (thread.is_open or team.merged):
        return enrolled(tx, shared)
    return sharing.of(tx) if team.merged and not shared and GOAL not in in_base.done else None


def for_resumed(tx: Transaction, team: Team) -> SharedState | None:
    path, thread = tx.refactoring.path, tx.snapshot.thread
    if tx.graph_at(tx.snapshot.base) is None:
        return None
    shared = sharing.live(team, path) or team.remote.begun(path)
    if shared is None:
        return sharing.of(tx)
    return enrolled(tx, shared) if thread.branch != shared.base else None


def for_merged(tx: Transaction, team: Team) -> SharedState | None:
    """One that ticked a node and merged before the bot had seen it, or came from a fork."""
    history, head = tx.history, tx.head
    live = [shared for shared in team.known if shared.home and shared.issue != "closed"]
    fork = live and team.last_base and history.merge_base(head, team.last_base)
    for shared in live if fork else ():
        path = shared.refactoring.path
        was, now = graph_at(history, fork or None, path), graph_at(history, head, path)
        if was and now and (ticks := now.done - was.done) and team.base_branch == shared.base:
            pull = replace(sharing.entry(tx, "joined"), state="merged", ticks=tuple(sorted(ticks)))
            return sharing.with_pull(shared, None, pull)
    return None


def for_new(tx: Transaction, team: Team) -> SharedState | WhichRefactoring | None:
    snapshot, history = tx.snapshot, tx.history
    said = [c for request in snapshot.requests if request.may_approve for c in request.commands]
    if any(isinstance(command, Start | Resume) for command in said):
        return None
    in_base = graphs_among(tx, snapshot.base, history.graph_paths(snapshot.base))
    graphs = {path: graph for path, graph in in_base.items() if GOAL not in graph.done}
    own = history.between(tx.head, snapshot.base, snapshot.default) if graphs else ()
    words = [(c.node if isinstance(c, Try) else "") for c in said]
    judged = _last_judged(tx, own)
    new = history.between(tx.head, snapshot.base, snapshot.default, judged) if judged else own
    names = [naming_in(text) for text in (team.title, *(c.message for c in new if not c.by_bot))]
    names += [trailer_in(snapshot.thread.description), *(("", word) for word in words if word)]
    meant = {path: _named(team, path, graph, names) for path, graph in graphs.items()}
    paths = [path for path in graphs if _is_ticked(snapshot, path, graphs[path], own)]
    paths += [path for path in graphs if _is_taken_back(snapshot, path, graphs[path], own)]
    paths += [path for path in graphs if any(name for name, _ in meant[path])]
    paths = list(dict.fromkeys(paths)) or [path for path in graphs if meant[path]]
    if len(paths) > 1:  # a pull request into a refactoring's own branch is for that one
        paths = [path for path in paths if history.is_free(snapshot.default, path)] or paths
    found = [s for path in paths if (s := sharing.live(team, path) or team.remote.begun(path))]
    if not found:
        return None
    if len(paths) > 1:
        node = next((node for path in paths for _, node in meant[path]), "N1")
        return WhichRefactoring([name_of(path) for path in paths], node)
    is_welcome = snapshot.thread.branch != found[0].base and not found[0].refactoring.stopped
    return enrolled(tx, found[0]) if is_welcome else None


def _last_judged(tx: Transaction, commits: Sequence[Commit]) -> Sha | None:
    """A branch may go on from another pull request, where the bot has ticked or reverted."""
    judged = [c for c in commits if c.by_bot and (reverted_ids(c) or trailer_in(c.message))]
    return judged[-1].sha if judged else None


def _inherited(tx: Transaction, shared: SharedState, own: Pull) -> tuple[Sha, ...]:
    """What the branch has from earlier pull requests, whose commits a squash or a rebase lost."""
    if own.kind != "joined" or not any(commit.by_bot for commit in tx.own_commits()):
        return ()
    ticks = {node for commit in tx.own_commits() for node in tx.ticks(commit)}
    merged = (pull for pull in shared.pulls if pull.state == "merged")
    earlier = [pull for pull in merged if pull.branch == own.branch or ticks & {*pull.ticks}]
    numbers = {pull.number for pull in (shared.origin, *earlier) if pull and pull.number}
    heads = filter(None, map(sharing.team_of(tx).remote.head_of, sorted(numbers)))
    forks = dict.fromkeys(tx.history.merge_base(tx.head, head) for head in heads)
    return tuple(f for f in forks if f and not tx.history.is_ancestor(f, tx.snapshot.base))


def _named(
    team: Team, path: str, graph: Graph, names: list[tuple[str, str] | None]
) -> list[tuple[str, str]]:
    """The names that fit an open node of that graph, or one that is on its way there."""
    shared = sharing.live(team, path)
    coming = (node.id for pull in (shared.pulls if shared else ()) for node in pull.found)
    ids = {id.lower(): id for id in (*graph.nodes, *coming) if id not in graph.done}
    fitting = (one for one in names if one and one[0] in ("", name_of(path)))
    return [(name, ids[node.lower()]) for name, node in fitting if node.lower() in ids]


def _is_ticked(snapshot: Snapshot, path: str, graph: Graph, own: Sequence[Commit]) -> bool:
    history = snapshot.history
    fork = history.merge_base(snapshot.head, snapshot.base) if own else None
    was, now = graph_at(history, fork, path), graph_at(history, snapshot.head, path)
    return bool(was and now and now.done - was.done - graph.done)


def _is_taken_back(snapshot: Snapshot, path: str, graph: Graph, own: Sequence[Commit]) -> bool:
    """Whether it reverts a merged leaf, whose node the gates will then reopen."""
    reverted = (one for commit in own for one in reverted_by(snapshot.history, commit))
    landed = (one for one in reverted if not snapshot.history.is_free(one.sha, path))
    return any(named_node(commit, graph, name_of(path)) in graph.done for commit in landed)


def first_state(tx: Transaction, shared: SharedState) -> State | None:
    """People implement here, from where the branch left its base."""
    number, common = tx.snapshot.thread.number, shared.refactoring
    own = shared.pull(number)
    assert own is not None
    tx.refactoring = replace(
        common,
        opened_by=f"joined-{number}",
        phase="executing",
        level=1,
        stopped=False,
        review_asked=False,
        proof="" if shared.is_unsigned else common.proof,
        config=None if shared.is_unsigned else configuration.handed_down(tx, common.config),
    )
    tx.branch = BranchState(tx.head)
    tx.branch = replace(tx.branch, inherited=_inherited(tx, shared, own))
    is_unjudged = own.kind == "taken" or (own.kind == "leaf" and common.ci)
    is_built = own.kind in ("leaf", "ship") and own.commit and not is_unjudged
    is_whole = is_built and tx.history.is_ancestor(own.commit or "", tx.head)
    start = own.commit if is_whole else None
    if own.kind == "joined":
        start = _last_judged(tx, tx.own_commits())
    _begin_at(tx, start)
    graph_commits.remember(tx)
    if is_unjudged:  # an agent's attempt has no author who could name its node
        made = tuple(c.sha for c in tx.own_commits() if c.by_bot and tx.is_work(c))
        trying = (Trying(own.nodes[0], own.by, made),) if made else ()
        tx.refactoring = replace(tx.refactoring, trying=trying)
    return tx.state


def _begin_at(tx: Transaction, start: Sha | None) -> None:
    baseline.move(tx, start or tx.fork_point(), sure=False)
    if not (start or tx.snapshot.config_fault) and sources.will_not_judge(tx, tx.fork_point()):
        # Where CI runs only for pull requests, it passed the base's code before that merged.
        baseline.move(tx, tx.fork_point(), BuildResult("green"))


def follow_rewrite(tx: Transaction) -> None:
    """A leaf that is amended or squashed may keep no commit of the bot's. All of it is new then."""
    old, history = tx.branch.baseline, tx.history
    own = tx.shared.pull(tx.snapshot.thread.number) if tx.shared else None
    if not (old and own and own.kind != "origin") or history.is_ancestor(old.commit, tx.head):
        return
    if tx.refactoring.phase != "exploring" and not any(c.by_bot for c in tx.own_commits()):
        _begin_at(tx, None)


def wanted(tx: Transaction, view: Graph) -> list[str]:
    """The open nodes that the commits which are still to be judged are for."""
    start = tx.branch.baseline.commit if tx.branch.baseline else None
    since = tx.own_commits(start) if start and tx.history.resolve(start) else []
    pushed = [commit for commit in since if not commit.by_bot and not commit.is_merge]
    nodes = [named_node(commit, view, tx.refactoring.name) for commit in pushed]
    nodes += [node for commit in pushed for node in tx.ticks(commit)]
    if any(map(tx.is_work, pushed)):
        nodes += [sharing.title_node(tx, view), *(one.node for one in tx.refactoring.trying)]
    return [node for node in dict.fromkeys(nodes) if node and node in view.nodes]
