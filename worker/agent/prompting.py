"""Fills in the files under prompts/, keeping the repository's text apart and within bounds."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined

from mikado.model.jobs import Assignment, Consultation
from mikado.model.verdict import Plan


def method() -> str:
    return _PROMPTS.get_template("method.md").render()


def for_assignment(assignment: Assignment, plan: Plan, *, requests: int | None) -> str:
    """`requests` is None for an agent that brings its own tools."""
    return _PROMPTS.get_template(f"{assignment.task}.md").render(
        briefing=assignment.briefing,
        feedback=assignment.feedback,
        seconds=assignment.seconds_left,
        plan=plan,
        requests=requests,
    )


def for_consultation(consultation: Consultation) -> str:
    return _PROMPTS.get_template(f"{consultation.topic}.md").render(
        briefing=consultation.briefing, drafts=consultation.drafts
    )


def for_proof() -> str:
    return _PROMPTS.get_template("proof.md").render()


def clip(text: str, limit: int) -> str:
    """The head and the tail, where logs and diffs say the most."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[{len(text) - 2 * half} characters left out]\n{text[-half:]}"


def _data(text: str, name: str, limit: int) -> str:
    inert = re.sub(r"<(?=\s*+/?\s*+data\b)", "&lt;", clip(text, limit), flags=re.IGNORECASE)
    return f'<data name="{name}">\n{inert.rstrip()}\n</data>'


def _line(text: str, limit: int) -> str:
    return " ".join(clip(text, limit).split())


_PROMPTS = Environment(
    loader=PackageLoader("worker.agent", "prompts"),
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_PROMPTS.filters |= {"data": _data, "line": _line}
