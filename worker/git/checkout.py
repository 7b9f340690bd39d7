"""The history rules for a file in a person's own clone, committed or not."""

from pathlib import Path

from mikado.commit_messages import GRAPH_PREFIX
from mikado.graph.model import Graph, Problem
from mikado.graph.wording import one_line
from worker.git.audit import audit
from worker.git.reader import GitFailed, Reader

_USUAL_BASES = (
    *(
        f"refs/remotes/{remote}/{name}"
        for remote in ("upstream", "origin")
        for name in ("HEAD", "main", "master")
    ),
    *(f"refs/heads/{name}" for name in ("main", "master", "trunk", "develop")),
)


class NoHistory(Exception):
    """Says why the file has no history to check."""


class UnknownBase(Exception):
    pass


def audit_file(file: Path, graph: Graph, base: str | None) -> list[Problem]:
    file = file.resolve()
    git = Reader(file.parent)
    try:
        found = git.ask("rev-parse", "--absolute-git-dir", "--show-prefix")
    except FileNotFoundError:
        raise NoHistory("git is not installed") from None
    except GitFailed as failure:
        reason = one_line(str(failure).partition("\n")[0].removeprefix("fatal: "), 200)
        raise NoHistory(f'git says "{reason}"') from None
    git_dir, _, folder = found.partition("\n")
    head = _commit(git, "HEAD")
    if head is None:
        raise NoHistory("the repository has no commits")
    if base is None:
        base = _default_base(git, head, file.name)
    elif (base := _commit(git, base)) is None:
        raise UnknownBase
    return audit(
        Path(git_dir),
        head=head,
        base=base,
        path=folder + file.name,
        graph=graph,
        warn_lone_ticks=True,
    )


def _default_base(git: Reader, head: str, name: str) -> str | None:
    listing = git.ask("for-each-ref", "--format=%(refname) %(objectname) %(HEAD)", *_USUAL_BASES)
    refs = {ref: rest for ref, *rest in map(str.split, listing.splitlines())}
    ref = next((ref for ref in _USUAL_BASES if ref in refs), None)
    if ref is None:
        return None
    sha, *checked_out = refs[ref]
    if not checked_out:
        return str(sha)
    # The work is on the default branch itself, and was never pushed. What came before its first
    # graph commit was merged, and so was everything if there is no such commit.
    graph_commits = git.ask("rev-list", f"--grep=^{GRAPH_PREFIX}", head, "--", f":(literal){name}")
    return _commit(git, f"{graph_commits.split()[-1]}^") if graph_commits else head


def _commit(git: Reader, revision: str) -> str | None:
    try:
        return str(git.ask("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"))
    except GitFailed:
        return None
