"""From an attempt and its errors to nodes that can each land green, in order."""

from mikado.planning.node import Node, Place, mark_of
from mikado.planning.plan import Plan, plan
from mikado.planning.survey import TooIntricate
from mikado.planning.tree import Tree

__all__ = ["Node", "Place", "Plan", "TooIntricate", "Tree", "mark_of", "plan"]
