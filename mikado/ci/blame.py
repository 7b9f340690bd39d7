"""From failed checks to a result: whose errors are they, and are they errors at all?"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mikado.diagnostics.values import Diagnostic, Reading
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

Failed = tuple[Check, Failure]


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
            where = (
                "on its runner" if failure.stage == "runner" else "before the project's code ran"
            )
            reason = f"The check `{check.name}` failed {where}. Re-run it."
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
        return self._red(kept)

    def _read(self, commit: Sha, checks: Sequence[Check]) -> list[Failed]:
        # A matrix repeats itself, so one job of each kind comes first.
        kinds = [check.name.partition(" (")[0] for check in checks]
        order = sorted(range(len(checks)), key=lambda at: kinds[:at].count(kinds[at]))
        chosen = [checks[at] for at in order[:MAX_LOGS]]
        return list(zip(chosen, self.ci.failures(commit, chosen), strict=True))

    def _with_causes(self, checks: Sequence[Check]) -> list[Failed]:
        """A job that only sums up others shows no error. Those that it sums up stand in for it."""
        failed = self._read(self.commit, checks)
        for check, failure in list(failed):
            if check.event and failure.stage == "project" and not _located(failure):
                others = [
                    other
                    for other in self.ci.runs(self.commit).checks
                    if other.suite == check.suite and other.state in ("failed", "no result")
                    if other.name not in (*self.counted.names, *self.counted.red)
                ]
                causes = self._read(self.commit, [o for o in others if o.state == "failed"])
                if others and (
                    self.counted.basis != "green" or any(map(_located, dict(causes).values()))
                ):
                    failed.remove((check, failure))
                    failed += causes or [(others[0], Failure("runner"))]
        return list(dict(failed).items())

    def _is_the_codes(self, failure: Failure) -> bool:
        if failure.stage != "setup":
            return failure.stage == "project"
        changed = self.history.changed(self.before, self.commit) if self.before else ()
        in_changed = any(error.file in changed for error in failure.reading.diagnostics)
        may_break_it = in_changed or any(map(_MANIFEST.search, changed))
        return may_break_it and not OUTAGE.search(failure.log)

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
        if is_merged and not states & {"passed", "failed"} and not self._concerns_the_change(own):
            own = []
        if own:
            return replace(failure, reading=replace(failure.reading, diagnostics=tuple(own)))
        if not (errors or theirs) and (not is_merged or "passed" in states):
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

    def _red(self, failed: Sequence[Failed]) -> BuildResult:
        """An error that several jobs have is one error, however each of them words it."""
        errors: list[Diagnostic] = []
        for _, failure in failed:
            seen = {(error.file, error.line or error.message) for error in errors}
            found = failure.reading.diagnostics
            errors += (e for e in found if (e.file, e.line or e.message) not in seen)
        check, first = next((pair for pair in failed if pair[1].reading.diagnostics), failed[0])
        read = {one.name.partition(" (")[0] for one, found in failed if found.reading.diagnostics}
        silent = {one.name.partition(" (")[0]: one for one, _ in reversed(failed)}
        if errors or len(silent) > 1:
            errors += (_naming(one) for kind, one in silent.items() if kind not in read)
        tests = dict.fromkeys(name for error in errors for name in error.tests)
        reading = Reading(
            tuple(errors), first.reading.tests_run, tuple(tests), first.reading.may_hide_more
        )
        unread = [
            f"The log of `{one.name}` {found.unread}." for one, found in failed if found.unread
        ]
        return BuildResult(
            "red",
            " ".join(unread[:3]),
            first.command or check.name,
            first.log or _naming(check).message,
            reading,
            broke_setup=all(failure.stage == "setup" for _, failure in failed),
            links=tuple((one.name, one.url) for one, _ in failed),
        )


_KEYWORDS = {"self", "this", "import", "from", "return", "def", "class", "const", "let", "for"}


def _located(failure: Failure) -> bool:
    return any(error.file for error in failure.reading.diagnostics)


def _naming(check: Check) -> Diagnostic:
    said = f": {check.detail}" if check.detail else ""
    return Diagnostic(None, None, f"The check `{check.name}` failed{said}", tool="check")
