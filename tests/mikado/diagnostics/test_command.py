import json
import subprocess
import sys

from bot.cli import main
from tests.mikado.diagnostics.builds import edit

LOG = b"a.ts(1,1): error TS2554: Expected 2 arguments, but got 1.\n\xff\n"


def test_the_root_supplies_paths_and_source_lines(tmp_path, capsys):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/a.ts").write_text("pay(1);")
    (tmp_path / "build.log").write_bytes(LOG)

    assert main(["diagnose", "--root", str(tmp_path), str(tmp_path / "build.log")]) == 0

    assert "1. Pass the new argument of pay in src/a.ts (1 error)" in capsys.readouterr().out


def test_a_log_can_be_piped_and_its_root_need_not_exist():
    program = "import sys; from bot.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", program, "diagnose", "--json", "--root", "/gone", "-"]
    answer = json.loads(subprocess.run(command, input=LOG, capture_output=True, check=True).stdout)

    assert [(d["file"], d["line"]) for d in answer["diagnostics"]] == [("a.ts", 1)]
    assert [cause["count"] for cause in answer["causes"]] == [1]


def test_the_diff_improves_the_titles(tmp_path, capsys):
    (tmp_path / "log").write_text("b.go:3:1: undefined: Old")
    (tmp_path / "diff").write_text(edit("a.go", "func Old() {}", "func New() {}"))
    main(["diagnose", "--diff", str(tmp_path / "diff"), str(tmp_path / "log")])
    assert "Replace Old with New in b.go" in capsys.readouterr().out


def test_a_green_log_has_no_causes(tmp_path, capsys):
    (tmp_path / "log").write_text("=== 3 passed in 0.1s ===")
    main(["diagnose", str(tmp_path / "log")])
    assert capsys.readouterr().out == "No errors recognised in this log.\nTests run: 3\n"


def test_a_missing_log_is_bad_usage(tmp_path, capsys):
    assert main(["diagnose", str(tmp_path / "nope.log")]) == 2
    assert "nope.log: No such file or directory" in capsys.readouterr().err


def test_a_log_and_a_diff_saved_by_powershell_read_like_plain_ones(tmp_path, capsys):
    (tmp_path / "log").write_text("b.go:3:1: undefined: Größe\r\n", "utf-16")
    (tmp_path / "diff").write_text(edit("a.go", "func Größe() {}", "func New() {}"), "utf-16")
    main(["diagnose", "--diff", str(tmp_path / "diff"), str(tmp_path / "log")])
    assert "Replace Größe with New in b.go" in capsys.readouterr().out


def test_a_report_that_cannot_be_read_is_not_taken_for_no_errors(tmp_path, capsys):
    (tmp_path / "log").write_text("")
    (tmp_path / "junit.xml").write_text("<testsuite><testcase")
    assert main(["diagnose", "--report", str(tmp_path / "junit.xml"), str(tmp_path / "log")]) == 2
    said = capsys.readouterr()
    assert said.out == ""
    assert "junit.xml is cut off" in said.err
