"""What the gates ask of an agent or a model, and what comes back. None of it is trusted."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Briefing:
    """What every prompt carries."""

    goal: str
    graph: str = ""  # the graph file's text
    node: str = "goal"
    title: str = ""
    errors: tuple[str, ...] = ()  # why the node exists, or what its attempt broke
    attempt: str = ""  # the node's saved or pending attempt, as a diff
    directions: tuple[str, ...] = ()  # approvers' reasons for rejecting earlier tries
    house_rules: str = ""  # the repository's AGENTS.md


@dataclass(frozen=True)
class Assignment:
    """A change to make in the sandbox, starting from the commit `base`."""

    task: Literal["explore", "implement"]
    base: str
    briefing: Briefing
    feedback: str = ""  # why the referee turned down the previous try
    round: int = 0  # tells one try from the next
    tokens_left: int = 1_000_000
    seconds_left: int = 1800


@dataclass(frozen=True)
class Delivery:
    """What an agent left behind."""

    outcome: Literal[
        "finished",  # it believes that the task is done, with or without a change
        "failed",  # it gave up, or answered nonsense
        "exhausted",  # out of time, tokens or requests
        "unavailable",  # the provider or the sandbox is down
    ]
    commit: str | None = None  # its work tree, as a child of `base`; None if unchanged
    summary: str = ""  # its own account, or why it failed
    ignored: tuple[str, ...] = ()  # paths that it changed and may not
    exit_status: int = 0  # of a command; it only tells a crash from finding nothing to change
    tokens: int = 0
    seconds: float = 0


@dataclass(frozen=True)
class Consultation:
    """A question for the model that needs no work tree."""

    topic: Literal["goal", "nodes", "guide"]
    briefing: Briefing
    drafts: tuple[tuple[str, str], ...] = ()  # for "nodes": each cause's title and error


@dataclass(frozen=True)
class CleanUp:
    title: str
    why: str


@dataclass(frozen=True)
class Advice:
    """The model's answer. Empty fields mean that it had none, and the bot's own words stand."""

    text: str = ""  # the restated goal, or the guide's plan
    titles: tuple[str, ...] = ()  # one for each draft, in order
    clean_ups: tuple[CleanUp, ...] = ()
    pattern: str = ""
    pattern_why: str = ""
    failure: str = ""  # why there is no answer
    tokens: int = 0
