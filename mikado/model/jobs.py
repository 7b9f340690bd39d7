"""The slow work that a decision may wait for. Nothing from an agent or a model is trusted."""

from typing import Literal, Protocol

from mikado.history import Sha
from mikado.model.failures import Test
from mikado.model.value import Value
from mikado.model.verdict import Verdict


class Briefing(Value):
    """What every prompt carries."""

    goal: str
    graph: str = ""  # the graph file's text
    node: str = "goal"
    title: str = ""
    errors: tuple[str, ...] = ()  # why the node exists, or what its attempt broke
    attempt: str = ""  # the node's saved or pending attempt, as a diff
    directions: tuple[str, ...] = ()  # approvers' reasons for rejecting earlier tries
    house_rules: str = ""  # the repository's AGENTS.md
    known_failures: tuple[str, ...] = ()  # tests that fail on the base too


class Assignment(Value):
    """A change to make in the sandbox, starting from the commit `base`."""

    task: Literal["explore", "implement"]
    base: str
    briefing: Briefing
    feedback: str = ""  # why the referee turned down the previous try
    round: int = 0  # tells one try from the next
    tokens_left: int = 1_000_000
    seconds_left: int = 1800


class Delivery(Value):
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


class Consultation(Value):
    """A question for the model that needs no work tree."""

    topic: Literal["goal", "nodes", "guide"]
    briefing: Briefing
    drafts: tuple[tuple[str, str], ...] = ()  # for "nodes": each cause's title and error


class CleanUp(Value):
    title: str
    why: str


class Advice(Value):
    """The model's answer. Empty fields mean that it had none, and the bot's own words stand."""

    text: str = ""  # the restated goal, or the guide's plan
    titles: tuple[str, ...] = ()  # one for each draft, in order
    clean_ups: tuple[CleanUp, ...] = ()
    pattern: str = ""
    pattern_why: str = ""
    failure: str = ""  # why there is no answer
    tokens: int = 0


class Build(Value):
    commit: Sha
    retried_by: str = ""
    control: Sha | None = None  # other code, whose setup shows whether a failed one is an outage
    command: str = ""  # the goal's test, which only a sandbox runs, in place of the build
    # Only these, for up to that long. It fails only if they fail here and pass on `control`.
    tests: tuple[Test, ...] = ()
    seconds: float = 0


class Checks(Value):
    """What CI has yet to report. It is only waited for."""

    commit: Sha
    names: tuple[str, ...]


Job = Build | Assignment | Consultation


class Verifier(Protocol):
    """A source of verdicts. It owns their cache, and what counts as the same build."""

    def verdict(self, build: Build) -> Verdict | None:
        """None until the build has ended."""


class Results(Protocol):
    """The agent's and the model's jobs. Each method gives None for one that has not ended."""

    def delivery(self, job: Assignment) -> Delivery | None: ...

    def advice(self, job: Consultation) -> Advice | None: ...


class Automation(Value):
    """Whether there is an agent or a model, and a refactoring's budget for them."""

    agent: bool = False
    model: bool = False
    tries: int = 3
    new_nodes: int = 10
    minutes: int = 60
    tokens: int = 2_000_000
