"""The grammars run in a process of their own."""

import subprocess
import sys
import threading

import psutil

from mikado.syntax.outline import Source
from tests.support.waiting import eventually
from worker import parser

SMALL = Source("a.py", "def pay(): ...\n", frozenset())
# The grammar's recovery from errors takes time that grows with the square of this.
ENDLESS = Source("b.py", "<a {[ ${ `" * 3_000_000, frozenset())


def test_sources_are_outlined_whatever_lies_in_the_working_directory(tmp_path, monkeypatch):
    (tmp_path / "tree_sitter.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    found, unknown = parser.parse([SMALL, Source("a.txt", "", frozenset())])
    assert ([each.name for each in found.declarations], unknown) == (["pay"], None)


def test_a_parse_that_would_not_end_is_stopped():
    assert parser.parse([SMALL, ENDLESS]) == [None, None]


def test_a_crash_costs_only_the_outlines():
    def parsers():
        children = psutil.Process().children()
        return [child for child in children if "worker.parser" in " ".join(child.cmdline())]

    answers = []
    thread = threading.Thread(target=lambda: answers.append(parser.parse([ENDLESS])))
    thread.start()
    eventually(parsers)[0].kill()
    thread.join()
    assert answers == [[None]]


def test_no_command_loads_a_grammar_into_its_own_process():
    program = (
        "import sys, bot.commands.validate, bot.commands.serve, bot.commands.diagnose\n"
        "import mikado.gates.decide, worker.git.objects\n"
        "print([name for name in sys.modules if 'tree_sitter' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
