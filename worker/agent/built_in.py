"""The built-in agent: the model is called from the worker, and its tools run in the sandbox."""

from collections.abc import Callable

from pydantic_ai import ToolOutput

from mikado.model.jobs import Assignment, Delivery
from mikado.model.verdict import Plan
from worker.agent import prompting
from worker.agent.model import Ending, Failure, Limits, converse
from worker.agent.settings import AgentSettings
from worker.agent.tools import Toolbox
from worker.builds.workspace import Workspace


def work(
    settings: AgentSettings,
    assignment: Assignment,
    plan: Plan,
    workspace: Workspace,
    cancelled: Callable[[], bool],
) -> Delivery:
    limits = Limits(settings.agent_requests, assignment.tokens_left, assignment.seconds_left)
    toolbox = Toolbox(workspace, seconds=limits.seconds, command_seconds=plan.timeout_minutes * 60)
    ending: Ending[str | Failure] = converse(
        settings,
        prompting.for_assignment(assignment, plan, requests=limits.requests),
        [ToolOutput(_finish, name="finish"), ToolOutput(_give_up, name="give_up")],
        limits,
        cancelled,
        toolbox.tools(),
    )
    if isinstance(ending.answer, Failure):
        return Delivery(ending.answer.outcome, summary=ending.answer.reason, tokens=ending.tokens)
    return Delivery("finished", summary=ending.answer, tokens=ending.tokens)


def _finish(summary: str) -> str | Failure:
    """Hand the work tree to the bot.

    Args:
        summary: Two or three sentences for the maintainers: what you changed, and why.
    """
    return summary


def _give_up(reason: str) -> str | Failure:
    """Stop, and have your changes thrown away.

    Args:
        reason: What stands in the way, for the person who takes over.
    """
    return Failure("failed", f"The model gave up: {reason}")
