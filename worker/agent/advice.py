"""Questions for the model that need no work tree: the goal, a proposal's words, a guide."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field
from pydantic_ai import ModelRetry, ToolOutput

from mikado.model.jobs import Advice, CleanUp, Consultation
from worker.agent import prompting
from worker.agent.model import Failure, Limits, converse
from worker.agent.secrecy import leaks
from worker.agent.settings import AgentSettings

_LIMITS = Limits(requests=3, tokens=150_000, seconds=60)  # people are waiting for a comment
_SECONDS_TO_LOAD = 180  # a local server may first read the model from disk

_ONE_LINE = BeforeValidator(lambda text: " ".join(text.split()) if isinstance(text, str) else text)
Title = Annotated[str, Field(min_length=1, max_length=120), _ONE_LINE]
Sentence = Annotated[str, Field(max_length=400), _ONE_LINE]


def ask(
    settings: AgentSettings, consultation: Consultation, cancelled: Callable[[], bool]
) -> Advice:
    answers = {"goal": _goal, "nodes": _nodes(len(consultation.drafts)), "guide": _guide}
    ending = converse(
        settings,
        prompting.for_consultation(consultation),
        ToolOutput(answers[consultation.topic], name="answer"),
        _LIMITS,
        cancelled,
    )
    if isinstance(ending.answer, Failure):
        return Advice(failure=ending.answer.reason, tokens=ending.tokens)
    if leaks(settings, repr(ending.answer)):
        return Advice(failure="The model's answer held a secret.", tokens=ending.tokens)
    return replace(ending.answer, tokens=ending.tokens)


def prove(settings: AgentSettings) -> str | None:
    """Why the model did not make the one tool call that it was asked for."""
    limits = replace(_LIMITS, seconds=_SECONDS_TO_LOAD)
    answer = converse(
        settings, prompting.for_proof(), ToolOutput(_ready, name="answer"), limits, lambda: False
    ).answer
    return answer.reason if isinstance(answer, Failure) else None


def _ready(word: str = "") -> str:
    """Give the word that you were asked for."""
    return word


def _goal(outcome: Sentence) -> Advice:
    """Give the goal as an outcome, or an empty string to leave it as it is."""
    return Advice(text=outcome)


def _guide(plan: Annotated[str, Field(max_length=4000)]) -> Advice:
    """Give the plan, as numbered steps."""
    return Advice(text=plan.strip())


class _CleanUp(BaseModel):
    title: Title
    why: Sentence


def _nodes(drafts: int) -> Callable[..., Advice]:
    def answer(
        titles: list[Title],
        pattern: Sentence | None = None,
        pattern_why: Sentence | None = None,
        clean_ups: Sequence[_CleanUp] = (),
    ) -> Advice:
        """Give the proposal's words."""
        if len(titles) != drafts:
            raise ModelRetry(f"Give exactly {drafts} titles, one for each draft, in order.")
        justified = [CleanUp(item.title, item.why) for item in clean_ups if item.why]
        advice = Advice(titles=tuple(titles), clean_ups=tuple(justified))
        if pattern and pattern_why and pattern.lower().rstrip(".") not in ("none", "n/a"):
            return replace(advice, pattern=pattern, pattern_why=pattern_why)
        return advice

    return answer
