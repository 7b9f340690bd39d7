"""Gate 2: from a red build to the nodes and edges that it calls for."""

from dataclasses import dataclass, field, replace
from functools import partial

from mikado.agent import Consultation
from mikado.builds import BuildResult
from mikado.diagnostics import Analysis, Cause, Project, analyse
from mikado.gates import briefings, drafts
from mikado.gates.presenting import graph_to_edit, show
from mikado.gates.turn import Turn
from mikado.graph import GOAL, Graph
from mikado.history import Sha
from mikado.state import Attempt, Edit

MAX_NODES = 20  # in one proposal; the rest come up again at the next attempt
MAX_CLEAN_UPS = 3  # that a model may add to it


@dataclass
class Findings:
    """Each cause of a red build, sorted by what the graph already says of it."""

    new: dict[str, Cause] = field(default_factory=dict)  # by draft id
    known: list[tuple[str, Cause]] = field(default_factory=list)
    circular: list[tuple[str, Cause]] = field(default_factory=list)
    own: list[Cause] = field(default_factory=list)  # what the attempted node was meant to clear
    left_out: int = 0


def diagnose(turn: Turn, before: Sha, after: Sha, result: BuildResult) -> Analysis:
    history = turn.history
    return analyse(
        result.reading,
        Project(root="", files=history.files(after), read=partial(history.text, after)),
        diff=history.diff(history.code(before), history.code(after)),
        command=result.command,
        log=result.log,
    )


def propose(
    turn: Turn, attempt: Attempt, node: str, analysis: Analysis, result: BuildResult
) -> None:
    graph = graph_to_edit(turn, attempt)
    findings, ids = _sort(graph, node, analysis)
    attempt.verdict = "red"
    attempt.errors = [cause.error for cause in analysis.causes[:MAX_NODES]]
    attempt.edits = [
        Edit(verb="add", node=draft, other=node, title=cause.title, error=cause.error)
        for draft, cause in findings.new.items()
    ]
    links = [(node, known) for known, _ in findings.known if not graph.depends_on(node, known)]
    for draft, cause in findings.new.items():
        links += [(draft, ids[index]) for index in cause.requires if index in ids]
    if analysis.pattern and findings.new:
        attempt.pattern, attempt.pattern_why = analysis.pattern.name, analysis.pattern.why
    note = _take_advice(turn, attempt, node, findings) if findings.new else ""
    if findings.circular:
        links += _parallel_change(graph, attempt, node, [caller for caller, _ in findings.circular])
    drafts.add_possible(graph, attempt, [Edit(verb="link", node=a, other=b) for a, b in links])
    show(turn, attempt, findings=findings, result=result, model_failure=note)


def _sort(graph: Graph, node: str, analysis: Analysis) -> tuple[Findings, dict[int, str]]:
    findings, ids = Findings(), {}
    candidates = [n for n in graph.nodes.values() if n.id != GOAL and not n.done]
    for index, cause in enumerate(analysis.causes):
        matching = (n for n in candidates if cause.matches(n.title, n.error or ""))
        # Nodes may share an error. One with the cause's title explains it best, then any other.
        ranked = sorted((n.title != cause.title, n.id == node, n.line, n.id) for n in matching)
        match = ranked[0][-1] if ranked else None
        if match == node:
            findings.own.append(cause)
        elif match and graph.depends_on(match, node):
            findings.circular.append((match, cause))
        elif match:
            findings.known.append((match, cause))
            ids[index] = match
        elif len(findings.new) < MAX_NODES:
            ids[index] = drafts.draft_id(len(findings.new) + 1)
            findings.new[ids[index]] = cause
        else:
            findings.left_out += 1
    return findings, ids


def _parallel_change(
    graph: Graph, attempt: Attempt, node: str, callers: list[str]
) -> list[tuple[str, str]]:
    """Two nodes need each other, so this one is done compatibly and cleaned up afterwards."""
    names = ", ".join(dict.fromkeys(callers))
    attempt.pattern = "parallel change"
    attempt.pattern_why = (
        f"{node} and {names} need each other, so do {node} compatibly (expand), "
        f"migrate the callers in {names}, then remove the old form (contract)."
    )
    title = f"Remove the old form that {node} keeps for its callers (contract)"
    if any(known.title == title for known in graph.nodes.values()):
        return []
    draft = drafts.next_id(attempt.edits)
    error = f"anticipated: the old form is unused once {names} is done"
    attempt.edits.append(Edit(verb="add", node=draft, other=GOAL, title=title, error=error))
    return [(draft, caller) for caller in callers]


def _take_advice(turn: Turn, attempt: Attempt, node: str, findings: Findings) -> str:
    """Let the model word the proposal. Each node keeps the real error that justifies it."""
    if not turn.snapshot.staff.model:
        return ""
    history = turn.history
    diff = history.diff(history.code(attempt.before or turn.baseline.commit), attempt.code)
    briefing = replace(briefings.briefing(turn, node), attempt=diff, errors=tuple(attempt.errors))
    causes = tuple((cause.title, cause.error) for cause in findings.new.values())
    advice = briefings.consult(turn, Consultation("nodes", briefing, causes))
    if len(advice.titles) == len(attempt.edits):
        for change, title in zip(attempt.edits, advice.titles, strict=True):
            change.title = title.strip() or change.title
    if advice.pattern:
        attempt.pattern, attempt.pattern_why = advice.pattern, advice.pattern_why
    graph = graph_to_edit(turn, attempt)
    titles = {known.title.casefold() for known in graph.nodes.values()}
    for clean_up in advice.clean_ups[:MAX_CLEAN_UPS]:
        if clean_up.title.casefold() not in titles:
            draft, error = drafts.next_id(attempt.edits), f"anticipated: {clean_up.why}"
            after = list(findings.new) if node == GOAL else [node]
            addition = Edit(verb="add", node=draft, other=GOAL, title=clean_up.title, error=error)
            links = [Edit(verb="link", node=draft, other=required) for required in after]
            drafts.add_possible(graph, attempt, [addition, *links])
    return advice.failure
