"""A commit's verdict from its checks, or from those of a commit that has the same code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from mikado.ci import counting
from mikado.ci.blame import MAX_LOGS, Blame, ended_without
from mikado.history import Commit, History, Sha
from mikado.model.ci import Check, Ci, Counted, Runs
from mikado.model.jobs import Build, Checks
from mikado.model.verdict import BuildResult, Verdict, verdict_of


@dataclass
class CiVerifier:
    ci: Ci
    history: History
    counted: Counted
    head: Sha  # of the branch, as it is pushed
    base: Sha

    def verdict(self, build: Build) -> Verdict | None:
        found = self.outcome(build)
        return None if isinstance(found, Checks) else verdict_of(found)

    def outcome(self, build: Build) -> BuildResult | Checks:
        """The result, or the checks that it waits for."""
        others: list[BuildResult | Checks] = []
        red = None
        for commit in (alike := self._alike(build.commit)):
            found = self._of(commit, build.control)
            if isinstance(found, Checks) or found.outcome not in ("green", "red"):
                others.append(found)
            elif found.green or not self._inherits(commit):
                return found if found.green else red or found
            else:
                red = red or found
        if red:
            return red
        if waiting := [found for found in others if isinstance(found, Checks)]:
            return waiting[0]
        unjudged = [found for found in others if isinstance(found, BuildResult)]
        if self.head in alike:
            return replace(unjudged[0], accept_at=self.ci.accept_at())
        why = "CI builds only the last commit of a push, and has no result for this code."
        return BuildResult("unseen", next((one.reason for one in unjudged if one.links), why))

    def _inherits(self, sha: Sha) -> bool:
        """A flaky run on the bot's tick, graph commit or revert takes back no green verdict."""
        commit, code = self.history.commit(sha), self.history.code
        is_same = [code(parent) for parent in commit.parents] == [code(sha)]
        return commit.by_bot and (is_same or _is_revert(commit))

    @cached_property
    def _line(self) -> Sequence[Commit]:
        """The branch's commits, newest first, and last the one where it leaves its base."""
        fork = self.history.merge_base(self.head, self.base)
        own = self.history.between(self.head, self.base)[::-1]
        return [*own, *([self.history.commit(fork)] if fork else [])]

    def _alike(self, sha: Sha) -> list[Sha]:
        """The commits whose checks speak for that one, newest first.

        Graph commits and ticks share their neighbours' checks. Code that is pushed a second time is
        judged anew, unless a revert returns to it.
        """
        history, code = self.history, self.history.code(sha)
        same = [commit for commit in self._line if history.code(commit.sha) == code]
        if all(commit.sha != sha for commit in same):
            is_upstream = history.is_ancestor(sha, self.base)
            return [sha] if is_upstream else [commit.sha for commit in same]
        joined, shas = {sha}, {commit.sha for commit in same}
        for commit in (*same, *reversed(same)):  # towards its parents, then towards its children
            if (pair := {commit.sha, *commit.parents[:1]} & shas) & joined:
                joined |= pair
        run = [commit for commit in same if commit.sha in joined]
        return [commit.sha for commit in (same if _is_revert(run[-1]) else run)]

    def _of(self, commit: Sha, before: Sha | None) -> BuildResult | Checks:
        runs = self.ci.runs(commit)
        checks = counting.counted_in(runs, self.counted)
        checks += self._reasons_for_skipping(checks, runs, before)
        missing = counting.missing_in(runs, self.counted)
        is_upstream = commit != self.head and self.history.is_ancestor(commit, self.base)
        if checks and is_upstream and not runs.is_busy:
            missing = []  # some workflows run only for pull requests
        unfinished = [check for check in checks if check.state in ("queued", "running")]
        waiting = Checks(commit, (*dict.fromkeys(check.name for check in unfinished), *missing))
        failed = [check for check in checks if check.state == "failed"]
        if unfinished and 0 < len(failed) <= MAX_LOGS:
            self.ci.failures(
                commit, failed
            )  # now, so that the last check's end is answered at once
        if any(check.state == "running" for check in checks) or (missing and runs.is_busy):
            return waiting
        if (unfinished or (missing and runs.unfinished)) and not self.ci.is_overdue(commit):
            return waiting
        if failed:
            blame = Blame(self.ci, self.history, self.counted, commit, self.base, before)
            result = blame.result(failed)
            if result is None:
                return Checks(self.base, tuple(check.name for check in failed))
            return replace(result, accept_at=self.ci.accept_at())
        if ended := [check for check in checks if check.state == "no result"]:
            reason = f"The check `{ended[0].name}` {ended_without(ended[0])}."
            links = tuple((check.name, check.url) for check in ended)
            return BuildResult("unjudged", f"{reason} I wait for a re-run.", links=links)
        if not waiting.names:
            return BuildResult("green")
        if commit == self.head and not self.ci.is_overdue(commit):
            return waiting
        return BuildResult("unjudged", never_reported(waiting.names))

    def _reasons_for_skipping(
        self, checks: Sequence[Check], runs: Runs, before: Sha | None
    ) -> list[Check]:
        """Actions skips a job when one that it needs has failed. That one then counts for it."""
        suites = {check.suite for check in checks if check.is_skipped and check.event}
        others = [
            other
            for other in runs.checks
            if other.suite in suites and other.state in ("failed", "no result")
            if other not in checks and other.name not in self.counted.red
        ]
        earlier = self.ci.runs(before).checks if others and before else ()
        always_red = {check.name for check in earlier if check.state == "failed"}
        return [other for other in others if other.name not in always_red]


def _is_revert(commit: Commit) -> bool:
    return commit.subject.lower().startswith("revert")


def never_reported(names: Sequence[str]) -> str:
    listed = ", ".join(f"`{name}`" for name in names[:5]) or "any check"
    return (
        f"CI has not reported {listed} in time. A conflict with the base, a path filter, "
        "`[skip ci]` or a wait for approval or a runner may hold it up. Remove that cause and "
        "push, or name the checks that count under `checks` in .github/mikado.yml."
    )
