"""The bot's own branches: made aside from the thread's, then opened as pull requests."""

import itertools
from dataclasses import replace

from mikado.commit_messages import inert
from mikado.gates.branch import others
from mikado.gates.commands.lifecycle import slug
from mikado.gates.transaction import Transaction
from mikado.graph.model import Node
from mikado.history import Sha
from mikado.model.messages import Message
from mikado.model.shared import BranchPush, Pull, PullKind
from mikado.model.state import BranchState, State
from mikado.tracker import sharing

MAX_TITLE = 250


def aside(tx: Transaction, head: Sha, base: Sha | None = None) -> Transaction:
    """For a branch at `head`, with no baseline yet. It is new unless it has another `base`."""
    snapshot = replace(tx.snapshot, head=head, base=base or head, shared=tx.shared)
    refactoring = replace(tx.refactoring, phase="executing", trying=(), is_home=False)
    branch = BranchState(head, retried_by=tx.branch.retried_by)
    return Transaction(State(refactoring, branch), snapshot)


def for_node(kind: PullKind, node: Node, base: str, by: str = "") -> Pull:
    return Pull(kind, "", base, by=by, nodes=(node.id,), title=f"{node.id}: {node.title}")


def open_pull(tx: Transaction, made: Transaction, wanted: Pull, description: Message) -> Pull:
    """Have `made` pushed to a free branch, and that pull request opened. `taken` gives a draft."""
    shared = sharing.of(tx)
    about = wanted.nodes[0] if wanted.kind in ("taken", "leaf") else wanted.kind
    branch = _free_branch(tx, f"mikado-{slug(tx.refactoring.name)}-{slug(about)}")
    title = inert(wanted.title)[:MAX_TITLE]
    pull = replace(wanted, branch=branch, start=made.snapshot.base, title=title)
    tx.shared = sharing.with_pull(shared, None, pull)
    return push(tx, pull, made, None, description)


def push(
    tx: Transaction,
    pull: Pull,
    made: Transaction,
    lease: Sha | None,
    description: Message | None = None,
    nodes: tuple[str, ...] = (),
) -> Pull:
    """The ids of the branch's new nodes are given out in the same push."""
    shared = sharing.of(tx)
    new = sharing.with_changes(made, replace(pull, commit=made.head, nodes=(*pull.nodes, *nodes)))
    highest = max(shared.highest, others.highest(made.graph_at(made.head)))
    tx.shared = replace(sharing.with_pull(shared, pull, new), highest=highest)
    first = BranchPush(pull.branch, made.head, lease, description)
    earlier = next((one for one in tx.pushes if one.branch == pull.branch), first)
    rest = (one for one in tx.pushes if one.branch != pull.branch)
    tx.pushes = (*rest, replace(earlier, commit=made.head))
    return new


def _free_branch(tx: Transaction, wanted: str) -> str:
    used = {pull.branch for pull in sharing.of(tx).pulls}
    used |= sharing.team_of(tx).remote.tips([wanted]).keys()
    names = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
    return next(name for name in names if not any(f"{u}/".startswith(f"{name}/") for u in used))
