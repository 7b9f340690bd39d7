from mikado.graph.reader import parse
from tests.mikado.graph.texts import file, node
from tests.support.clone import PATH
from worker.git.audit import audit


def problems(clone, text, *, git_dir=None, path=PATH, base="main", known=(), ticks=True):
    found = audit(
        git_dir or clone.root / ".git",
        head="HEAD",
        base=base,
        path=path,
        graph=parse(text),
        known=known,
        warn_lone_ticks=ticks,
    )
    return [f"{problem.line} {problem.severity}: {problem.message}" for problem in found]


def test_every_rule_in_a_bare_mirror(clone, tmp_path):
    second = clone.commit("mikado-graph: goal requires A")
    body_only = clone.commit("Tidy\n\nmikado-graph: not the subject")
    clone.git("tag", "abcdef1", second)
    clone.git("clone", "--mirror", ".", str(tmp_path / "mirror.git"))
    text = file(
        node("A", sha=clone.first[:7]),
        node("Same", depth=2, sha=clone.first),
        node("Later", depth=2, sha=second[:9]),
        node("Earlier", depth=3, sha=clone.first),
        node("Missing", sha="1234567"),
        node("Code", sha=body_only),
        node("Tree", sha=clone.git("rev-parse", "HEAD^{tree}")),
        node("Tag", sha="abcdef1"),
    )
    earlier, missing, code, tree, tag = problems(clone, text, git_dir=tmp_path / "mirror.git")
    assert earlier.startswith("11 error: {Earlier}")
    assert "does not descend" in earlier
    assert 'subject "Tidy" does not start with' in code
    assert all("not a commit here" in problem for problem in (missing, tree, tag))


def test_descent_is_not_order_in_time(clone):
    left = clone.commit("mikado-graph: left")
    clone.git("switch", "--create", "side", clone.first)
    right = clone.commit("mikado-graph: right")
    clone.git("merge", "--no-edit", "work")
    after = clone.commit("mikado-graph: after")
    text = file(node("A", sha=left), node("B", depth=2, sha=right), node("C", depth=2, sha=after))
    (problem,) = problems(clone, text)
    assert problem.startswith("5 error: {B}")


def test_a_commit_from_an_unrelated_history_is_a_warning(clone):
    stray = clone.git("commit-tree", "-m", "mikado-graph: elsewhere", "HEAD^{tree}")
    (problem,) = problems(clone, file(node("A", sha=stray)))
    assert "warning: {A}" in problem
    assert "not on this branch" in problem


def test_a_squash_merge_excuses_only_its_own_nodes(clone):
    merged = file(node("A", sha=clone.first))
    clone.commit("mikado-graph: goal requires A", merged)
    clone.squash_into_main()
    clone.git("switch", "--create", "next")
    resumed = clone.commit("mikado-graph: resume")
    assert problems(clone, merged + node("B", depth=2, sha=resumed)) == []
    assert len(problems(clone, merged + node("B", sha=clone.first))) == 1
    assert len(problems(clone, file(node("A", sha="1234567")))) == 1
    assert len(problems(clone, merged, base=None)) == 1

    assert problems(clone, merged.replace(clone.first, clone.first[:7])) == []
    clone.git("mv", PATH, "moved.mikado.md")
    clone.commit("Move the graph")
    assert problems(clone, merged, path="moved.mikado.md") == []


def test_known_commits_survive_a_rebase(clone):
    text = file(node("A", sha=clone.first[:7]))
    clone.commit("mikado-graph: goal requires A", text)
    clone.git("switch", "main")
    clone.commit("Other work", code="1")
    clone.git("rebase", "main", "work")
    text += node("B", depth=2, sha=clone.git("rev-parse", "HEAD"))
    assert problems(clone, text, known=[clone.first]) == []

    clone.forget_unreachable_commits()
    assert problems(clone, text, known=[clone.first]) == []
    (problem,) = problems(clone, text)
    assert "a rebase may have replaced it" in problem


def test_a_shallow_clone_is_named_once(clone, tmp_path):
    text = file(node("A", sha=clone.first), node("B", sha=clone.first))
    clone.commit("mikado-graph: goal requires A, B", text)
    clone.git("clone", "--depth=1", clone.root.as_uri(), str(tmp_path / "shallow"))
    (problem,) = problems(clone, text, git_dir=tmp_path / "shallow/.git", base=None)
    assert problem.startswith("1 warning: This clone is shallow")


def test_a_tick_apart_from_its_code_is_a_warning(clone):
    def ticked(ids):
        return file(*(node(id, sha=clone.first, mark="x" if id in ids else " ") for id in "ABCD"))

    clone.commit("mikado-graph: goal requires A, B, C, D", ticked(""))
    clone.commit("Tick A and B", ticked("AB"))
    clone.commit("Reopen B", ticked("A"))
    clone.commit("feat: Do B", ticked("AB"), code="1")
    clone.commit("feat: Do C", code="2")
    clone.commit("mikado-graph: C done\n\nMikado-Node: C", ticked("ABC"))
    text = ticked("ABCD").replace("[ ] Goal", "[x] Goal")
    clone.commit("feat: Do D", ticked("ABCD"), code="3")
    clone.commit("Tick the goal", text)
    (problem,) = problems(clone, text)
    assert problem.startswith("2 warning: {A} was ticked in")
    assert problems(clone, text, ticks=False) == []


def test_more_nodes_start_no_more_git_processes(clone, tmp_path, monkeypatch):
    shas = [clone.commit(f"mikado-graph: cycle {number}") for number in range(12)]

    def processes(count):
        trace = tmp_path / f"trace-{count}"
        monkeypatch.setenv("GIT_TRACE", str(trace))
        nodes = (node(f"N{at}", depth=at + 1, sha=sha) for at, sha in enumerate(shas[:count]))
        assert problems(clone, file(*nodes)) == []
        return trace.read_text().count("built-in: git")

    assert 0 < processes(12) == processes(2)
