"""The whole proposal: what the attempt changed, what that breaks, and the order of the repairs."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from mikado.changes.change import Change, Kind
from mikado.changes.detection import detect
from mikado.changes.versions import Edit, read_edits
from mikado.diagnostics.analysis import Analysis, causes_of
from mikado.diagnostics.change import Change as Diff
from mikado.diagnostics.evidence import Error, examine
from mikado.diagnostics.phrases import Kind as Fault
from mikado.diagnostics.values import Pattern, Project, Reading
from mikado.planning import edges, implementers, uses, wording
from mikado.planning.additions import Addition, Additions
from mikado.planning.blame import Blame
from mikado.planning.chains import Chain, chain
from mikado.planning.clean_ups import abandoned_fields, clean_ups
from mikado.planning.impact import impacts
from mikado.planning.node import Node, from_cause, in_order
from mikado.planning.survey import Survey, TooIntricate
from mikado.planning.tree import Tree
from mikado.syntax.outline import Declaration

MOST_CHANGES = 400


@dataclass(frozen=True)
class Plan:
    nodes: Sequence[Node]  # each after those that it requires
    summary: str = ""  # what the attempt did, with its code between backticks
    pattern: Pattern | None = None
    unread: int = 0  # files that mention a changed name, and were not examined

    def requirements(self, node: Node) -> list[int]:
        return sorted(map(self.nodes.index, node.requires))


def plan(reading: Reading, analysis: Analysis, tree: Tree) -> Plan:
    """Where the syntax trees explain nothing, the nodes are the causes of `analysis`."""
    try:
        return _by_changes(reading, analysis, tree)
    except TooIntricate:
        return _as_grouped(analysis)
    except (LookupError, RecursionError, ValueError):  # no code, however odd, may cost its gate
        logging.getLogger(__name__).exception("could not plan by the attempt's changes")
        return _as_grouped(analysis)


def _by_changes(reading: Reading, analysis: Analysis, tree: Tree) -> Plan:
    is_explicable = reading.diagnostics and not analysis.syntax_errors
    edits = read_edits(analysis.diff, tree.read, tree.parse) if is_explicable else []
    changes = detect(edits, tree.files)
    if not edits or len(changes) > MOST_CHANGES:
        return _as_grouped(analysis)
    diff = Diff(analysis.diff)
    errors = examine(reading.diagnostics, Project("", tree.files, tree.read), diff)
    fields = list(abandoned_fields(edits))
    failing = (error.file for error in errors)
    survey = Survey(tree, diff, edits, failing, *_words(changes, fields, edits))

    blame = Blame(changes, errors, survey)
    broken = impacts(changes, blame.errors, survey, errors, stopped_early=reading.may_hide_more)
    chains = [chain(impact, survey) for impact in broken]
    additions = _additions(changes, errors, blame.unexplained, survey)
    edges.connect(chains, additions, survey)

    missed = [each.node for each in additions if each.is_missed]
    nodes = in_order(missed + [node for each in chains for node in each.nodes])
    if not nodes:
        return _as_grouped(analysis)
    tidying = clean_ups(fields, changes, survey)
    for node in tidying:
        node.require(nodes)
    summary = wording.summary(broken, [each for each in additions if each.node in nodes], tree)
    return Plan(nodes + tidying, summary, _pattern(chains, analysis), survey.unread)


def _as_grouped(analysis: Analysis) -> Plan:
    nodes = [from_cause(cause) for cause in analysis.causes]
    for node, cause in zip(nodes, analysis.causes, strict=True):
        node.require(nodes[index] for index in cause.requires)
    return Plan(in_order(nodes), pattern=analysis.pattern)


def _words(
    changes: Sequence[Change], fields: Sequence[Declaration], edits: Sequence[Edit]
) -> tuple[set[str], set[str]]:
    """The words to search the tree for, and the names to follow in what is found."""
    declared = [each for edit in edits for each in edit.before.declarations]
    sought = {each.name for each in fields}
    for change in changes:
        sought.update(uses.search_words(change, edits), implementers.search_words(change, declared))
    return sought - {""}, sought | {uses.subject(change).used_as for change in changes}


def _additions(
    changes: Sequence[Change], errors: Sequence[Error], unexplained: Sequence[Error], survey: Survey
) -> list[Addition]:
    additions = Additions(survey)
    additions.add_causes(causes_of(unexplained, survey.diff))
    has_stopped = any(error.fault.kind in (Fault.MODULE, Fault.NAME) for error in errors)
    additions.add_imports(has_stopped=has_stopped)
    for change in changes:
        if change.kind is Kind.ADDED and change.new.is_type:
            additions.add_type(change.new)
    return additions.all


def _pattern(chains: Sequence[Chain], analysis: Analysis) -> Pattern | None:
    if analysis.pattern and (not chains or analysis.pattern.name == "ports and adapters"):
        return analysis.pattern
    kinds = {each.impact.change.kind for each in chains if each.expansion}
    if kinds == {Kind.MOVED}:
        return Pattern(
            "move behind a re-export",
            "The old place goes on working while its users move. Your attempt then deletes it.",
        )
    why = "The new form goes beside the old, and the callers move. Your attempt then drops the old."
    return Pattern("parallel change", why) if kinds else None
