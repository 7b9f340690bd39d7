"""Any coding agent's command line, run in the sandbox."""

from dataclasses import replace

from mikado.model.jobs import Assignment, Delivery
from mikado.model.verdict import Plan
from worker.agent import prompting
from worker.agent.keys import access_for
from worker.agent.secrecy import scrub
from worker.agent.settings import AgentSettings
from worker.builds.errors import Unbuildable
from worker.builds.workspace import Workspace

_PROMPT_FILE = "prompt.md"
_LAST_LINES = 20  # of its output, as its account


def work(
    settings: AgentSettings, command: str, assignment: Assignment, plan: Plan, workspace: Workspace
) -> Delivery:
    prompt = f"{prompting.method()}\n{prompting.for_assignment(assignment, plan, requests=None)}"
    access, files = access_for(settings), {_PROMPT_FILE: prompt.encode(errors="replace")}
    variables = {**access.variables, "MIKADO_PROMPT_FILE": f"{workspace.inbox}/{_PROMPT_FILE}"}
    access = replace(access, variables=variables, files=files)
    try:
        ran = workspace.run(command, seconds=assignment.seconds_left, access=access)
    except Unbuildable as fault:
        return Delivery("unavailable", summary=fault.result.reason)
    said = "\n".join(scrub(settings, ran.output).strip().splitlines()[-_LAST_LINES:])
    if ran.limit:
        stopped = f"The agent's command was stopped at its {ran.limit} limit.\n{said}"
        return Delivery("exhausted", summary=stopped.strip())
    # Its diff counts whatever the status: agents exit with 0 after giving up, and 1 after success.
    return Delivery("finished", summary=said, exit_status=ran.status or 0)
