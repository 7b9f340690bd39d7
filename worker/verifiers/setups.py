"""Telling a registry's outage from code that breaks its own setup."""

from collections.abc import Callable
from dataclasses import replace

from mikado.history import Sha
from mikado.model.verdict import OUTAGE, BuildResult, Plan
from worker.builds.builder import Builder
from worker.builds.checkout import Source
from worker.builds.errors import Unbuildable


def has_failed(result: BuildResult, plan: Plan) -> bool:
    return result.outcome == "setup" and result.command in plan.setup


def is_outage(result: BuildResult) -> bool:
    return bool(OUTAGE.search(result.log))


def try_again(
    builder: Builder, source: Source, control: Sha | None, plan: Plan, cancelled: Callable[[], bool]
) -> BuildResult:
    """The code is to blame only if its setup fails before and after other code's works."""
    control_works = False
    if control:
        try:
            with builder.workspace(replace(source, commit=control), plan, cancelled, fresh=True):
                control_works = True
        except Unbuildable:
            pass
    result = builder.build(source, plan, cancelled, fresh=True)
    if control_works and has_failed(result, plan) and not is_outage(result):
        reason = "This change breaks setup, which works without it."
        return replace(result, outcome="red", broke_setup=True, reason=reason)
    return result
