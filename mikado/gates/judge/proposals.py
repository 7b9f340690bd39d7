"""Gate 2: from a red build to the nodes and edges that it calls for."""

from dataclasses import replace
from functools import partial

from mikado.diagnostics.analysis import Analysis, analyse
from mikado.diagnostics.values import Project
from mikado.gates.judge import briefings, drafts, early, questions
from mikado.gates.transaction import Transaction
from mikado.graph.model import GOAL, Graph
from mikado.history import Sha
from mikado.model.jobs import Consultation
from mikado.model.messages.gates import Evidence, Findings
from mikado.model.pending import Attempt, AwaitingApproval, Edit, Proposal
from mikado.model.verdict import BuildResult
from mikado.planning.node import Node
from mikado.planning.plan import Plan, plan
from mikado.planning.tree import Tree

MAX_NODES = 20  # in one proposal; the rest come up again at the next attempt
MAX_CLEAN_UPS = 3  # that a model may add to it


def diagnose(tx: Transaction, before: Sha, after: Sha, result: BuildResult) -> Analysis:
    history = tx.history
    return analyse(
        result.reading,
        Project(root="", files=history.files(after), read=partial(history.text, after)),
        diff=history.diff(history.code(before), history.code(after)),
        command=result.command,
        log=result.log,
    )


def propose(
    tx: Transaction, attempt: Attempt, node: str, analysis: Analysis, result: BuildResult
) -> None:
    graph = questions.graph_to_edit(tx, attempt)
    findings, ids = _sort(graph, node, _plan(tx, attempt, analysis, result))
    edits, links = [], []
    for draft, new in findings.new.items():
        # What a node's attempt leaves unused can go only after that node.
        parent = GOAL if new.is_clean_up else node
        edits.append(Edit("add", draft, parent, new.title, new.error))
        if parent == node:
            links += [(draft, ids[required]) for required in new.requires if required in ids]
        else:
            links.append((draft, node))
    for known, found in findings.known:
        links += [(known, ids[r]) for r in found.requires if ids.get(r) in findings.new]
        if not graph.depends_on(node, known):
            links.append((node, known))
    errors = tuple(cause.error for cause in analysis.causes[:MAX_NODES])
    tests = early.tests_by_place(findings.plan.nodes[:MAX_NODES])
    proposal, failure = Proposal(node, tuple(edits), errors, tests=tests), ""
    if (pattern := findings.plan.pattern) and findings.new:
        proposal = replace(proposal, pattern=pattern.name, pattern_why=pattern.why)
    if findings.new and tx.snapshot.automation.model:
        proposal, failure = _with_advice(tx, graph, proposal, list(findings.new), analysis.diff)
    more = [Edit("link", one, other) for one, other in links]
    proposal = replace(proposal, edits=drafts.with_possible(graph, proposal.edits, more))
    if findings.circular:
        proposal = _as_parallel_change(graph, proposal, [caller for caller, _ in findings.circular])
    gate = AwaitingApproval(
        tx.new_question(), attempt, proposal, "nodes", is_early=result.is_partial
    )
    questions.show(tx, gate, Evidence(result, findings, failure))


def _plan(tx: Transaction, attempt: Attempt, analysis: Analysis, result: BuildResult) -> Plan:
    history, after = tx.history, attempt.built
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


def _as_parallel_change(graph: Graph, proposal: Proposal, callers: list[str]) -> Proposal:
    """Two nodes need each other, so this one is done compatibly and cleaned up afterwards."""
    node, edits, names = proposal.node, proposal.edits, ", ".join(dict.fromkeys(callers))
    why = (
        f"{node} and {names} need each other, so do {node} compatibly (expand), "
        f"migrate the callers in {names}, then remove the old form (contract)."
    )
    title = f"Remove the old form that {node} keeps for its callers (contract)"
    if all(known.title != title for known in graph.nodes.values()):
        edits = _with_clean_up(
            graph, edits, title, f"the old form is unused once {names} is done", callers
        )
    return replace(proposal, edits=edits, pattern="parallel change", pattern_why=why)


def _with_clean_up(
    graph: Graph, edits: tuple[Edit, ...], title: str, why: str, after: list[str]
) -> tuple[Edit, ...]:
    addition = Edit("add", drafts.next_id(edits), GOAL, title, f"anticipated: {why}")
    links = (Edit("link", addition.node, required) for required in after)
    return drafts.with_possible(graph, edits, [addition, *links])


def _with_advice(
    tx: Transaction, graph: Graph, proposal: Proposal, new: list[str], diff: str
) -> tuple[Proposal, str]:
    """As the model words it, or else why not. Each node keeps the real error that justifies it."""
    node, edits = proposal.node, proposal.edits
    briefing = replace(briefings.briefing(tx, node), attempt=diff, errors=proposal.errors)
    causes = tuple((change.title, change.error) for change in edits)
    advice = briefings.consult(tx, Consultation("nodes", briefing, causes))
    if len(advice.titles) == len(edits):
        worded = zip(edits, advice.titles, strict=True)
        edits = tuple(replace(one, title=title.strip() or one.title) for one, title in worded)
    if advice.pattern:
        proposal = replace(proposal, pattern=advice.pattern, pattern_why=advice.pattern_why)
    titles = {known.title.casefold() for known in graph.nodes.values()}
    after = new if node == GOAL else [node]
    for clean_up in advice.clean_ups[:MAX_CLEAN_UPS]:
        if clean_up.title.casefold() not in titles:
            edits = _with_clean_up(graph, edits, clean_up.title, clean_up.why, after)
    return replace(proposal, edits=edits), advice.failure
