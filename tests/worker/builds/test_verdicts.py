import pytest

from mikado.diagnostics.values import Diagnostic, Reading
from mikado.model.verdict import BuildResult
from tests.worker.builds.bench import never
from worker.builds.checkout import Source
from worker.builds.gaps import with_gaps
from worker.wording import check_runs

REPORT = """<testsuite tests="2"><testcase classname="t" name="passes"/>
<testcase classname="t" name="fails"><failure message="{}"/></testcase></testsuite>"""
TESTS = """import os, unittest
class T(unittest.TestCase):
    def test_flaky(self):
        first = not os.path.exists("ran")
        open("ran", "w").close()
        self.assertFalse(first, "first time")
"""
BROKEN = "    def test_broken(self):\n        raise KeyError('always')\n"
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n"


def test_every_command_runs_and_the_first_failure_is_named(anywhere):
    result = anywhere.build("echo one > f", "exit 3", "cat f >&2; false")
    assert (result.outcome, result.command, result.reason) == ("red", "exit 3", "")
    assert "\none\n" in result.log


def test_the_whole_log_is_read_but_only_its_ends_are_kept(bench):
    noise = "seq 20000"
    error = "printf 'a.c:1:1: \\033[31merror:\\033[0m unknown type\\r\\n'"
    result = bench.build(
        f"printf '\\033[1mhi\\377\\0\\n'; {noise}; {error}; {noise}; false",
        files={"a.c": "port p;\n"},
    )
    assert [(found.file, found.line) for found in result.reading.diagnostics] == [("a.c", 1)]
    assert result.log.startswith("hi\ufffd\n1\n")
    assert result.log.endswith("20000\n")
    assert len(result.log.encode()) <= 24_000


@pytest.mark.parametrize("pattern", ["out/sub/junit.xml", "out/**/*.xml", "*.xml"])
def test_reports_are_read(bench, pattern):
    command = "mkdir -p out/sub; cp template out/sub/junit.xml; false"
    result = bench.build(command, files={"template": REPORT.format("boom")}, reports=(pattern,))
    assert result.reading.tests_run == 2


@pytest.mark.parametrize(
    "trick",
    [
        "ln -s {outside}/junit.xml out/junit.xml",
        "rm -r out; ln -s {outside} out",
        "mkfifo out/junit.xml",
        "ln -s junit.xml out/junit.xml",
        "truncate -s 1G out/junit.xml",
    ],
)
def test_a_report_that_is_no_plain_file_of_the_tree_is_only_named(bench, tmp_path, trick):
    (outside := tmp_path / "outside").mkdir()
    source = bench.commit({"out/keep": ""})
    plan = bench.plan(f"{trick.format(outside=outside)}; false", reports=("out/junit.xml", "out/*"))

    def keep_the_canary_fresh():
        (outside / "junit.xml").write_text(REPORT.format("canary"))
        return False

    result = bench.builder.build(source, plan, keep_the_canary_fresh)
    assert (result.outcome, result.reading.tests_run) == ("red", None)
    assert [report.name for report in result.reading.unread_reports] == ["out/junit.xml"]


def test_the_check_names_a_report_past_the_limit(bench):
    result = bench.build("truncate -s 33M junit.xml", reports=("junit.xml",))
    assert "`junit.xml` is past the limit of 32 MB" in str(check_runs.build(result))


def test_paths_are_relative_to_the_folder_that_a_command_enters(bench):
    error = "echo 'a.c:1:1: error: no'; false"
    result = bench.build(f"cd lib && {error}", error, files={"a.c": "", "lib/a.c": ""})
    assert [found.file for found in result.reading.diagnostics] == ["lib/a.c", "a.c"]


def test_a_report_that_was_checked_in_is_ignored(bench):
    result = bench.build("false", files={"junit.xml": REPORT.format("old")}, reports=("junit.xml",))
    assert result.reading.tests_run is None


def test_a_flaky_test_is_rerun_unless_that_is_switched_off(bench):
    files = {"test_t.py": TESTS}
    assert bench.build("python3 -m unittest", files=files).outcome == "red"
    result = bench.build("python3 -m unittest", files=files, retry_flaky=True)
    assert result.green
    assert ["test_flaky" in name for name in result.flaky] == [True]


def test_a_flaky_test_beside_a_broken_one_is_left_out(bench):
    files = {"test_t.py": TESTS + BROKEN}
    result = bench.build("python3 -m unittest", files=files, retry_flaky=True)
    assert result.outcome == "red"
    assert ["test_flaky" in name for name in result.flaky] == [True]
    assert ["always" in found.message for found in result.reading.diagnostics] == [True]


def test_a_missing_submodule_is_a_set_up_fault_only_if_the_log_points_at_it(bench):
    files = {"vendor/lib": ("160000", "1" * 40), "a": ""}
    needed = bench.build("cat vendor/lib/api.h", files=files)
    assert needed.outcome == "setup"
    assert "submodules (`vendor/lib`)" in needed.reason
    assert bench.build("cat other.h", files=files).outcome == "red"
    assert bench.build("test -d vendor/lib", files=files).green


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        ("ModuleNotFoundError: No module named 'shop.theme'", "red"),
        ("TS2339: Property 'theme' does not exist on type 'Shop'.", "red"),
        ("TS2307: Cannot find module './theme/colours'", "red"),
        ("shop/theme/a.css: No such file or directory", "red"),
        ("ModuleNotFoundError: No module named 'theme.colours'", "setup"),
        ("ImportError: cannot import name 'red' from 'theme' (unknown location)", "setup"),
        ("TS2307: Cannot find module '../theme'", "setup"),
        ("The directory /work-tree/theme does not contain a CMakeLists.txt", "setup"),
    ],
)
def test_a_submodule_is_blamed_for_its_path_and_not_for_its_name(error, outcome):
    red = BuildResult("red", log=error, reading=Reading((Diagnostic("shop/a.ts", 1, error),)))
    assert with_gaps(red, "/work-tree", ["theme"], []).outcome == outcome


def test_an_lfs_pointer_is_a_set_up_fault(bench):
    files = {".gitattributes": "*.bin filter=lfs -text\n", "data/x.bin": POINTER}
    result = bench.build("cat data/x.bin; false", files=files)
    assert result.outcome == "setup"
    assert "Git LFS files (`data/x.bin`)" in result.reason


def test_a_commit_that_the_mirror_lacks_says_nothing_about_the_code(bench):
    source = Source(1, bench.commit({"a": ""}).git_dir, "1" * 40)
    assert bench.builder.build(source, bench.plan("true"), never).outcome == "unavailable"


def test_the_log_loses_the_escapes_that_tput_writes(bench):
    assert bench.output(r"printf '\033[31mred\033(B\033[m\a\r\nplain'") == "red\nplain"
