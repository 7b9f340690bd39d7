"""From failed checks to a result: whose errors are they, and are they errors at all?"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mikado.ci.red import Failed, red
from mikado.diagnostics.values import Diagnostic
from mikado.history import History, Sha
from mikado.model.ci import Check, Ci, Counted, Failure
from mikado.model.verdict import OUTAGE, BuildResult

MAX_LOGS = 12  # read for one commit

_MANIFEST = re.compile(
    r"(?:^|/)(?:[\w-]*(?:requirements|constraints)[\w.-]*\.(?:txt|in)|requirements/.*|Gemfile"
    r"|pyproject\.toml|setup\.(?:py|cfg)|Pipfile|package\.json|go\.(?:mod|sum)|Cargo\.toml"
    r"|composer\.json|pom\.xml|[^/]*[.-]lock(?:\.\w+)?|[^/]*\.(?:csproj|gradle|gradle\.kts))$"
)
_WORD = re.compile(r"[A-Za-z_]\w{2,}")
_KEYWORDS = {"self", "this", "import", "from", "return", "def", "class", "const", "let", "for"}
_SUMMARY_NAME = re.compile(
    r"\ball\b.*(?:green|pass|done|good|ok|checks|jobs)|\b(?:success|summary|gate|ok|passed|complete"
    r"|conclusion|required|results?|status|done|finish)\b",
    re.IGNORECASE,
)
_SUMMARY_SCRIPT = re.compile(r"alls-green|\bneeds\b|\b(?:success|failure|cancelled)\b", re.I)


@dataclass
class Blame:
    ci: Ci
    history: History
    counted: Counted
    commit: Sha
    base: Sha  # the tip of the branch that the pull request goes into
    before: Sha | None  # green code that the commit changes

    def result(self, checks: Sequence[Check]) -> BuildResult | None:
        """None while the base's own checks have yet to show what it brings along."""
        failed = self._with_causes(checks)
        links = tuple((check.name, check.url) for check, _ in failed)
        own = [(check, failure) for check, failure in failed if self._is_the_codes(failure)]
        if not own:
            check, failure = failed[0]
            how = "failed before the project's code ran"
            if failure.stage == "runner":
                how = "failed on its runner" if check.state == "failed" else ended_without(check)
            reason = f"The check `{check.name}` {how}. Re-run it."
            return BuildResult("unjudged", reason, log=failure.log, links=links)
        kept, reason = [], ""
        for check, failure in own:
            match self._without_the_base(check, failure):
                case None:
                    return None
                case str(reason):
                    pass
                case Failure() as rest:
                    kept.append((check, rest))
        if not kept:
            return BuildResult("unjudged", reason, log=own[0][1].log, links=links)
        cut = f"I read the logs of {MAX_LOGS} of the {len(checks)} checks that failed."
        return red(kept, cut if len(checks) > MAX_LOGS else "")

    def broken(self, checks: Sequence[Check]) -> set[str]:
        """Of checks that have no earlier result, those whose errors point at the change."""
        jobs = {
            check.job
            for check, failure in self._read(self.commit, checks)
            if (errors := failure.reading.diagnostics[:20])
            and all(self._concerns_the_change([error]) for error in errors)
        }
        return {check.name for check in checks if check.job in jobs}

    def _read(self, commit: Sha, checks: Sequence[Check]) -> list[Failed]:
        # A matrix repeats itself, so one job of each kind comes first.
        jobs = [check.job for check in checks]
        order = sorted(range(len(checks)), key=lambda at: jobs[:at].count(jobs[at]))
        chosen = [checks[at] for at in order[:MAX_LOGS]]
        return list(zip(chosen, self.ci.failures(commit, chosen), strict=True))

    def _with_causes(self, checks: Sequence[Check]) -> list[Failed]:
        """The jobs that another only sums up stand in for it, whether or not they count."""
        failed = dict(self._read(self.commit, checks))
        summaries = [check for check in failed if self._sums_up(check, failed[check])]
        for check in summaries:
            others = [
                other
                for other in self.ci.runs(self.commit).checks
                if other.suite == check.suite and other.state in ("failed", "no result")
                if other not in summaries and other.name not in self.counted.red
            ]
            if causes := self._read(self.commit, [o for o in others if o.state == "failed"]):
                del failed[check]
                failed.update(causes)
            elif others:
                del failed[check]
                failed[others[0]] = Failure("runner")
        return list(failed.items())

    def _sums_up(self, check: Check, failure: Failure) -> bool:
        """Whether the job only passes on the results of those that it needs."""
        if not check.event or failure.stage != "project" or failure.reading.tests_run:
            return False
        if any(error.file for error in failure.reading.diagnostics):
            return False
        lines = failure.command.splitlines()
        if all(re.match(r"\s*(?:echo |exit |false$)", line) for line in lines):
            return bool(lines or self.counted.basis != "green" or _SUMMARY_NAME.search(check.name))
        return bool(_SUMMARY_NAME.search(check.name) or _SUMMARY_SCRIPT.search(failure.command))

    def _is_the_codes(self, failure: Failure) -> bool:
        if failure.stage != "setup":
            return failure.stage == "project"
        changed = self.history.changed(self.before, self.commit) if self.before else ()
        files = {error.file for error in failure.reading.diagnostics if error.file}
        # Installing may compile the project, and the errors are then in the change's callers.
        compiled = failure.shows_the_code and any(not _MANIFEST.search(file) for file in files)
        may_break_it = (
            compiled or files.intersection(changed) or any(map(_MANIFEST.search, changed))
        )
        return bool(may_break_it) and not OUTAGE.search(failure.log)

    def _without_the_base(self, check: Check, failure: Failure) -> Failure | str | None:
        """A `pull_request` workflow builds the commit merged into the base, and so may other CI."""
        history, merged = self.history, failure.merged and self.history.resolve(failure.merged)
        base = merged or self.base
        fork = history.merge_base(self.commit, base)
        if check.event == "push" or fork is None or history.code(fork) == history.code(base):
            return failure
        there = [other for other in self.ci.runs(base).checks if other.name == check.name]
        states = {other.state for other in there}
        if states & {"queued", "running"} and not self.ci.is_overdue(base):
            return None
        theirs = [found for _, found in self._read(base, [o for o in there if o.state == "failed"])]
        known = {(e.file, e.message) for found in theirs for e in found.reading.diagnostics}
        is_merged = bool(failure.merged) or check.event == "pull_request"
        brought = set(history.changed(fork, base))
        if not is_merged:  # only a file that the branch lacks proves that it was
            brought -= set(history.files(self.commit))
        errors = failure.reading.diagnostics
        own = [e for e in errors if (e.file, e.message) not in known and e.file not in brought]
        # The base may be green by itself, and still break what the branch did before this change.
        earlier = set(history.changed(fork, self.before)) if self.before else set()
        is_doubtful = not states & {"passed", "failed"} or all(e.file in earlier for e in own)
        passes_unmerged = self._passes_unmerged(check)
        if is_merged and (passes_unmerged or (is_doubtful and not self._concerns_the_change(own))):
            own = []
        if own:
            return replace(failure, reading=replace(failure.reading, diagnostics=tuple(own)))
        if not (errors or theirs or passes_unmerged) and (not is_merged or "passed" in states):
            return failure
        if theirs:
            return (
                f"The check `{check.name}` fails on the base branch too, at {base[:7]}, and CI "
                "builds this branch merged into it. Have it run again once the base is green."
            )
        return (
            f"The check `{check.name}` fails for this branch merged into its base at {base[:7]}, "
            "and the failure may come from the base. Merge the base into this branch."
        )

    def _passes_unmerged(self, check: Check) -> bool:
        return any(
            (other.name, other.source, other.event) == (check.name, check.source, "push")
            for other in self.ci.runs(self.commit).checks
            if other.state == "passed" and not other.is_skipped
        )

    def _concerns_the_change(self, errors: Sequence[Diagnostic]) -> bool:
        """Whether an error is in a changed file, or names a word of a changed line."""
        if self.before is None:
            return True
        before, after = self.history.code(self.before), self.history.code(self.commit)
        changed, diff = self.history.changed(before, after), self.history.diff(before, after)
        words = set(_WORD.findall(" ".join(re.findall(r"(?m)^[+-].*", diff))))
        named = (" ".join(re.findall(r"['\"`‘].*?['\"`’]|\w+\(", e.message)) for e in errors)
        mentioned = _WORD.findall(" ".join((*named, *(error.source for error in errors))))
        in_changed = any(error.file in changed for error in errors)
        return in_changed or bool(words.intersection(mentioned) - _KEYWORDS)


def ended_without(check: Check) -> str:
    return f"ended without a result ({check.detail})"
