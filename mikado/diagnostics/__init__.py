"""From a build's log to its errors, and from the errors to the nodes worth proposing."""

from mikado.diagnostics.analysis import Analysis, analyse
from mikado.diagnostics.cause import Cause
from mikado.diagnostics.log import plain
from mikado.diagnostics.paths import is_test_path
from mikado.diagnostics.reading import read_log, without_tests
from mikado.diagnostics.tasks import command_start
from mikado.diagnostics.values import Diagnostic, Pattern, Project, Reading, Report, UnreadReport

__all__ = [
    "Analysis",
    "Cause",
    "Diagnostic",
    "Pattern",
    "Project",
    "Reading",
    "Report",
    "UnreadReport",
    "analyse",
    "command_start",
    "is_test_path",
    "plain",
    "read_log",
    "without_tests",
]
