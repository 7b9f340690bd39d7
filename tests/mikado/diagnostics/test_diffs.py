import pytest

from mikado.diagnostics.diffs import read_diff
from tests.mikado.diagnostics.builds import edit, explain


def summary(diff):
    return [(f.old, f.new, f.changed("-"), f.changed("+")) for f in read_diff(diff)]


@pytest.mark.parametrize(
    ("written", "path"),
    [
        ("{}my file.py\t", "my file.py"),
        (r'"{}caf\303\251.py"', "café.py"),
        (r'"{}é \"a\"\t\\101.py"', 'é "a"\t\\101.py'),
        ("{}b/a.py\r", "b/a.py"),
    ],
)
def test_paths_are_read_as_git_writes_them(written, path):
    edited = f"--- {written.format('a/')}\n+++ {written.format('b/')}\n"
    moved = f"rename from {written.format('')}\nrename to {written.format('')}\n"
    assert summary(edited) == summary(moved) == [(path, path, [], [])]


def test_an_attempt_owns_a_file_whose_name_git_quotes():
    diff = edit("NAME", "f(1)", "f(1").replace("b/NAME", r'"b/a\"b.ts"')
    assert explain("a\"b.ts(1,1): error TS1005: ',' expected.", diff=diff).syntax_errors


def test_lines_that_look_like_headers_stay_in_their_hunk():
    assert summary(edit("a.sql", "-- old", "++ new")) == [
        ("a.sql", "a.sql", ["-- old"], ["++ new"])
    ]


def test_a_diff_need_not_come_from_git():
    diff = (
        "--- /dev/null\t2026-01-01\n+++ one\t2026-01-01\n@@ -0,0 +1 @@\n+x\n"
        "--- two\n+++ two\n@@ -1,2 +1,2 @@\n\n-y\n\\ No newline at end of file\n+z\n"
    )
    assert summary(diff) == [("", "one", [], ["x"]), ("two", "two", ["y"], ["z"])]
