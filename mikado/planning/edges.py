"""Edges between the nodes of different changes: a step requires what its new code relies on."""

import re
from collections.abc import Sequence

from mikado.changes.change import Change, Kind
from mikado.diagnostics.change import words
from mikado.planning.additions import Addition
from mikado.planning.chains import Chain
from mikado.planning.survey import Survey


def connect(chains: Sequence[Chain], additions: Sequence[Addition], survey: Survey) -> None:
    for addition in additions:
        addition.node.require(each.node for each in additions if each.provides & addition.mentions)
    expansions = {
        change.new.used_as: chain.expansion
        for chain in chains
        for change in chain.impact.changes
        if chain.expansion
    }
    for chain in chains:
        for change in chain.impact.changes:
            written = survey.written_in(change.new)
            needed = [each.node for each in additions if _needs(change, written, each)]
            if chain.expansion:
                used = (
                    expansions[name] for name in _newly_used(change, written) if name in expansions
                )
                chain.expansion.require([*needed, *used])
            else:
                for node in chain.migrations:
                    node.require(needed)


def _needs(change: Change, written: str, addition: Addition) -> bool:
    if change.kind in (Kind.REMOVED, Kind.IMPORT_REMOVED):
        return False
    is_used = not addition.provides.isdisjoint(words(written))
    if addition.is_sketched and not addition.is_missed:  # what only a body uses comes with it
        return is_used and not addition.provides.isdisjoint(_signature(change))
    return (
        is_used
        or any(change.new.holds(place.path, place.line) for place in addition.node.places)
        or (change.kind is Kind.LIBRARY_REPLACED and change.detail.endswith(f" {addition.library}"))
        or (change.kind is Kind.MOVED and addition.is_a_cycle)
    )


def _signature(change: Change) -> list[str]:
    new = change.new
    types = (new.type, *new.raises, *new.returns, *(each.type for each in new.parameters))
    return words(" ".join((change.detail, *types)))


def _newly_used(change: Change, written: str) -> list[str]:
    """The names whose new form the attempt's lines would use."""
    used = set(words(written)) - set(words(change.old.text))
    if change.kind is not Kind.MOVED:  # moved code is written anew, though it is the same
        used.update(re.findall(r"(?<![\w$])([\w$]++)\(", written))
    return sorted(used)
