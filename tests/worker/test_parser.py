"""The grammars run in a process of their own."""

import subprocess
import sys

import psutil

from mikado.syntax.outline import Source
from worker import parser

SMALL = Source("a.py", "def pay(): ...\n", frozenset())
# The grammar's recovery from errors takes time that grows with the square of this.
ENDLESS = Source("b.py", "<a {[ ${ `" * 3_000_000, frozenset())


def test_sources_are_outlined_whatever_lies_in_the_working_directory(tmp_path, monkeypatch):
    (tmp_path / "tree_sitter.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    for earlier in parsers():
        earlier.kill()
    found, unknown = parser.parse([SMALL, Source("a.txt", "", frozenset())])
    assert ([each.name for each in found.declarations], unknown) == (["pay"], None)


def test_a_parse_that_would_not_end_is_stopped():
    assert parser.parse([SMALL, ENDLESS]) == [None, None]


def parsers():
    children = (child for child in psutil.Process().children() if child.status() != "zombie")
    return [child for child in children if "worker.parser" in " ".join(child.cmdline())]


def test_a_process_serves_many_parses_and_another_follows_one_that_has_died():
    assert parser.parse([SMALL]) != [None]
    kept = parsers()
    assert parser.parse([SMALL]) != [None]
    assert parsers() == kept
    for process in kept:
        process.kill()
    assert parser.parse([SMALL]) != [None]


def test_no_command_loads_a_grammar_into_its_own_process():
    program = (
        "import sys, bot.commands.validate, bot.commands.serve, bot.commands.diagnose\n"
        "import mikado.gates.decide, worker.git.objects\n"
        "print([name for name in sys.modules if 'tree_sitter' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
