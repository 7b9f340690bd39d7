import pytest

from tests.worker.builds.bench import never
from worker.builds.errors import Unbuildable
from worker.builds.runner import Access
from worker.builds.workspace import Ran

FILES = {
    ".gitignore": "dist/\n",
    "keep": "1",
    "edit": "1",
    "gone": "1",
    "folder/x": "1",
    "becomes-folder": "1",
    "lock": "1",
    "sub": ("160000", "1" * 40),
    "docs/g.mikado.md": "graph",
}
SETUP = ("mkdir deps; touch deps/a package-lock.json; echo 2 > lock",)


def changes_after(bench, command):
    source = bench.commit(FILES)
    plan = bench.plan("true", setup=SETUP, reports=("junit.xml",))
    with bench.builder.workspace(source, plan, never) as workspace:
        assert workspace.run(command, seconds=30) == Ran(0, "", None)
        tree = workspace.snapshot()
        assert workspace.snapshot() == tree
    return bench.git("diff-tree", "-r", "--name-status", source.commit, tree).splitlines()


def test_a_command_gets_its_input_variables_and_files(anywhere):
    source = anywhere.commit({"a": ""})
    with anywhere.builder.workspace(source, anywhere.plan("true"), never) as workspace:
        command = ["sh", "-c", 'cat - "$0"; echo "$V"; exit 4', f"{workspace.inbox}/prompt.md"]
        given = Access(stdin=b"in\r\n", variables={"V": "a'\n$b"}, files={"prompt.md": b"file "})
        ran = workspace.run(command, seconds=30, access=given)
        assert ran == Ran(4, "in\r\nfile a'\n$b\n", None)
        assert workspace.run(f'echo "$V"; ls {workspace.inbox}', seconds=30).output == "\n"
        assert workspace.run(["no-such-program"], seconds=30).status == 127


def test_a_snapshot_holds_the_work(anywhere):
    work = (
        "echo 2 > edit; rm -r gone folder becomes-folder; mkdir -p new becomes-folder; "
        "touch new/a becomes-folder/b ':(top)c'; ln -s /nowhere folder; chmod +x keep"
    )
    assert changes_after(anywhere, work) == [
        *("A\t:(top)c", "D\tbecomes-folder", "A\tbecomes-folder/b", "M\tedit", "A\tfolder"),
        *("D\tfolder/x", "D\tgone", "M\tkeep", "A\tnew/a"),
    ]


def test_a_snapshot_holds_nothing_else(bench):
    litter = (
        "mkdir -p dist docs __pycache__ odd; mkfifo odd/.gitignore; touch keep dist/a deps/b sub/c "
        "junit.xml docs/g.mikado.md new.mikado.md __pycache__/a.pyc; echo 3 > package-lock.json"
    )
    assert changes_after(bench, litter) == []


def test_a_planted_repository_never_runs_outside_the_sandbox(bench, tmp_path):
    canary = tmp_path / "escaped"
    plant = (
        "for d in . folder nested; do git init -q $d 2>/dev/null; "
        f"git -C $d config filter.x.clean 'touch {canary}; cat'; "
        f"git -C $d config core.fsmonitor 'touch {canary}'; "
        "echo '* filter=x' > $d/.gitattributes; done"
    )
    added = ["A\t.gitattributes", "A\tfolder/.gitattributes", "A\tnested/.gitattributes"]
    assert changes_after(bench, plant) == added
    assert bench.output("find . -name .git; ! grep filter .git/config", FILES) == "./.git"
    assert not canary.exists()


def test_a_huge_snapshot_is_refused(bench):
    with pytest.raises(Unbuildable, match="100 MB"):
        changes_after(bench, "truncate -s 200M big")


def test_a_failed_setup_gives_no_workspace(bench):
    plan = bench.plan("true", setup=("echo why; false",))
    with (
        pytest.raises(Unbuildable) as failure,
        bench.builder.workspace(bench.commit(FILES), plan, never),
    ):
        pass
    assert (failure.value.result.outcome, failure.value.result.log) == ("setup", "why\n")
