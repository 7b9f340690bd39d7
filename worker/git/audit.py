"""The rules of a graph that need its history. A handful of git processes serve any graph."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from mikado.commit_messages import GRAPH_PREFIX, is_bots_tick
from mikado.graph.model import GOAL, SUFFIX, Graph, Node, Problem
from mikado.graph.reader import MAX_BYTES, parse
from mikado.graph.wording import named, one_line
from worker.git.reader import GitFailed, Reader

SHALLOW = (
    "This clone is shallow, so the history rules were not checked. Run `git fetch --unshallow`, "
    "or check out with `fetch-depth: 0`."
)
_TICK_COMMITS_READ = 200  # each costs a parse of the whole graph


@dataclass(frozen=True)
class _Commit:
    sha: str
    message: str

    @property
    def subject(self) -> str:
        return self.message.lstrip("\n").partition("\n")[0]


def audit(
    git_dir: Path,
    *,
    head: str,
    base: str | None,
    path: str,
    graph: Graph,
    known: Collection[str] = (),
    warn_lone_ticks: bool,
) -> list[Problem]:
    """Checks `graph`, the file at `path`, against the history of `head`.

    Nodes that `base` has are skipped, because a squash merge drops their commits. `known` holds
    the full ids of graph commits that were seen before a rebase, which stay acceptable.
    """
    if len(graph.nodes) == 1:
        return []
    with Reader(git_dir, GIT_DIR=str(git_dir.absolute())) as git:
        if git.ask("rev-parse", "--is-shallow-repository") == "true":
            return [Problem(graph.nodes[GOAL].line, "warning", SHALLOW)]
        merged = _merged_nodes(git, head, base, path) if base else {}
        problems = list(_check_discoveries(git, head, _unmerged(graph, merged), known))
        if warn_lone_ticks and graph.done:
            problems += _check_ticks(git, head, base, path, graph)
    return sorted(problems, key=lambda problem: problem.line)


def _merged_nodes(git: Reader, head: str, base: str, path: str) -> dict[str, Node]:
    graph = _read_graph(git, f"{base}:{path}")
    if graph is None:
        renames = git.ask(
            "diff-tree", "-r", "-M", "-z", "--diff-filter=R", base, head, "--", f"*{SUFFIX}"
        )
        fields = renames.split("\0")
        if old_path := dict(zip(fields[2::3], fields[1::3], strict=True)).get(path):
            graph = _read_graph(git, f"{base}:{old_path}")
    return graph.nodes if graph else {}


def _unmerged(graph: Graph, merged: dict[str, Node]) -> list[tuple[Node, str]]:
    """The nodes to check, each with its commit. A merged id that cites another commit is new."""
    return [
        (node, sha)
        for id, node in graph.nodes.items()
        if id != GOAL and (sha := node.discovered_by) and not _cites(merged.get(id), sha)
    ]


def _cites(node: Node | None, sha: str) -> bool:
    cited = node.discovered_by if node else None
    return cited is not None and (cited.startswith(sha) or sha.startswith(cited))


def _check_discoveries(
    git: Reader, head: str, nodes: list[tuple[Node, str]], known: Collection[str]
) -> Iterator[Problem]:
    if not nodes:
        return
    commits = {sha: _cited_commit(git, sha) for sha in {sha for _, sha in nodes}}
    tip = git.ask("rev-parse", "--verify", f"{head}^{{commit}}")
    ancestry = _Ancestry(git, {tip, *(commit.sha for commit in commits.values() if commit)})
    excused = {full[:length] for length in set(map(len, commits)) for full in known}
    sound: dict[str | None, _Commit] = {}
    for node, sha in nodes:  # in file order, so parents come first
        commit = commits[sha]
        on_branch = commit is not None and ancestry.reaches(tip, commit.sha)
        if sha in excused and not on_branch:
            continue
        cited = f"{named(node.id)} was discovered by {sha[:12]}"
        fix = f"Name the newest `{GRAPH_PREFIX}` commit before the node was found."
        if commit is None:
            message = f"{cited}, which is not a commit here; a rebase may have replaced it. {fix}"
            yield Problem(node.line, "error", message)
            continue
        if not commit.subject.startswith(GRAPH_PREFIX):
            subject = one_line(commit.subject, 72)
            message = f'{cited}, whose subject "{subject}" does not start with `{GRAPH_PREFIX}`.'
            yield Problem(node.line, "error", f"{message} {fix}")
            continue
        sound[node.id] = commit
        parent = sound.get(node.parent)
        if node.parent and parent and not ancestry.reaches(commit.sha, parent.sha):
            message = (
                f"{cited}, which does not descend from {parent.sha[:7]}, the commit of its parent "
                f"{named(node.parent)}. A prerequisite is found with its parent or later: name "
                "that commit or a later one, or swap the two nodes."
            )
            yield Problem(node.line, "error", message)
        elif not on_branch:
            message = f"{cited}, which is not on this branch, so other clones may lack it. {fix}"
            yield Problem(node.line, "warning", message)


class _Ancestry:
    """Which of some commits descend from which, from one walk of the history between them."""

    def __init__(self, git: Reader, commits: set[str]) -> None:
        self._bits = {sha: 1 << number for number, sha in enumerate(commits)}
        self._reached: dict[str, int] = {}
        try:
            older = [f"{git.ask('merge-base', '--octopus', *commits)}^@"]
        except GitFailed:  # unrelated histories
            older = []
        walk = git.ask(
            "rev-list", "--parents", "--topo-order", "--reverse", *commits, "--not", *older
        )
        for line in walk.splitlines():
            sha, *parents = line.split()
            reached = self._bits.get(sha, 0)
            for parent in parents:
                reached |= self._reached.get(parent, 0)
            self._reached[sha] = reached

    def reaches(self, descendant: str, ancestor: str) -> bool:
        return bool(self._reached[descendant] & self._bits[ancestor])


def _check_ticks(
    git: Reader, head: str, base: str | None, path: str, graph: Graph
) -> Iterator[Problem]:
    @lru_cache(maxsize=2)  # one commit's result is the next one's start
    def ticked(blob: str) -> frozenset[str]:
        version = _read_graph(git, blob)
        return version.done if version else frozenset()

    # The goal is ticked alone when its prerequisites leave nothing to change.
    unexplained = set(graph.done - {GOAL})
    for sha, old, new, alone in _changes(git, head, base, path):
        if not unexplained:
            return
        found = (ticked(new) - ticked(old)) & unexplained
        unexplained -= found
        commit = _cited_commit(git, sha) if found and alone else None
        if commit and not is_bots_tick(commit.message):
            for id in sorted(found):
                message = (
                    f"{named(id)} was ticked in {sha[:7]}, which changes no code. Commit a tick "
                    "together with the work that it stands for."
                )
                yield Problem(graph.nodes[id].line, "warning", message)


def _changes(
    git: Reader, head: str, base: str | None, path: str
) -> Iterator[tuple[str, str, str, bool]]:
    """Commits that modify `path`, newest first: id, blobs, and whether only graphs changed."""
    log = git.ask(
        "log",
        *("--no-merges", "--full-diff", "--raw", "--no-renames", "--no-abbrev", "-z"),
        *("--no-show-signature", "--no-follow", "--format=%H", f"-{_TICK_COMMITS_READ}"),
        *(f"{base}..{head}" if base else head, "--", f":(top,literal){path}"),
    )
    commits: dict[str, dict[str, list[str]]] = {}
    fields = (field.lstrip("\n") for field in log.split("\0"))
    for field in fields:
        if not field.startswith(":"):
            files = commits[field] = {}
        else:
            files[next(fields)] = field.split()
    for sha, files in commits.items():
        if path in files and files[path][4] == "M":
            yield sha, files[path][2], files[path][3], all(name.endswith(SUFFIX) for name in files)


def _cited_commit(git: Reader, sha: str) -> _Commit | None:
    found = git.object(f"{sha}^{{commit}}")
    if found is None or not found[0].startswith(sha):  # a ref may be named like an id
        return None
    return _Commit(found[0], found[1].partition(b"\n\n")[2].decode(errors="replace"))


def _read_graph(git: Reader, name: str) -> Graph | None:
    try:
        if "\n" in name:  # a batch takes one name a line
            name = git.ask("rev-parse", "--verify", name)
    except GitFailed:
        return None
    found = git.object(name)
    return parse(found[1]) if found and len(found[1]) <= MAX_BYTES else None
