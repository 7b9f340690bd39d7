"""What one graph has that another has not, in terms that people can check."""

from dataclasses import dataclass

from mikado.graph.model import Graph


@dataclass(frozen=True)
class Difference:
    old: Graph
    graph: Graph
    added: tuple[str, ...]
    links: tuple[tuple[str, str], ...]  # from nodes that were there before
    unlinks: tuple[tuple[str, str], ...]
    moved: tuple[str, ...]
    renamed: tuple[str, ...]
    dropped: tuple[str, ...]

    def __bool__(self) -> bool:
        return any((self.added, self.links, self.unlinks, self.moved, self.renamed, self.dropped))


def difference(old: Graph, new: Graph) -> Difference:
    kept = [(old.nodes[node], new.nodes[node]) for node in new.nodes if node in old.nodes]
    added = (node for node in new.nodes if node not in old.nodes)
    return Difference(
        old=old,
        graph=new,
        added=tuple(sorted(added, key=lambda node: (len(node), node))),
        links=tuple((b.id, to) for a, b in kept for to in b.requires if to not in a.requires),
        unlinks=tuple((b.id, to) for a, b in kept for to in a.requires if to not in b.requires),
        moved=tuple(b.id for a, b in kept if a.parent != b.parent),
        renamed=tuple(b.id for a, b in kept if a.title != b.title),
        dropped=tuple(node for node in old.nodes if node not in new.nodes),
    )
