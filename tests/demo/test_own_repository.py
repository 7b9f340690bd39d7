import shlex
import threading

import pytest

from demo.github.git import git
from demo.own_repository import UnusableRepository, inspect
from tests.demo import terminal

pytestmark = pytest.mark.slow

IDENTITY = ("-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com")


@pytest.fixture
def project(tmp_path):
    project = tmp_path / "my project"
    (project / ".github").mkdir(parents=True)
    (project / ".github" / "mikado.yml").write_text("build: python3 shop.py\n")
    (project / "shop.py").write_text("print('open')\n")
    git(project, "init", "--initial-branch=trunk")
    git(project, "add", ".")
    git(project, *IDENTITY, "commit", "--message=Open the shop")
    return project


@pytest.fixture
def demo(tmp_path, project):
    (tmp_path / "scratch").mkdir()
    with terminal.start(tmp_path / "scratch", "--repo", str(project)) as demo:
        watchdog = threading.Timer(120, demo.terminate)
        watchdog.start()
        yield demo
        watchdog.cancel()
        demo.terminate()
    assert list((tmp_path / "scratch").iterdir()) == []


def test_the_user_pushes_to_the_printed_remote_and_types_commands(tmp_path, project, demo):
    before = git(project, "for-each-ref")
    git(tmp_path, *shlex.split(terminal.read_until(demo, "git clone"))[1:])
    demo.stdin.write("\ufeff/mikado start Orders are paid in any way\r\nhello\n/mikado approve\n")
    demo.stdin.flush()
    terminal.read_until(demo, "Commands start with /mikado")
    terminal.read_until(demo, "mikado-graph: initial graph")
    clone = tmp_path / "refactoring"
    git(clone, "pull")
    (clone / "shop.py").write_text("import payments\n")
    git(clone, *IDENTITY, "commit", "--all", "--message=Take payments")
    git(clone, "push")
    terminal.read_until(demo, "gate 2")
    demo.stdin.write("/mikado approve\n")
    demo.stdin.close()
    log = demo.stdout.read().partition("git log --reverse")[2]
    assert demo.wait() == 0
    assert "revert: attempt at goal" in log
    assert "mikado-graph: goal requires N1 in shop.py:1" in log
    assert git(project, "for-each-ref") == before


def test_ending_the_demo_from_outside_leaves_nothing_behind(demo):
    terminal.read_until(demo, "git clone")
    demo.terminate()
    assert demo.wait() == 130


def test_nobodys_own_code_runs_without_a_sandbox(tmp_path, project):
    status, output = terminal.run(tmp_path, "--repo", str(project), MIKADO_SANDBOX="none")
    assert (status, "Only the bundled sample" in output) == (2, True)


def test_a_path_that_cannot_be_used_gets_the_next_step(tmp_path, project):
    git(tmp_path, "init", "empty")
    git(tmp_path, "clone", "--depth=1", project.as_uri(), "shallow")
    for name, advice in [
        ("missing", "is not a folder"),
        (".", "Give --repo the work tree"),
        ("empty", "Commit the project first"),
        ("shallow", "git fetch --unshallow"),
    ]:
        with pytest.raises(UnusableRepository, match=advice):
            inspect(tmp_path / name)
