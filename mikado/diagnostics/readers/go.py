"""go build, go vet and go test."""

import json
import re
from collections.abc import Iterator

from mikado.diagnostics.findings import (
    CutShort,
    Event,
    Finding,
    Frame,
    Rule,
    Tally,
    Weight,
    cut_short,
    finding,
    frame_in,
    number,
)
from mikado.diagnostics.log import Log, line, plain

_PACKAGE_RESULT = r"(?:FAIL|ok  )\t(?P<package>\S+)"
_PACKAGE_END = line(_PACKAGE_RESULT)
_PANIC = r"(?:panic|fatal error): "
_RUN_END = line(rf"{_PACKAGE_RESULT}|{_PANIC}")
_PANIC_START = line(rf"{_PANIC}.*(?:\n\t.*){{0,10}}")
_PANIC_END = line(rf"{_PACKAGE_RESULT}|exit status \d|make\b")
_LOGGED = (
    r"(?P<indent> +)(?P<path>[^\s:]+\.go):(?P<line>\d+):"
    r"(?P<message>.*(?:\n(?P=indent)(?:    |\t).*){0,40})"
)
_LOGGED_LINE = line(_LOGGED)
_TEST_LINE = line(
    r" *(?P<event>=== (?:RUN|CONT|NAME)|--- (?:FAIL|PASS|SKIP):) +(?P<name>\S+)"
    r"(?P<example>.*\ngot:\n(?:(?!FAIL|--- |=== ).*\n){1,20}?want:\n.*)?"
    rf"|{_LOGGED}"
)
_FRAME = line(r"\t(?P<path>[^\n:]+\.go):(?P<line>\d+)")
_COMPLAINT = re.compile(
    r"want|got\b|expect|err|fail|should|must|mismatch|wrong|bad|not\b|invalid|missing|[!=]=| = ",
    re.I,
)
_TRACE = re.compile(r"Error Trace:.*?(?=Error:)", re.DOTALL)
_EVENT = line(r'(\{"(?:Time|ImportPath)":.*)')
_MOST_PENDING = 5000

_Logged = tuple[str, str, str]  # file, line and message


def unwrap(text: str) -> str:
    """The plain line inside an event of `go test -json`. Any other line stays as it is."""
    if not text.startswith(('{"Time":', '{"ImportPath":')):
        return text
    try:
        return str(json.loads(text).get("Output", ""))
    except (ValueError, RecursionError):
        return text


def unwrap_all(block: str) -> str:
    """The same for events that stood behind a timestamp or a label."""
    return _EVENT.sub(lambda event: "\n" + plain(unwrap(event[1])).rstrip("\n"), block)


def failure(text: str) -> Finding:
    """Reads one test's output."""
    if logged := _LOGGED_LINE.search(text):
        return _finding((logged["path"], logged["line"], logged["message"]))
    return Finding(text.partition("\ngoroutine ")[0], _stack(text))


def _compiler(start: re.Match[str], log: Log) -> Iterator[Event]:
    message = start["message"]
    yield CutShort() if message == "too many errors" else Finding(message, (frame_in(start),))


def _tests(start: re.Match[str], log: Log) -> Iterator[Event]:
    """One package's tests. Their files have bare names, and the package is named last."""
    run = _Run()
    run.read(start[0])
    for piece in log.pieces(_RUN_END):
        run.read(piece)
        if len(run.logged) + len(run.failed) > _MOST_PENDING:
            yield from run.failures("")
    if panic := log.take(_PANIC_START):
        yield from _panic(panic, log, run.current)
        run.logged[run.current] = _complaints(run.logged.get(run.current, []))
    result = log.take(_PACKAGE_END)
    failed = len(run.failed)
    yield from run.failures(result["package"] if result else "")
    if run.started:  # without -v, Go does not say how many tests passed
        yield Tally(run.started, failed)


class _Run:
    def __init__(self) -> None:
        self.logged: dict[str, list[_Logged]] = {}
        self.failed: dict[str, None] = {}
        self.current = ""
        self.started = 0

    def read(self, text: str) -> None:
        for event, name, example, _, path, at, message in _TEST_LINE.findall(text):
            if not event:
                logged = self.logged.setdefault(self.current, [])
                logged.append((path, at, message))
                if len(logged) > 40:
                    del logged[20]
                continue
            self.current = name
            if event == "--- FAIL:":
                self.failed[name] = None
                if example:
                    self.logged[name] = [("", "", example.partition("\n")[2])]
            elif event == "=== RUN":
                self.started += 1
            elif event.startswith("---"):
                self.logged.pop(name, None)

    def failures(self, package: str) -> Iterator[Finding]:
        for name in self.failed:
            logged = self.logged.pop(name, [])
            for each in (len(logged) > 1 and _complaints(logged)) or logged:
                yield _finding(each, name, package)
            if not logged:
                yield Finding(f"{name} failed", test=name, weight=Weight.SUMMARY)
        self.failed.clear()


def _complaints(logged: list[_Logged]) -> list[_Logged]:
    """t.Log and t.Error print alike, so only the wording tells them apart."""
    return [each for each in logged if _COMPLAINT.search(each[2])]


def _finding(logged: _Logged, test: str = "", package: str = "") -> Finding:
    path, at, message = logged
    if "Error Trace:" in message:
        message = _TRACE.sub("", message)
    return Finding(message, (Frame(path, number(at), None, "", package),) if path else (), test)


def _panic(start: re.Match[str], log: Log, test: str = "") -> Iterator[Event]:
    message = re.sub(r" \[recovered.*", "", start[0], flags=re.DOTALL)
    yield Finding(message, _stack(log.block(_PANIC_END)), test)
    yield CutShort()


def _stack(text: str) -> list[Frame]:
    return [Frame(path, number(at)) for path, at in _FRAME.findall(text)]


RULES = (
    Rule(
        r"(?:vet: )?(?P<path>[^\s:]++)(?<=\.go):(?P<line>\d+)(?::(?P<column>\d+))?: "
        r"(?P<message>.*(?:\n\t.*){0,10})",
        _compiler,
    ),
    Rule(r"=== RUN .*|--- FAIL: .*(?:\ngot:(?:\n(?!FAIL|--- |=== ).*){1,40})?", _tests),
    Rule(
        rf"{_PANIC}.*(?:\n\t.*){{0,10}}(?=(?:\n.*){{1,6}}?\n(?:goroutine \d|runtime stack))", _panic
    ),
    Rule(r"package \S++(?:\n\timports .*){1,30}: import cycle not allowed.*", finding()),
    Rule(r"FAIL\t\S+ \[(?:build|setup) failed\]", cut_short),
)
