"""Running the build commands, and saying what their ending means."""

from dataclasses import replace

from mikado.diagnostics import Project, Report, command_start, read_log, without_tests
from mikado.model.verdict import BuildResult, Outcome, Plan
from worker.builds import evidence
from worker.builds.checkout import Checkout
from worker.builds.gaps import with_gaps
from worker.builds.runner import Access, Runner, Step, heading
from worker.builds.slot import TREE
from worker.builds.supervision import explanation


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
        mask = runner.mask()

        def source(path: str) -> str | None:
            text = evidence.source_text(tree, path)
            return text and mask.text(text)

        project = Project(root, self._checkout.files.keys(), source)
        reports = (
            Report(one.name, mask.data(one.content)) if isinstance(one, Report) else one
            for one in evidence.reports(tree, self._plan.reports, step.began_ns)
        )
        commands = (*self._plan.setup, *self._plan.build)
        ours = {heading(command): command_start(command) for command in commands}
        lines = (ours.get(line, line) for line in evidence.lines(runner.log, runner.checkpoint))
        reading = read_log(lines, project, reports)
        result = BuildResult("green", log=evidence.excerpt(runner.log), reading=reading)
        if step.limit:
            reason = f"{subject} {explanation(step.limit, runner.settings, self._minutes)}"
            limit = "" if failure == "setup" else step.limit  # a slow download is not the code's
            stopped = step.failed[-1]
            return replace(result, outcome="limit", reason=reason, command=stopped, limit=limit)
        if step.failed:
            result = replace(result, outcome=failure, command=step.failed[0])
            return with_gaps(result, root, self._checkout.submodules, self._checkout.in_lfs())
        return result
