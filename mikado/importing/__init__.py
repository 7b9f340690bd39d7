"""Plans that people wrote without the bot: `read_plan` reads one, `extend` adds it to a graph."""

from mikado.importing.merging import Merged, as_graph, extend
from mikado.importing.reading import MAX_CHARACTERS, MAX_ITEMS, holds_plan, read_plan
from mikado.importing.values import Outline, PlanRefused, Remark

__all__ = [
    "MAX_CHARACTERS",
    "MAX_ITEMS",
    "Merged",
    "Outline",
    "PlanRefused",
    "Remark",
    "as_graph",
    "extend",
    "holds_plan",
    "read_plan",
]
