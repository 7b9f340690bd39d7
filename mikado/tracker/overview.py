"""Who has which node, and what was merged where."""

from mikado.graph import merging
from mikado.graph.model import Graph, Node
from mikado.history import History, Sha
from mikado.model.shared import Pull, SharedState
from mikado.model.value import Value
from mikado.tracker import combining


def with_findings(graph: Graph, shared: SharedState) -> Graph:
    """With the nodes and edges that open pull requests are about to add."""
    if not graph.valid:
        return graph
    found = {node.id: node for pull in shared.open for node in pull.found}
    links = (link for pull in shared.open for link in pull.links)
    return merging.with_links(merging.with_nodes(graph, found, found), links)


def seen_from(
    history: History, shared: SharedState, path: str, head: Sha, base: Sha
) -> Graph | None:
    """A pull request's graph with all that the others know."""
    ahead = combining.outlook(history, path, head, base, taken=shared.highest)
    is_usable = ahead and ahead.by_meaning and not ahead.early
    graph = ahead.by_meaning.graph if ahead and ahead.by_meaning and is_usable else None
    graph = graph or combining.graph_at(history, head, path)
    return graph and with_findings(graph, shared)


def is_for_people(shared: SharedState, node: str) -> bool:
    """They closed the bot's pull request for it, or took back work that had merged."""
    return any(node in pull.nodes for pull in shared.pulls if pull.is_rejected) or any(
        node in pull.ticks for pull in shared.pulls if pull.state == "merged"
    )


def needs_a_look(history: History, shared: SharedState, pull: Pull, head: Sha, base: Sha) -> bool:
    """Whether a move of its base concerns a pull request. Most do not, and so cost it nothing."""
    path = shared.refactoring.path
    ahead = combining.outlook(history, path, head, base, taken=shared.highest)
    if ahead is None:
        return False
    graph = combining.graph_at(history, base, path)
    is_freed = graph and any(n in graph.done or n not in graph.nodes for n in pull.waits)
    is_overtaken = graph and not graph.done.isdisjoint(pull.ticks)
    return bool(is_freed or is_overtaken or ahead.early or not ahead.is_clean)


class Overview(Value):
    """For the comments of one thread."""

    shared: SharedState
    number: int
    graph: Graph | None

    @property
    def is_home(self) -> bool:
        return self.shared.home == self.number

    @property
    def own(self) -> Pull | None:
        return self.shared.pull(self.number)

    @property
    def is_member(self) -> bool:
        return bool(self.own and self.own.kind != "origin")

    @property
    def open_nodes(self) -> list[Node]:
        nodes = [self.graph.nodes[id] for id in self.graph.order()] if self.graph else []
        return [node for node in nodes if not node.done]

    @property
    def done_nodes(self) -> list[Node]:
        nodes = [self.graph.nodes[id] for id in self.graph.order()] if self.graph else []
        return [node for node in nodes if node.done]

    @property
    def free_leaves(self) -> list[str]:
        view = with_findings(self.graph, self.shared) if self.graph else None
        leaves = view.true_leaves() if view and view.valid else ()
        return [node for node in leaves if not self.shared.holders(node)]

    @property
    def is_superseded(self) -> bool:
        """Whether this pull request's nodes have all been dropped, or done in another."""
        own, still_open = self.own, {node.id for node in self.open_nodes}
        if not (own and own.nodes and self.graph and self.graph.valid) or own.kind == "edits":
            return False
        return not own.ticks and still_open.isdisjoint(own.nodes)

    @property
    def own_leaves(self) -> list[str]:
        """The true leaves that this pull request's nodes wait for, and that nobody else has."""
        graph, own = self.graph, self.own.nodes if self.own else ()
        mine = [node for node in own if graph and node in graph.nodes]
        return [n for n in self.free_leaves if graph and any(graph.depends_on(m, n) for m in mine)]

    @property
    def found(self) -> list[tuple[Node, Pull]]:
        """The nodes that other pull requests have found, and the base does not have yet."""
        known = self.graph.nodes if self.graph and self.is_home else {}
        others = (p for p in reversed(self.shared.open) if p.number != self.number)
        pairs = {n.id: (n, p) for p in others if p.kind not in ("origin", "ship") for n in p.found}
        return [pair for id, pair in pairs.items() if id not in known]

    @property
    def others(self) -> list[Pull]:
        return [pull for pull in self.shared.open if pull.number != self.number]

    def waits_for(self, node: str) -> tuple[str, ...]:
        view = with_findings(self.graph, self.shared) if self.graph else None
        return view.open_prerequisites(node) if view else ()

    def merged_in(self, node: str) -> Pull | None:
        """The leaf's own pull request, rather than one that carried it on."""
        pulls = [p for p in self.shared.pulls if p.state != "closed" and node in p.ticks]
        ranked = sorted(
            pulls, key=lambda p: (p.state == "merged", p.kind not in ("origin", "ship"))
        )
        return ranked[-1] if ranked else None

    def is_for_people(self, node: str) -> bool:
        work = self.shared.work.get(node)
        return is_for_people(self.shared, node) or bool(work and work.paused_at)
