"""The whole proposal: what the attempt changed, what that breaks, and the order of the repairs."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from mikado.changes import Change, Kind, detect, read_edits
from mikado.diagnostics import Analysis, Cause, Pattern, Project, Reading
from mikado.diagnostics.analysis import causes_of
from mikado.diagnostics.change import Change as Diff
from mikado.diagnostics.change import words
from mikado.diagnostics.evidence import Error, examine
from mikado.diagnostics.faults import CALLS, MISSING
from mikado.diagnostics.phrases import Kind as Fault
from mikado.planning import implementers, uses, wording
from mikado.planning.additions import Additions
from mikado.planning.blame import Blame
from mikado.planning.chains import Chain, Planner
from mikado.planning.clean_ups import abandoned_fields, clean_ups
from mikado.planning.impact import impacts
from mikado.planning.libraries import is_manifest
from mikado.planning.node import Node, from_cause
from mikado.planning.survey import Survey
from mikado.planning.tree import Tree
from mikado.syntax import Declaration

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
    except (LookupError, RecursionError, ValueError):  # no code, however odd, may cost its gate
        logging.getLogger(__name__).exception("could not plan by the attempt's changes")
        return _as_grouped(analysis)


def _by_changes(reading: Reading, analysis: Analysis, tree: Tree) -> Plan:
    is_explicable = reading.diagnostics and not analysis.syntax_errors
    edits = read_edits(analysis.diff, tree.read, tree.parse) if is_explicable else []
    changes = detect(edits, tree.files)
    if not edits or len(changes) > MOST_CHANGES:
        return _as_grouped(analysis)
    lines = Diff(analysis.diff)
    errors = examine(reading.diagnostics, Project("", tree.files, tree.read), lines)
    fields = list(abandoned_fields(edits))
    declared = [each for edit in edits for each in edit.before.declarations]
    sought, names = _words(changes, fields, declared)
    survey = Survey(tree, edits, (error.file for error in errors), sought, names)

    blame = Blame(changes, errors, survey)
    broken = impacts(changes, blame.errors, survey, errors, stopped_early=reading.may_hide_more)
    cause_of = partial(_cause_of, lines)
    chains = [Planner(impact, survey, cause_of).chain() for impact in broken]
    manifests = "\n".join(t for f in lines.files if is_manifest(f.new) for t in f.added.values())
    causes = causes_of(_without_echoes(blame.unexplained, errors), lines)
    additions = Additions(causes, changes, survey, manifests)
    _connect(chains, additions, survey)

    wanted = [each.node for each in additions.all if each.is_missed]
    nodes = _in_order(wanted + [node for chain in chains for node in chain.nodes])
    if not nodes:
        return _as_grouped(analysis)
    tidying = clean_ups(fields, changes, survey)
    for node in tidying:
        node.require(nodes)
    deeds = [f"imported `{a.library}`" for a in additions.all if a.library and a.node in nodes]
    summary = wording.summary(broken, tree, deeds)
    return Plan(nodes + tidying, summary, _pattern(chains, analysis), survey.unread)


def _as_grouped(analysis: Analysis) -> Plan:
    nodes = [from_cause(cause) for cause in analysis.causes]
    for node, cause in zip(nodes, analysis.causes, strict=True):
        node.require(nodes[index] for index in cause.requires)
    return Plan(_in_order(nodes), pattern=analysis.pattern)


def _words(
    changes: Sequence[Change], fields: Sequence[Declaration], declared: Sequence[Declaration]
) -> tuple[set[str], set[str]]:
    """The words to search the tree for, and the names to follow in what is found."""
    sought = {each.name for each in fields}
    for change in changes:
        sought.update(uses.search_words(change), implementers.search_words(change, declared))
    return sought - {""}, sought | {uses.subject(change).used_as for change in changes}


def _cause_of(diff: Diff, errors: Sequence[Error]) -> Cause | None:
    return next(iter(causes_of(errors[:20], diff)), None)


def _without_echoes(unexplained: Sequence[Error], errors: Sequence[Error]) -> list[Error]:
    """Code that lacks a name cannot be checked properly, nor can the code that uses it."""
    is_telling = {id(e): e.fault.kind in (*MISSING, *CALLS, Fault.CYCLE) for e in errors}
    lacking = {e.file for e in errors if e.fault.kind in (Fault.MODULE, Fault.NAME)}
    has_others = len(unexplained) < len(errors) or any(is_telling.values())
    return [
        error
        for error in unexplained
        if is_telling[id(error)]
        or not (
            error.file in lacking or (has_others and error.fault.kind in (Fault.ECHO, Fault.UNUSED))
        )
    ]


def _connect(chains: Sequence[Chain], additions: Additions, survey: Survey) -> None:
    """A step requires whatever the code that it brings in relies on."""
    for addition in additions.all:
        addition.node.require(each.node for each in additions.providing(addition.mentions))
    for chain in chains:
        declarations = [change.new for change in chain.impact.changes]
        written = {word for each in declarations for word in words(survey.written_in(each))}
        needed = list(_needed(chain, written, additions))
        for other in chains:
            if other.expansion and chain.expansion and _relies_on(chain, other, survey):
                needed.append(other.expansion)
        for node in [chain.expansion] if chain.expansion else chain.migrations:
            node.require(needed)


def _needed(chain: Chain, written: set[str], additions: Additions) -> Iterator[Node]:
    changes = chain.impact.changes
    if changes[0].kind in (Kind.REMOVED, Kind.IMPORT_REMOVED):
        return
    signatures = {word for change in changes for word in _signature(change)}
    for each in additions.all:
        if each.declaration and not each.is_missed:
            is_needed = bool(each.provides & written & signatures)
        else:
            is_inside = any(c.new.holds(p.path, p.line) for c in changes for p in each.node.places)
            is_the_successor = changes[0].detail.endswith(f" with {each.library}")
            is_needed = bool(each.provides & written) or is_the_successor or is_inside
        if is_needed:
            yield each.node


def _signature(change: Change) -> list[str]:
    new = change.new
    types = (new.type, *new.raises, *new.returns, *(each.type for each in new.parameters))
    return words(" ".join((change.detail, *types)))


def _relies_on(chain: Chain, other: Chain, survey: Survey) -> bool:
    """Whether what the attempt wrote for one change uses the new form of another."""
    names = {change.new.used_as for change in other.impact.changes}
    for change in chain.impact.changes:
        written = survey.written_in(change.new)
        used = set(words(written)) - set(words(change.old.text))
        if change.kind is not Kind.MOVED:  # moved code is written anew, though it is the same
            used.update(re.findall(r"([\w$]+)\(", written))
        if used & names - {change.new.used_as}:
            return True
    return False


def _in_order(nodes: Sequence[Node]) -> list[Node]:
    """These and all that they require, each after its prerequisites."""
    ordered: dict[Node, None] = {}

    def visit(node: Node) -> None:
        if node not in ordered:
            for required in node.requires:
                visit(required)
            ordered[node] = None

    for node in nodes:
        visit(node)
    return list(ordered)


def _pattern(chains: Sequence[Chain], analysis: Analysis) -> Pattern | None:
    if analysis.pattern and (not chains or analysis.pattern.name == "ports and adapters"):
        return analysis.pattern
    kinds = {chain.impact.change.kind for chain in chains if chain.expansion}
    if kinds == {Kind.MOVED}:
        return Pattern(
            "move behind a re-export",
            "The old place goes on working while its users move. Your attempt then deletes it.",
        )
    why = "The new form goes beside the old, and the callers move. Your attempt then drops the old."
    return Pattern("parallel change", why) if kinds else None
