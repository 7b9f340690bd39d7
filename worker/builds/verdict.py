"""Running the build commands, and saying what their ending means."""

import re
from dataclasses import replace

from mikado.builds import BuildResult, Outcome, Plan
from mikado.diagnostics import Project, read_log, without_tests
from worker.builds import evidence
from worker.builds.checkout import Checkout
from worker.builds.runner import Access, Runner, Step, heading
from worker.builds.slot import TREE
from worker.builds.supervision import explanation

_LFS_POINTER = "version https://git-lfs"
_ABSENT = re.compile(
    r"no such file|not found|cannot (find|open)|can't open|could not (find|read)|failed to read"
    r"|does not (exist|contain)|no module named|no rule to make|ENOENT",
    re.IGNORECASE,
)


class Judge:
    def __init__(self, plan: Plan, checkout: Checkout, runner: Runner) -> None:
        self._plan, self._checkout, self._runner = plan, checkout, runner
        self._minutes = min(plan.timeout_minutes, runner.settings.build_minutes)
        self.seconds = self._minutes * 60

    def build(self) -> BuildResult:
        step = self._runner.step(self._plan.build, self.seconds, Access(), keep_going=True)
        result = self._result(step, "red", "The build")
        # A compiler's errors will not go away, but an unknown test runner's failures may.
        located = any(diagnostic.file for diagnostic in result.reading.diagnostics)
        tests_failed = bool(result.reading.failed_tests) or not located
        if result.outcome == "red" and self._plan.retry_flaky and tests_failed:
            return self._rerun(step, result)
        return result

    def failed_setup(self, step: Step) -> BuildResult:
        result = self._result(step, "setup", "Setup")
        if result.reason:
            return result
        reason = (
            "The setup command failed, so nothing was built. Fix what its log shows, or set "
            "`setup` in .github/mikado.yml, then retry."
        )
        if not self._runner.settings.setup_network:
            reason += " On this worker setup has no network (MIKADO_SETUP_NETWORK)."
        return replace(result, reason=reason)

    def _rerun(self, step: Step, first: BuildResult) -> BuildResult:
        again = self._runner.step(step.failed, self.seconds, Access(), keep_going=True)
        second = self._result(again, "red", "The build")
        before, after = first.reading.failed_tests, second.reading.failed_tests
        if second.green:
            reading = replace(second.reading, tests_run=first.reading.tests_run)
            return replace(second, reading=reading, flaky=before or step.failed)
        ran_all = (second.reading.tests_run or 0) >= (first.reading.tests_run or 1)
        if second.outcome != "red" or not (after or ran_all):
            return first  # the rerun did not get as far as the tests
        flaky = tuple(sorted(set(before) ^ set(after)))
        return replace(first, reading=without_tests(first.reading, flaky), flaky=flaky)

    def _result(self, step: Step, failure: Outcome, subject: str) -> BuildResult:
        runner, tree = self._runner, self._runner.root / TREE
        root = runner.sandbox.places(runner.root).tree
        project = Project(
            root, self._checkout.files.keys(), lambda p: evidence.source_text(tree, p)
        )
        reports = evidence.reports(tree, self._plan.reports, step.began_ns)
        ours = {heading(command) for command in (*self._plan.setup, *self._plan.build)}
        lines = (line for line in evidence.lines(runner.log, runner.checkpoint) if line not in ours)
        reading = read_log(lines, project, reports)
        result = BuildResult("green", log=evidence.excerpt(runner.log), reading=reading)
        if step.limit:
            reason = f"{subject} {explanation(step.limit, runner.settings, self._minutes)}"
            return replace(result, outcome="limit", reason=reason, command=step.failed[-1])
        if step.failed:
            return self._with_gaps(replace(result, outcome=failure, command=step.failed[0]))
        return result

    def _with_gaps(self, result: BuildResult) -> BuildResult:
        """Name what the checkout lacks. It is the fault only if the log points at it."""
        submodules, large = self._checkout.submodules, self._checkout.in_lfs()
        if not submodules and not large:
            return result
        gaps = [
            f"{kind} ({', '.join(f'`{path}`' for path in paths[:3])}{', …' * (len(paths) > 3)})"
            for kind, paths in (("submodules", submodules), ("Git LFS files", large))
            if paths
        ]
        reason = (
            f"The bot does not fetch this repository's {' or '.join(gaps)}. If the build needs "
            "them, download them in `setup`, or leave those tests out of `build`."
        )
        messages = [diagnostic.message for diagnostic in result.reading.diagnostics]
        complaints = [line for line in result.log.splitlines() + messages if _ABSENT.search(line)]
        blamed = (
            bool(large and _LFS_POINTER in result.log)
            or _names_any("\n".join(complaints), submodules)
            or _names_any("\n".join(messages), large)
        )
        return replace(result, outcome="setup" if blamed else result.outcome, reason=reason)


def _names_any(text: str, paths: list[str]) -> bool:
    """Whether `text` holds one of the paths, also as a dotted module name."""
    return any(
        re.search(rf"(?<![\w-]){re.escape(spelling)}(?![\w-])", text)
        for path in paths
        for spelling in (path, path.replace("/", "."))
        if spelling in text
    )
