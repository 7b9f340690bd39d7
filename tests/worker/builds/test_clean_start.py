"""Each build starts from exactly the checkout plus what setup made."""

import pytest

from tests.worker.builds.bench import never

FILES = {
    "src/a.txt": "a\n",
    "src/deep/b.txt": "b\n",
    "run.sh": ("100755", "echo run\n"),
    "link": ("120000", "src/a.txt"),
    "odd name\n-é\udcff": "odd\n",
    "docs/mikado/x.mikado.md": "graph\n",
}
SETUP = (
    "mkdir -p node_modules/dep ~/.m2; echo dep > node_modules/dep/index.js; echo jar > ~/.m2/jar; "
    "ln -s dep node_modules/alias; chmod 555 ~/.m2; echo litter > $TMPDIR/setup",
)
STATE = (
    'pwd; find . ~ "$TMPDIR" -printf "%p %y %m %l\\n" | sort; '
    "find . ~ -type f -print0 | sort -z | xargs -0 cksum"
)
VANDALISM = {
    "adds": "mkdir dist; touch dist/old.js node_modules/dep/extra ~/extra $TMPDIR/extra",
    "edits and hides it": "for f in src/a.txt node_modules/dep/index.js ~/.m2/jar; do "
    "touch -r $f t; printf X | dd of=$f conv=notrunc; touch -r t $f; done; rm t",
    "removes": "rm -r src node_modules/dep ~/.m2 link",
    "locks": "mkdir -p a/b; chmod 0 a/b a src/a.txt src/deep src node_modules ~ .",
    "swaps kinds": "rm -r src/deep run.sh; mkdir run.sh; mkfifo src/deep; ln -sfn / link",
    "moves": "mv src/a.txt t; mv src/deep/b.txt src/a.txt; mv t src/deep/b.txt",
    "digs": "python3 -c \"import os\nfor _ in range(1200): os.mkdir('dddd'); os.chdir('dddd')\"",
}


@pytest.mark.parametrize("vandalism", VANDALISM.values(), ids=VANDALISM)
def test_nothing_survives_from_an_earlier_build(bench, vandalism):
    clean = bench.output(STATE, FILES, setup=SETUP)
    bench.output(vandalism, FILES, setup=SETUP)
    assert bench.output(STATE, FILES, setup=SETUP) == clean


def test_a_build_sees_the_checkout_and_what_setup_made(anywhere):
    look = './run.sh; cat link node_modules/alias/index.js ~/.m2/jar; ls -A . "$TMPDIR" | grep -c .'
    for _ in range(2):
        seen = anywhere.output(f"{look}; rm -r node_modules", FILES, setup=SETUP)
        assert seen.split() == ["run", "a", "dep", "jar", "9"]


def test_graph_files_are_not_there(anywhere):
    assert anywhere.output("ls; git ls-files", {"a": "", "docs/x.mikado.md": ""}) == "a\na"


def test_a_link_in_place_of_a_folder_is_never_written_through(bench, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    bench.output(
        f"rm -r src node_modules; ln -s {outside} src; ln -s {outside} node_modules",
        FILES,
        setup=SETUP,
    )
    assert bench.output("cat src/a.txt", FILES, setup=SETUP) == "a"
    bench.output("true", {"src": ("120000", str(outside))}, setup=SETUP)
    assert bench.output("cat src/a.txt", FILES, setup=SETUP) == "a"
    assert not list(outside.iterdir())


def test_folder_attributes_do_not_survive(bench):
    bench.output("python3 -c \"import os; os.setxattr('src', 'user.note', b'x')\"", FILES)
    assert bench.output("python3 -c \"import os; print(os.listxattr('src'))\"", FILES) == "[]"


def test_a_change_of_attributes_rewrites_unchanged_files(bench):
    assert bench.output("wc -c < a.txt", {"a.txt": "a\n"}) == "2"
    assert (
        bench.output("wc -c < a.txt", {"a.txt": "a\n", ".gitattributes": "*.txt eol=crlf"}) == "3"
    )


def test_a_second_slot_has_the_same_path_and_the_same_setup(confined):
    source = confined.commit(FILES)
    plan = confined.plan("cat made; pwd", setup=("(pwd; date +%N) > made",))
    with confined.builder.workspace(source, plan, never) as first:
        made = first.run("cat made", seconds=30).output
        assert confined.builder.build(source, plan, never).log == made + "/workspace\n"


def test_a_commit_with_a_forbidden_path_is_refused(bench):
    result = bench.build("true", files={"a": "", "sub/.git/config": "[core]"})
    assert result.outcome == "setup"
    assert "sub/.git/config" in result.reason


def test_an_oversize_checkout_is_refused(bench):
    bench.configure(build_disk_mb=1)
    result = bench.build("true", files={"a": bytes(600_000), "b": bytes(600_000)})
    assert result.outcome == "limit"
