"""The agent as the gates see it. The model's libraries load on first use: they take seconds."""

import time
from collections.abc import Callable
from dataclasses import replace

from mikado.model.jobs import Advice, Assignment, Consultation, Delivery
from mikado.model.verdict import Plan
from worker.agent import command
from worker.agent.prompting import clip
from worker.agent.secrecy import scrub
from worker.agent.settings import AgentSettings
from worker.builds.workspace import Workspace

_LONGEST_SUMMARY = 2000


def carry_out(
    settings: AgentSettings,
    assignment: Assignment,
    plan: Plan,
    workspace: Workspace,
    cancelled: Callable[[], bool],
) -> Delivery:
    """Has the agent change the workspace, which the caller then snapshots. Raises Cancelled."""
    started = time.monotonic()
    if settings.agent_command:
        delivery = command.work(settings, settings.agent_command, assignment, plan, workspace)
    elif settings.model:
        from worker.agent import built_in

        delivery = built_in.work(settings, assignment, plan, workspace, cancelled)
    else:
        return Delivery("unavailable", summary="Set MIKADO_MODEL or MIKADO_AGENT_COMMAND first.")
    summary = clip(scrub(settings, delivery.summary), _LONGEST_SUMMARY)
    return replace(delivery, summary=summary, seconds=time.monotonic() - started)


def consult(
    settings: AgentSettings, consultation: Consultation, cancelled: Callable[[], bool]
) -> Advice:
    """Takes about a minute at most, and raises nothing but Cancelled."""
    if not settings.model:
        return Advice(failure="No model is set in MIKADO_MODEL.")
    from worker.agent import advice

    return advice.ask(settings, consultation, cancelled)


def prove(settings: AgentSettings) -> str | None:
    """Has the model make one tool call, and gives the reason if it does not."""
    from worker.agent import advice

    return advice.prove(settings)
