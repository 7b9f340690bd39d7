"""The `.git` that a build sees."""

from dataclasses import replace

from tests.worker.builds.bench import never
from worker.builds.checkout import Supplement

FILES = {"a.txt": "a\n", "src/b.py": "b\n", "docs/x.mikado.md": "graph\n"}


def tagged(source, tag):
    return replace(source, supplement=lambda _: Supplement(tag=tag))


def setups(bench):
    return len(list(bench.settings.data_dir.glob("builds/1/layers/*")))


def test_git_describes_and_lists_the_files(anywhere):
    ask = "git fsck 2>&1; git describe --dirty; git status -s; git ls-files; git show HEAD:a.txt"
    source = tagged(anywhere.commit(FILES), "v1.2.3")
    result = anywhere.builder.build(source, anywhere.plan(ask), never)
    assert result.log.split() == ["v1.2.3", "a.txt", "src/b.py", "a"]


def test_the_same_files_have_the_same_history_and_no_other_object(bench):
    ask = bench.plan(
        "git log --format=%H; git cat-file --batch-all-objects --batch-check; git remote"
    )
    secret = bench.commit({"secret": "other work\n"})
    sources = bench.commit(FILES), bench.commit(FILES | {"docs/x.mikado.md": ""}, parent=secret)
    first, second = (bench.builder.build(source, ask, never).log for source in sources)
    assert first == second
    assert first.count(" blob ") == 2


def test_what_a_build_does_with_git_does_not_last(bench):
    state = "git describe --dirty; git rev-list --all; git fsck 2>&1; git config --local -l"
    clean = bench.output(state, FILES)
    commit = "git config user.name t; git config user.email t@t; git commit --allow-empty -qm x"
    bench.output(f"{commit}; git gc -q", FILES)
    assert bench.output(state, FILES) == clean


def test_setup_keeps_its_settings_but_not_its_commit(bench):
    setup = ("git config core.hooksPath hooks; git describe --dirty; git tag own",)
    for text in ("one", "two"):
        files = FILES | {"a.txt": text}
        ask = "git config core.hooksPath; git tag; git status -s; git show HEAD:a.txt"
        assert bench.output(ask, files, setup=setup).split() == ["hooks", "v9999.0.0", text]


def test_asking_for_the_version_makes_no_file_an_input(bench):
    first = bench.commit(FILES)
    plan = bench.plan("cat ~/v", setup=("git describe --dirty > ~/v",))
    second = bench.commit(FILES | {"a.txt": "changed\n"}, parent=first)
    for source, tag, runs in ((first, "v1.0", 1), (second, "v1.0", 1), (second, "v2.0", 2)):
        assert bench.builder.build(tagged(source, tag), plan, never).log.strip() == tag
        assert setups(bench) == runs


def test_a_file_that_setup_reads_through_git_is_an_input(bench):
    for text in ("one", "two"):
        setup = ("git archive HEAD | tar -xC ~",)
        assert bench.output("cat ~/a.txt", FILES | {"a.txt": text}, setup=setup) == text


def test_many_files_come_in_several_packs(bench):
    files = {f"d{n % 9}/{n}": str(n) for n in range(1100)}
    for text in ("one", "two"):
        ask = "git fsck 2>&1; git show HEAD:d0/0; echo; ls .git/objects/pack | grep -c files"
        assert bench.output(ask, files | {"d0/0": text}).split() == [text, "4"]


def test_no_variable_is_set_that_suites_test(anywhere):
    names = {line.partition("=")[0] for line in anywhere.output("env").splitlines()}
    assert "CI" in names
    assert names.isdisjoint({"NO_COLOR", "TERM", "COLUMNS", "PYTHONDONTWRITEBYTECODE"})
    assert not [name for name in names if "VERSION" in name and "PIP" not in name]
