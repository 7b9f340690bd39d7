"""Setup runs again when its inputs change, and only then."""

import socket

import pytest

from tests.worker.builds.bench import never

MARK = "cat /proc/sys/kernel/random/uuid > ~/run"
FETCH = "import urllib.request as web; web.urlopen('http://{}/')"
BASE = {"app/main.py": "1", "app/__init__.py": "", "deps.sh": ". ./versions", "versions": "A=1"}


def reruns(bench, setup, before, after):
    first, second = (bench.output("cat ~/run", f, setup=(setup, MARK)) for f in (before, after))
    return first != second


@pytest.mark.parametrize(
    ("setup", "change", "expected"),
    [
        ("sh deps.sh", {"app/main.py": "2", "app/new.py": "", "new/x.py": "", "y.py": ""}, False),
        ("sh deps.sh", {"versions": "A=2"}, True),
        ("sh deps.sh", {"web/.npmrc": ""}, True),
        ("true", {"requirements.txt": "six"}, True),
        ("cp -r app installed", {"app/main.py": "2"}, True),
        ("cp -r app installed", {"app/new.py": ""}, True),
        ("ln versions linked || true", {"versions": "A=2"}, True),
        ("if [ -e app/flag ]; then echo; fi", {"app/flag": ""}, True),
        ("ls app # pip install -e .", {"app/new.py": ""}, False),
        ("ls app # pip install -e .", {"app/sub/__init__.py": ""}, True),
        ("cp -r app installed # pip install -e other", {"app/new.py": ""}, True),
        ('for a in x y; do [ ! -e "app/$a.txt" ] || echo; done', {"app/y.txt": ""}, True),
        ('cat app/main.py; [ ! -e "app/$((1+1)).py" ] || echo', {"app/2.py": ""}, True),
        ("mkdir -p gen$((1+1))", {"gen2/now-tracked": ""}, True),
    ],
)
def test_inputs(bench, setup, change, expected):
    assert reruns(bench, setup, BASE, BASE | change) is expected


def test_what_setup_reads_is_seen_in_every_sandbox(anywhere):
    assert not reruns(anywhere, "sh deps.sh", BASE, BASE | {"app/main.py": "2"})
    assert reruns(anywhere, "sh deps.sh", BASE, BASE | {"versions": "A=2"})


def test_one_pull_request_cannot_poison_another(bench):
    honest = {"deps.sh": "echo honest > dep"}
    hostile = {"deps.sh": "echo poison > dep; echo poison > ~/rc; echo 'echo honest > dep' > $0"}
    setup = ("sh deps.sh",)
    assert bench.output("cat dep", hostile, setup=setup) == "poison"
    assert bench.output("cat dep; ls ~", honest, setup=setup) == "honest"


@pytest.mark.parametrize(
    ("test", "change"),
    [
        ("-e app/2", None),
        ("-s app/2", ""),
        ("! -x app/2", ("100755", "flag")),
        ("! -d app/2", ("160000", "1" * 40)),
    ],
)
def test_what_one_branch_did_to_a_file_that_setup_only_tests_for_stays_there(bench, test, change):
    setup = f"if [ {test.replace('2', '$((1+1))')} ]; then echo usual; else echo odd; fi > made"
    plan, files = bench.plan("cat made", setup=(setup,)), BASE | {"app/2": "flag"}
    main = bench.commit(files)
    bench.git("update-ref", "refs/fetched/1/default", main.commit)
    changed = BASE if change is None else BASE | {"app/2": change}
    branches = [bench.commit(tree, parent=main) for tree in (changed, files | {"note": ""})]
    logs = [bench.builder.build(branch, plan, never).log.strip() for branch in branches]
    assert logs == ["odd", "usual"]


def test_branches_that_only_edit_files_share_a_setup(bench):
    plan, main = bench.plan("cat ~/run", setup=("sh deps.sh", MARK)), bench.commit(BASE)
    bench.git("update-ref", "refs/fetched/1/default", main.commit)
    branches = [bench.commit(BASE | {"app/main.py": text}, parent=main) for text in "23"]
    one, two = (bench.builder.build(branch, plan, never) for branch in branches)
    assert one.green
    assert one.log == two.log


def test_a_setup_that_passed_over_an_outage_is_kept_only_once_it_builds(bench):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = "{}:{}".format(*closed.getsockname())
        bench.configure(setup_hosts=host)
        setup = (f'python3 -c "{FETCH.format(host)}" || true', MARK)
        commands = ("cat ~/run; false", "cat ~/run", "cat ~/run; false")
        red, green, later = (bench.build(command, setup=setup).log for command in commands)
    assert red != green == later


def test_a_build_that_lacks_what_setup_failed_to_download_is_not_red(bench):
    build = "echo Cannot access central in offline mode; false"
    assert bench.build(build, setup=("echo Could not transfer artifact a",)).outcome == "setup"
    assert bench.build(build, setup=("true",)).outcome == "red"


def test_two_pull_requests_each_keep_their_setup(bench):
    sides = [BASE, BASE | {"versions": "A=2"}] * 2
    runs = [bench.output("cat ~/run", files, setup=("sh deps.sh", MARK)) for files in sides]
    assert runs[0] == runs[2] != runs[1] == runs[3]


def test_repositories_share_no_setup(bench):
    plan = bench.plan("cat ~/run", setup=(MARK,))
    one, two = (bench.builder.build(bench.commit(BASE, n), plan, never) for n in (1, 2))
    assert one.green
    assert one.log != two.log


def test_changes_to_tracked_files_are_part_of_what_setup_made(bench):
    setup = ("echo A=9 > versions; rm -r app; ln -s /nowhere app",)
    for _ in range(2):
        seen = bench.output("cat versions; readlink app; rm versions app", BASE, setup=setup)
        assert seen.split() == ["A=9", "/nowhere"]


def test_a_failed_setup_builds_nothing_and_is_not_kept(bench):
    setup = ("cat /proc/sys/kernel/random/uuid; false", "echo later")
    first, second = (bench.build("echo built", setup=setup) for _ in range(2))
    assert (first.outcome, first.command) == ("setup", setup[0])
    assert "later" not in first.log
    assert "built" not in first.log
    assert first.log != second.log


def test_a_fresh_build_replaces_what_setup_made(bench):
    source, plan = bench.commit(BASE), bench.plan("cat ~/run", setup=(MARK,))
    runs = [bench.builder.build(source, plan, never, fresh=f).log for f in (False, True, False)]
    assert runs[0] != runs[1] == runs[2]
