import re
from pathlib import Path

from mikado.gates.verbs import VERBS
from mikado.model import commands

MANUAL = (Path(__file__).parents[3] / "docs/commands.md").read_text()
ROWS = {
    "No refactoring has begun": "none",
    "Gate 1 is open": "goal",
    "Exploring": "exploring",
    "Executing": "executing",
    "Finished": "finished",
    "Stopped": "stopped",
}


def test_every_command_has_one_verb():
    kinds = {*commands.Command.__subclasses__(), *commands.Public.__subclasses__()}
    assert sorted(str(verb.command) for verb in VERBS) == sorted(
        map(str, kinds - {commands.Public})
    )


def test_the_manual_gives_each_verbs_syntax():
    assert [
        v.syntax for v in VERBS if "`{}`".format(v.syntax.replace("|", "\\|")) not in MANUAL
    ] == []


def test_the_manual_says_when_each_is_accepted():
    names = {verb.name for verb in VERBS}
    for label, phase in ROWS.items():
        cell = re.search(rf"^\| {label} \| (.*) \|$", MANUAL, re.MULTILINE)[1]
        listed = set(re.findall(r"`(\w+)`", cell))
        accepted = names - listed if cell.startswith("All but") else listed | {"status", "help"}
        assert accepted == {verb.name for verb in VERBS if phase in verb.phases}, label
