from dataclasses import replace

import pytest

from mikado.diagnostics.values import Diagnostic, Reading
from worker.builds.doubts import doubt

ERROR = Diagnostic("t.py", 1, "no", tests=("test_a",))
READING = Reading((ERROR,), 9, ("test_a",), failed_counts=(1,))
FILES = {
    "package.json": '{"scripts": {"test": "eslint . && jest", "ci": "npm test && tsc"}}',
    "web/package.json": '{"scripts": {"test": "jest", "posttest": "eslint ."}}',
    "check.sh": "#!/bin/sh\nset -e\npytest\nmypy\n",
    "Makefile": "test:\n\tpytest \\\n\t  -q\nall:\n\tpytest\n\tmypy\n",
}


@pytest.mark.parametrize(
    ("command", "log"),
    [
        ("cd tests && export A='b; pytest' && pytest -q", ""),
        ("pip install pytest\nmypy\npytest\necho done", ""),
        ("npm test", ""),
        ("make test", "make: *** [Makefile:2: test] Error 1"),
        ("cargo test --no-fail-fast", "error: test failed, to rerun pass `--lib`"),
    ],
)
def test_only_the_named_test_failed(command, log):
    assert doubt(command, 1, READING, log.splitlines(), FILES.get) == ""


@pytest.mark.parametrize(
    ("command", "log", "words"),
    [
        ("pytest && mypy", "", "the rest"),
        ("pytest unit\npytest slow", "", "the rest"),
        ("npm run ci", "", "the rest"),
        ("cd web && npm test", "", "the rest"),
        ("./check.sh", "", "the rest"),
        ("make all", "make: *** [Makefile:5: all] Error 1", "the rest"),
        ("make test lint", "make: *** [Makefile:2: test] Error 1", "the rest"),
        ("cargo test", "error: test failed, to rerun pass `--lib`", "the rest"),
        ("make -k", "make: *** [test] Error 1\nmake: *** [lint] Error 1", "another step"),
        ("go test -v ./...", "FAIL\tshop/a\t1s\nFAIL\tshop/b\t1s", "another step"),
        ("pytest --cov", "FAIL Required test coverage of 90% not reached.", "another check"),
    ],
)
def test_a_command_that_may_hide_more(command, log, words):
    assert words in doubt(command, 1, READING, log.splitlines(), FILES.get)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"diagnostics": (ERROR, Diagnostic("a.py", 1, "unused"))}, "outside its tests"),
        ({"cut_short": True}, "stopped before"),
        ({"tests_run": None}, "how many"),
        ({"failed_counts": (2,)}, "does not name"),
    ],
)
def test_output_that_may_hide_more(changes, words):
    assert words in doubt("pytest", 1, replace(READING, **changes), [], FILES.get)
