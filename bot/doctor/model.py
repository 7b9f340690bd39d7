"""Whether the operator's model answers, and can call a tool."""

from collections.abc import Iterator

from bot.doctor.finding import Finding
from worker.agent import run as agent
from worker.settings import Settings


def examine(settings: Settings) -> Iterator[Finding]:
    if not settings.model:
        return
    if failure := agent.prove(settings):
        fix = "Check MIKADO_MODEL and its address and key. It must support tools (docs/agents.md)."
        yield Finding("FAIL", "model", f"{settings.model} made no tool call. {failure}", fix)
    else:
        yield Finding("ok", "model", f"{settings.model} made a tool call")
