"""Running the build commands, and saying what their ending means."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from mikado.diagnostics.log import plain
from mikado.diagnostics.reading import read_log, without_tests
from mikado.diagnostics.tasks import command_start
from mikado.diagnostics.values import Project, Reading, Report, UnreadReport
from mikado.model.failures import FailedCommand, Failure, failures_in, passed_in
from mikado.model.verdict import BuildResult, Outcome, Plan
from worker.builds import evidence, flakes, services
from worker.builds.checkout import Checkout
from worker.builds.doubts import doubt, last_words
from worker.builds.gaps import with_gaps
from worker.builds.runner import Access, Runner, Step, heading
from worker.builds.sandbox import Limit
from worker.builds.settings import MEGABYTE
from worker.builds.slot import TREE
from worker.builds.supervision import explanation

Reports = tuple[Report | UnreadReport, ...]


@dataclass(frozen=True)
class _Run:
    """One run of one build command."""

    command: str
    step: Step
    log: Path
    reports: Reports  # read at once, since a second run writes them anew
    reading: Reading
    doubt: str = ""  # see `FailedCommand`
    flaky: tuple[str, ...] = ()
    again: tuple[Failure, ...] = ()  # how its tests failed the second time

    @property
    def tests_run(self) -> int:
        return self.reading.tests_run or 0

    @property
    def has_failed(self) -> bool:
        is_excused = not self.doubt and set(self.flaky).issuperset(self.reading.failed_tests)
        return bool(self.step.limit or (self.step.failed and not is_excused))

    def as_failed(self) -> FailedCommand:
        reading = without_tests(self.reading, self.flaky)
        again = {(failure.test, failure.line): failure for failure in self.again}
        failures = (f.allowing_for(again.get((f.test, f.line), f)) for f in failures_in(reading))
        return FailedCommand(self.command, reading, tuple(failures), self.doubt)


class Judge:
    def __init__(
        self,
        plan: Plan,
        checkout: Checkout,
        runner: Runner,
        proven: flakes.Proven,
        is_edited: Callable[[], bool],
    ) -> None:
        self._plan, self._checkout, self._runner = plan, checkout, runner
        self._proven, self._is_edited = proven, is_edited
        self._minutes = min(plan.timeout_minutes, runner.settings.build_minutes)
        self.seconds = self._minutes * 60
        self._rerun_seconds = self.seconds  # left, for all second runs together
        self._count = 0

    def build(self) -> BuildResult:
        """Raises Unbuildable if a service fails."""
        runs: list[_Run] = []
        left, limit = self.seconds, None
        with services.running(self._runner, self._plan.services, 2 * self.seconds) as session:
            for command in self._plan.build:
                run = self._run(session.runner, command, left)
                left -= run.step.seconds
                if run.step.failed and not run.step.limit and self._plan.retry_flaky:
                    run = self._rerun(session.runner, run)  # before later commands change the tree
                runs.append(run)
                if limit := run.step.limit or self._excess(runs):
                    break
            if any(run.has_failed for run in runs):
                session.check_alive()
        return self._summary(runs, limit)

    def failed_setup(self, step: Step) -> BuildResult:
        reading = self._read(self._runner.log, self._reports(step))
        result = self._result(reading, step.failed, step.limit, "setup")
        if result.reason:
            return result
        reason = (
            "The setup command failed, so nothing was built. Fix what its log shows, or set "
            "`setup` in .github/mikado.yml, then retry."
        )
        if not self._runner.settings.setup_network:
            reason += " On this worker setup has no network (MIKADO_SETUP_NETWORK)."
        return replace(result, reason=reason)

    def _run(self, runner: Runner, command: str, seconds: float, instead: str = "") -> _Run:
        access = Access(last_words=last_words(command, self._source))
        step = runner.step([instead or command], seconds, access)
        self._count += 1
        log = runner.log.rename(runner.log.with_suffix(f".{self._count}"))
        reports = self._reports(step)
        reading = self._read(log, reports, command)
        why = ""
        if step.failed:
            why = doubt(command, step.status or 0, reading, self._lines(log), self._source)
        retried = flakes.retried_by_the_runner(self._lines(log))
        return _Run(command, step, log, reports, reading, why, passed_in(reading, retried))

    def _run_again(self, runner: Runner, command: str, instead: str = "") -> _Run:
        run = self._run(runner, command, self._rerun_seconds, instead)
        self._rerun_seconds -= run.step.seconds
        return run

    def _rerun(self, runner: Runner, first: _Run) -> _Run:
        """The run that counts, with the tests that have turned out to be flaky."""
        command, tests = first.command, first.reading.failed_tests
        if not tests:
            # An unknown runner's failure may pass. A compiler's will not, and a formatter's would.
            is_located = any(found.file for found in first.reading.diagnostics)
            if is_located or self._is_edited():
                return first
            return self._compare(first, self._run_again(runner, command))
        if len(tests) > flakes.MOST_ALONE:
            return first
        # A later command may check the coverage, which a partial run would overwrite.
        later = self._plan.build[self._plan.build.index(command) + 1 :]
        alone = flakes.only_failed(command, first.reading, self._source)
        if alone and not any("coverage" in other for other in later):
            second = self._run_again(runner, command, alone)
            if second.tests_run >= first.tests_run > 0 and not second.doubt:  # all of them ran
                return self._compare(first, second)
            first = replace(first, again=failures_in(second.reading))
            passed = passed_in(second.reading, tests)
            if second.step.limit or not passed:
                return first
            is_sound = second.tests_run >= len(tests) and not (first.doubt or second.doubt)
            if is_sound and self._proven.has_all(passed):
                return replace(first, flaky=(*first.flaky, *passed))
            # A test also passes alone if it is another test that breaks it. The suite must tell.
        elif len(tests) > flakes.MOST_IN_SUITE:
            return first
        return self._compare(first, self._run_again(runner, command))

    def _compare(self, first: _Run, second: _Run) -> _Run:
        before, after = first.reading.failed_tests, second.reading.failed_tests
        if second.step.limit or second.tests_run < first.tests_run:
            return first  # a test that has not run again has not passed
        first = replace(first, again=failures_in(second.reading))
        if second.step.failed:
            # unittest runs its other modules although one cannot be imported.
            goes_on = {found.tool for found in second.reading.diagnostics} == {"unittest"}
            is_whole = first.tests_run and (goes_on or not second.reading.cut_short)
            passed = passed_in(second.reading, before) if is_whole else ()
        else:
            passed = before or (first.command,)
        if not passed:
            return first
        self._proven.add(passed)
        if first.doubt or second.doubt:  # it has now got further, or something else is wrong
            return replace(second, flaky=(*second.flaky, *passed))
        return replace(first, flaky=(*first.flaky, *passed, *passed_in(first.reading, after)))

    def _excess(self, runs: list[_Run]) -> Limit | None:
        printed = sum(run.log.stat().st_size for run in runs)
        reports = {one.name: one for run in runs for one in run.reports if isinstance(one, Report)}
        reported = sum(len(report.content) for report in reports.values())
        allowed = self._runner.settings.build_output_mb * MEGABYTE
        return "output" if printed > allowed or reported > 2 * evidence.REPORT_BYTES else None

    def _summary(self, runs: list[_Run], limit: Limit | None) -> BuildResult:
        with self._runner.log.open("wb") as whole:
            for run in runs:
                if len(self._plan.build) > 1:
                    whole.write(b"\n" * bool(whole.tell()))
                    whole.write(heading(run.command).encode(errors="replace"))
                with run.log.open("rb") as part:
                    shutil.copyfileobj(part, whole)
        reports = {report.name: report for run in runs for report in run.reports}
        reading = (
            runs[0].reading if len(runs) == 1 else self._read(self._runner.log, reports.values())
        )
        failed = [run.as_failed() for run in runs if run.has_failed]
        flaky = tuple(dict.fromkeys(test for run in runs for test in run.flaky))
        firm = {test for command in failed for test in command.reading.failed_tests}
        reading = without_tests(reading, set(flaky) - firm) if flaky else reading
        commands = [runs[-1].command] if limit else [command.command for command in failed]
        result = self._result(reading, tuple(commands), limit, "red")
        has_failed_tests = result.outcome == "red" and firm
        result = replace(result, command_seconds=sum(run.step.seconds for run in runs))
        return replace(result, flaky=flaky, failed=tuple(failed) if has_failed_tests else ())

    def _result(
        self, reading: Reading, failed: tuple[str, ...], limit: Limit | None, failure: Outcome
    ) -> BuildResult:
        result = BuildResult("green", log=evidence.excerpt(self._runner.log), reading=reading)
        if limit:
            subject = "Setup" if failure == "setup" else "The build"
            reason = f"{subject} {explanation(limit, self._runner.settings, self._minutes)}"
            passed = "" if failure == "setup" else limit  # a slow download is not the code's
            return replace(result, outcome="limit", reason=reason, command=failed[-1], limit=passed)
        if failed:
            result = replace(result, outcome=failure, command=failed[0])
            root = self._runner.sandbox.places(self._runner.root).tree
            return with_gaps(result, root, self._checkout.submodules, self._checkout.in_lfs())
        return result

    def _source(self, path: str) -> str | None:
        text = evidence.source_text(self._runner.root / TREE, path)
        return text and self._runner.mask().text(text)

    def _reports(self, step: Step) -> Reports:
        mask = self._runner.mask()
        return tuple(
            Report(one.name, mask.data(one.content)) if isinstance(one, Report) else one
            for one in evidence.reports(self._runner.root / TREE, self._plan.reports, step.began_ns)
        )

    def _lines(self, log: Path) -> Iterator[str]:
        lines = evidence.lines(log, self._runner.checkpoint)
        return (plain(line) if "\x1b" in line else line for line in lines)

    def _read(
        self, log: Path, reports: Iterable[Report | UnreadReport], command: str | None = None
    ) -> Reading:
        runner = self._runner
        root = runner.sandbox.places(runner.root).tree
        project = Project(root, self._checkout.files.keys(), self._source)
        ours = {heading(one): command_start(one) for one in (*self._plan.setup, *self._plan.build)}
        lines = (ours.get(line, line) for line in evidence.lines(log, runner.checkpoint))
        return read_log(chain([command_start(command)] if command else [], lines), project, reports)
