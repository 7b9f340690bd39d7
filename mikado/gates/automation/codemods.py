"""Leaves that the bot does with no agent, since the saved attempt says exactly what they are."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from mikado.codemods.draft import NotExact, Texts
from mikado.codemods.shims import marker, without_shims
from mikado.codemods.steps import Attempt, Step
from mikado.gates.automation import referee
from mikado.gates.branch import others
from mikado.gates.judge import briefings
from mikado.gates.transaction import Transaction
from mikado.graph.model import Graph
from mikado.history import Conflict, History, Sha
from mikado.model.state import SavedAttempt
from mikado.model.verdict import Failed, Inconclusive, Passed
from mikado.planning.node import mark_of
from mikado.planning.survey import TooIntricate
from mikado.planning.tree import Tree
from mikado.syntax.outline import Language, suffixes_of

_SUFFIXES = (*suffixes_of(Language.PYTHON), *suffixes_of(Language.TYPESCRIPT))


def land_a_leaf(tx: Transaction) -> bool:
    """Land the first true leaf whose exact edits are green. False if there is none."""
    for node in others.leaves(tx):
        try:
            code, saved = _code_for(tx, node)
        except (Conflict, NotExact, TooIntricate):
            continue
        if code == tx.code:
            continue
        match referee.verdict(tx, commit := referee.candidate(tx, code, node)):
            case Inconclusive(result, "setup"):
                raise tx.no_verdict(commit, result)
            case Passed(result) | Inconclusive(result, "unseen"):
                found = referee.review(tx, node, code, result)
                referee.land_or_stop(tx, replace(found, derived=saved.after))
                return True
            case Failed() | Inconclusive():
                continue
    return False


def _code_for(tx: Transaction, node: str) -> tuple[Sha, SavedAttempt]:
    graph = tx.graph()
    if (own := briefings.saved_attempt(tx, node)) and _shimmed(tx.history, tx.code, node):
        return applied(tx, node, own), own
    parent = graph.nodes[node].parent
    saved = briefings.saved_attempt(tx, parent) if parent else None
    if not own and parent and saved and (step := _steps(tx, graph, parent, saved).get(node)):
        return _after(tx.history, tx.code, step, saved), saved
    raise NotExact


def applied(tx: Transaction, node: str, saved: SavedAttempt) -> Sha:
    """The branch's code with the node's saved attempt, and without the shims that waited for it.

    The steps have rewritten the attempt's lines. So they are done to both of its sides as well,
    and what then differs is what remains of it. Raises `Conflict`.
    """
    history, graph = tx.history, tx.graph()
    before, after = history.code(saved.before), history.code(saved.after)
    if not _shimmed(history, tx.code, node):
        return history.merge(before, tx.code, after)
    for step in _steps(tx, graph, node, saved).values():
        with suppress(Conflict, NotExact, TooIntricate):  # so someone else did that one
            migrated = _after(history, after, step, saved) if step.is_migration else after
            before, after = _after(history, before, step, saved), migrated
    before, ours, after = (_unshimmed(history, code, node) for code in (before, tx.code, after))
    return history.merge(before, ours, after)


def _steps(tx: Transaction, graph: Graph, node: str, saved: SavedAttempt) -> dict[str, Step]:
    """For those of the node's children that are exact, in the order of execution."""
    children = (child for child in graph.order() if child in graph.nodes[node].children)
    marks = {child: mark for child in children if (mark := mark_of(graph.nodes[child].error or ""))}
    if not marks:
        return {}
    attempt = Attempt(node, briefings.saved_diff(tx, saved), _tree(tx.history, saved.after))
    steps = {child: attempt.step(mark, marks.values()) for child, mark in marks.items()}
    return {child: step for child, step in steps.items() if step}


def _after(history: History, code: Sha, step: Step, saved: SavedAttempt) -> Sha:
    if step.paths:
        before = history.code(saved.before)
        code = history.merge(before, code, history.graft(before, saved.after, step.paths))
    return _written(history, code, step.edit(_tree(history, code)))


def _shimmed(history: History, code: Sha, node: str) -> list[str]:
    return list(history.search(code, [marker(node)], _SUFFIXES))


def _unshimmed(history: History, code: Sha, node: str) -> Sha:
    paths = _shimmed(history, code, node)
    texts = {path: without_shims(_read(history, code, path) or "", node) for path in paths}
    return _written(history, code, texts)


def _tree(history: History, code: Sha) -> Tree:
    read, search = partial(_read, history, code), partial(history.search, code)
    return Tree(history.files(code), read, search, history.outlines)


def _read(history: History, code: Sha, path: str) -> str | None:
    """Text that `_written` turns into the same bytes again, whatever their encoding."""
    content = history.read(code, path)
    if content and _is_crlf(content):
        content = content.replace(b"\r\n", b"\n")
    return None if content is None else content.decode(errors="surrogateescape")


def _written(history: History, code: Sha, texts: Texts) -> Sha:
    for path, text in texts.items():
        if text is None:
            code = history.delete(code, path)
            continue
        content = text.encode(errors="surrogateescape")
        is_crlf = _is_crlf(history.read(code, path) or b"")
        code = history.write(code, path, content.replace(b"\n", b"\r\n") if is_crlf else content)
    return code


def _is_crlf(content: bytes) -> bool:
    return 0 < content.count(b"\r\n") == content.count(b"\n")
