"""Gate 2: from a red build to the nodes and edges that it calls for."""

from dataclasses import dataclass, field, replace
from functools import partial

from mikado.diagnostics import Analysis, Project, analyse
from mikado.gates.judge import briefings, drafts
from mikado.gates.judge.questions import graph_to_edit, show
from mikado.gates.transaction import Turn
from mikado.graph import GOAL, Graph
from mikado.history import Sha
from mikado.model.jobs import Consultation
from mikado.model.state import Attempt, Edit
from mikado.model.verdict import BuildResult
from mikado.planning import Node, Plan, Tree, plan

MAX_NODES = 20  # in one proposal; the rest come up again at the next attempt
MAX_CLEAN_UPS = 3  # that a model may add to it


@dataclass
class Findings:
    """The nodes that a red build calls for, sorted by what the graph already says of them."""

    plan: Plan
    new: dict[str, Node] = field(default_factory=dict)  # by draft id
    known: list[tuple[str, Node]] = field(default_factory=list)
    circular: list[tuple[str, Node]] = field(default_factory=list)
    own: list[Node] = field(default_factory=list)  # what the attempted node was meant to clear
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
    findings, ids = _sort(graph, node, _plan(turn, attempt, analysis, result))
    attempt.verdict = "red"
    attempt.errors = [cause.error for cause in analysis.causes[:MAX_NODES]]
    attempt.edits, links = [], []
    for draft, new in findings.new.items():
        # What a node's attempt leaves unused can go only after that node.
        parent = GOAL if new.is_clean_up else node
        attempt.edits.append(
            Edit(verb="add", node=draft, other=parent, title=new.title, error=new.error)
        )
        if parent == node:
            links += [(draft, ids[required]) for required in new.requires if required in ids]
        else:
            links.append((draft, node))
    for known, found in findings.known:
        links += [(known, ids[r]) for r in found.requires if ids.get(r) in findings.new]
        if not graph.depends_on(node, known):
            links.append((node, known))
    if (pattern := findings.plan.pattern) and findings.new:
        attempt.pattern, attempt.pattern_why = pattern.name, pattern.why
    note = _take_advice(turn, attempt, node, findings, analysis.diff) if findings.new else ""
    if findings.circular:
        links += _parallel_change(graph, attempt, node, [caller for caller, _ in findings.circular])
    drafts.add_possible(graph, attempt, [Edit(verb="link", node=a, other=b) for a, b in links])
    show(turn, attempt, findings=findings, result=result, model_failure=note)


def _plan(turn: Turn, attempt: Attempt, analysis: Analysis, result: BuildResult) -> Plan:
    history, after = turn.history, turn.history.code(attempt.built or attempt.head)
    read, search = partial(history.text, after), partial(history.search, after)
    tree = Tree(history.files(after), read, search, history.outlines)
    return plan(result.reading, analysis, tree)


def _sort(graph: Graph, node: str, planned: Plan) -> tuple[Findings, dict[Node, str]]:
    findings, ids = Findings(planned), {}
    candidates = [n for n in graph.nodes.values() if n.id != GOAL and not n.done]
    for found in planned.nodes:
        matching = (n for n in candidates if found.matches(n.title, n.error or ""))
        # Nodes may share an error. One with the same title explains it best, then any other.
        ranked = sorted((n.title != found.title, n.id == node, n.line, n.id) for n in matching)
        match = ranked[0][-1] if ranked else None
        if match and found.is_clean_up:
            continue
        if match == node:
            findings.own.append(found)
        elif match and graph.depends_on(match, node):
            findings.circular.append((match, found))
        elif match:
            findings.known.append((match, found))
            ids[found] = match
        elif len(findings.new) < MAX_NODES:
            ids[found] = drafts.draft_id(len(findings.new) + 1)
            findings.new[ids[found]] = found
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


def _take_advice(turn: Turn, attempt: Attempt, node: str, findings: Findings, diff: str) -> str:
    """Let the model word the proposal. Each node keeps the real error that justifies it."""
    if not turn.snapshot.staff.model:
        return ""
    briefing = replace(briefings.briefing(turn, node), attempt=diff, errors=tuple(attempt.errors))
    causes = tuple((new.title, new.error) for new in findings.new.values())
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
