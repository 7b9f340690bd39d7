"""What the two checks say."""

from collections.abc import Mapping, Sequence
from typing import Any

from mikado.graph.model import Problem
from mikado.graph.wording import counted
from mikado.model import failures
from mikado.model.verdict import BuildResult
from worker.wording import markdown

MAX_ANNOTATIONS = 50  # in one request


def _annotation(path: str, line: int, level: str, message: str) -> dict[str, Any]:
    return {
        "path": path.encode(errors="replace").decode(),
        "start_line": max(line, 1),
        "end_line": max(line, 1),
        "annotation_level": level,
        "message": markdown.clip(message, 4000) or "error",
    }


def _run(passed: bool, title: str, summary: Sequence[str], notes: list[Any]) -> dict[str, Any]:
    output = {"title": title, "summary": "\n".join(summary), "annotations": notes[:MAX_ANNOTATIONS]}
    return {"conclusion": "success" if passed else "failure", "output": output}


def graph(problems: Mapping[str, Sequence[Problem]]) -> dict[str, Any]:
    found = [(path, problem) for path, listed in problems.items() for problem in listed]
    found.sort(key=lambda pair: pair[1].severity != "error")
    errors = sum(problem.severity == "error" for _, problem in found)
    if not problems:
        title = "No graph changed"
    elif errors:
        title = counted(errors, "problem")
    else:
        title = f"Valid, with {counted(len(found), 'warning')}" if found else "Valid"
    summary = [f"{title}.", ""]
    for path, problem in found[:MAX_ANNOTATIONS]:
        place = markdown.code(f"{path}:{problem.line}", 200)
        summary.append(f"- {place} {problem.severity}: {markdown.text(problem.message, 300)}")
    if len(found) > MAX_ANNOTATIONS:
        summary += ["", "`mikado-bot validate` lists the rest."]
    levels = {"error": "failure", "warning": "warning"}
    notes = [_annotation(path, p.line, levels[p.severity], p.message) for path, p in found]
    return _run(not errors, title, [markdown.clip("\n".join(summary), 60_000)], notes)


def build(result: BuildResult) -> dict[str, Any]:
    diagnostics, tests = result.reading.diagnostics, result.reading.tests_run
    known = failures.names(result.known)
    if result.green:
        title = "Green" if tests is None else f"Green, {counted(tests, 'test')}"
        title = "Green, but no test ran" if tests == 0 else title
        title += f", {counted(len(known), 'known failure')}" if known else ""
    elif result.tests_lost:
        title = "Red, fewer tests ran"
    elif result.outcome == "red":
        errors = sum(diagnostic.count for diagnostic in diagnostics)
        title = f"Red, {counted(errors, 'error')}" if errors else "Red"
    else:
        title = "Setup failed" if result.outcome == "setup" else "Stopped at a limit"
    summary = [str(markdown.text(result.reason)) or f"{title}."]
    if known:
        listed = markdown.block("\n".join(known), 10_000)
        summary += ["", "Known failures, which the base branch has too:", "", listed]
    if result.links:
        summary += ["", ", ".join(markdown.link(*check) for check in result.links[:20])]
    if result.flaky:
        names = ", ".join(markdown.code(name, 200) for name in result.flaky[:20])
        summary += ["", f"Flaky, since a rerun changed the result: {names}."]
    for report in result.reading.unread_reports:
        name, reason = markdown.code(report.name, 300), markdown.text(report.reason)
        summary += ["", f"The report {name} {reason}, so errors may be missing."]
    if result.log and not result.green:
        summary += ["", markdown.block(result.log, 30_000)]
    placed = [] if result.green else [found for found in diagnostics if found.file]
    notes = [_annotation(d.file or "", d.line or 1, "failure", d.message) for d in placed]
    return _run(result.green, title, summary, notes)


def shared_head(numbers: Sequence[int]) -> dict[str, Any]:
    others = ", ".join(f"#{number}" for number in numbers)
    summary = (
        f"This passes here, but fails in {others}, whose head is the same commit. GitHub keeps "
        "checks by commit, so a pass would hide that failure. Fix it there, or close it."
    )
    return _run(False, f"Fails in {others}, which has the same head", [summary], [])


def while_locked(run: dict[str, Any]) -> dict[str, Any]:
    note = "**The conversation is locked**, so I cannot comment. Unlock it, and I will go on."
    return run | {"output": run["output"] | {"summary": f"{note}\n\n{run['output']['summary']}"}}
