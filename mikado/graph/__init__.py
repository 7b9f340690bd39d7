"""The graph file: `parse` reads it, `edit` changes it and `drawing` shows it."""

from mikado.graph.model import GOAL, SUFFIX, Graph, Node, Problem
from mikado.graph.reader import MAX_BYTES, parse
from mikado.graph.scanner import MAX_NODES

__all__ = ["GOAL", "MAX_BYTES", "MAX_NODES", "SUFFIX", "Graph", "Node", "Problem", "parse"]
