"""Whatever the code, there is a proposal: at worst, the errors grouped by their wording."""

import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mikado.changes import versions
from mikado.changes.detection import detect
from mikado.changes.versions import read_edits
from mikado.planning import survey
from mikado.syntax.outline import Source, language_of
from mikado.syntax.parsing import outline
from tests.mikado.planning.samples import HERE, Workshop, parse_here, parts, titles

STOCK = "class Stock:\n    def put(self, item):\n        return [item]\n"
SHOP = "from app.stock import Stock\n\nStock().put(1)\n"
FILES = {"app/__init__.py": "", "app/stock.py": STOCK, "app/shop.py": SHOP}
RENAMED = STOCK.replace("put", "add")
LOG = 'app/shop.py:3: error: "Stock" has no attribute "put"  [attr-defined]'
GROUPED = ["Replace Stock.put with add in app/shop.py"]
PLANNED = ["Add Stock.add beside put", *GROUPED]


@pytest.fixture
def renamed(tmp_path):
    return Workshop(tmp_path, FILES).write({"app/stock.py": RENAMED})


def test_files_as_windows_saves_them_give_the_same_plan(tmp_path):
    def saved(text):
        return "\ufeff" + text.replace("\n", "\r\n")

    workshop = Workshop(tmp_path, {name: saved(text) for name, text in FILES.items()})
    assert titles(workshop.write({"app/stock.py": saved(RENAMED)}).plan(LOG)) == PLANNED


def test_a_file_that_no_longer_parses(renamed):
    assert titles(renamed.write({"app/stock.py": RENAMED + "def (:\n"}).plan(LOG)) == GROUPED


def test_syntax_that_the_grammar_never_knew_does_no_harm(tmp_path):
    workshop = Workshop(tmp_path, FILES | {"app/stock.py": STOCK + "\n\n\nx = 1 ?? 2\n"})
    workshop.write({"app/stock.py": RENAMED + "\n\n\nx = 1 ?? 2\n"})
    assert titles(workshop.plan(LOG)) == PLANNED


def test_a_parser_that_fails(renamed):
    assert titles(renamed.plan(LOG, parse=lambda sources: [None] * len(sources))) == GROUPED


def test_a_diff_that_is_not_of_this_tree(renamed):
    diff = renamed.diff()
    assert titles(renamed.write({"app/stock.py": "\n" + RENAMED}).plan(LOG, diff)) == GROUPED


def test_a_huge_diff(renamed):
    renamed.write({f"app/more{n}.py": f"x = {n}\n" for n in range(versions.MOST_FILES)})
    assert titles(renamed.plan(LOG)) == GROUPED


def test_an_unknown_language(tmp_path):
    workshop = Workshop(tmp_path, {"a.c": "int put(void);\n", "b.c": "put();\n"})
    workshop.write({"a.c": "int add(void);\n"})
    log = "b.c:1:1: error: implicit declaration of function 'put'"
    assert titles(workshop.plan(log)) == ["Replace put with add in b.c"]


def test_callers_past_the_limit_are_counted(tmp_path):
    callers = {f"app/user{n}.py": SHOP for n in range(survey.MOST_FILES)}
    planned = Workshop(tmp_path, FILES | callers).write({"app/stock.py": RENAMED}).plan(LOG)
    assert planned.unread == 2


@pytest.mark.parametrize("path", ["a.py", "a.ts", "a.go", "a.rs", "a.java"])
def test_nesting_deeper_than_the_stack_is_no_error(path):
    depth = sys.getrecursionlimit()
    text = "class A { mod a { " * depth + "(" * depth + "x"
    found = outline(Source(path, text, frozenset({"x"}), with_bodies=True))
    assert found is None or found.unparsed


SOURCES = [
    (path, text)
    for project in sorted(HERE.glob("projects/*.txt"))
    for path, text in parts(f"projects/{project.stem}").items()
    if language_of(path)
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from(SOURCES), st.sampled_from(SOURCES), st.data())
def test_any_edit_gives_changes_that_lie_in_its_file(source, donor, data):
    path, old = source
    start, end = sorted(data.draw(st.integers(0, len(old))) for _ in range(2))
    graft = donor[1][data.draw(st.integers(0, len(donor[1]))) :][: data.draw(st.integers(0, 80))]
    new = old[:start] + graft + old[end:]
    before, after = old.split("\n"), new.split("\n")
    lines = [*(f"-{line}" for line in before), *(f"+{line}" for line in after)]
    diff = "\n".join([f"--- a/{path}", f"+++ b/{path}", f"@@ -1,{len(before)} +1,{len(after)} @@"])

    edits = read_edits("\n".join([diff, *lines]), {path: new}.get, parse_here)

    for change in detect(edits, [path]):
        assert change.old.path == change.new.path == path
        assert change.new.first <= change.new.last <= max(len(before), len(after)) + 1


def test_code_whose_names_would_take_too_long_to_follow(renamed, monkeypatch):
    monkeypatch.setattr(survey, "SECONDS", 0)
    assert titles(renamed.plan(LOG)) == GROUPED
