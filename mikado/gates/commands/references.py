"""The node that a command names, if it is one that the command can take."""

import difflib

from mikado.gates.judge import drafts
from mikado.gates.transaction import Refused
from mikado.graph.model import Graph
from mikado.model.messages import refusals


def find(graph: Graph, reference: str) -> str | None:
    numbered = reference.isdecimal() and len(reference) < 7
    return (numbered and graph.find(drafts.draft_id(int(reference)))) or graph.find(reference)


def any_node(graph: Graph, reference: str) -> str:
    if node := find(graph, reference):
        return node
    raise Refused(unknown(graph, reference))


def unknown(graph: Graph, reference: str) -> refusals.NoSuchNode:
    close = difflib.get_close_matches(reference.upper(), graph.nodes, n=1)
    return refusals.NoSuchNode(reference, graph, close)


def open_node(graph: Graph, reference: str) -> str:
    node = any_node(graph, reference)
    if node in graph.done:
        raise Refused(refusals.DoneAlready(node=node))
    return node


def require_true_leaf(graph: Graph, node: str) -> None:
    if waiting := graph.open_prerequisites(node):
        raise Refused(refusals.OpenPrerequisites(node=node, waiting=waiting, graph=graph))
