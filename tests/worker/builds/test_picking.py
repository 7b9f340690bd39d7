import subprocess
import sys

from mikado.model import failures
from worker.builds import picking

SUITE = """\
import pytest

class TestPay:
    def test_card(self): ...

@pytest.mark.parametrize("text", ["$(touch made)"])
def test_quote(text): ...

def test_other(): ...
"""


def test_pytest_runs_only_the_named_tests_through_a_script(tmp_path):
    (tmp_path / "test_a.py").write_text(SUITE)
    (tmp_path / "check").write_text(f"{sys.executable} -m pytest -q -p no:cacheprovider\n")
    names = "test_a.py::TestPay.test_card", "test_a.py::test_quote[$(touch made)]"
    command = picking.only("sh check", [failures.Test("pytest", name) for name in names], {}.get)
    ran = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert "2 passed, 1 deselected" in ran.stdout
    assert not (tmp_path / "made").exists()
