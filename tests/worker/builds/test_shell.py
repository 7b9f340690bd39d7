"""Green means that every command passed, in whichever shell an image has."""

import random
import shutil
import subprocess

import pytest

from worker.builds.shell import strict

FAILING = [
    "false",
    "false; true",
    "false | cat",
    "true | false | cat",
    "echo a | false",
    "false 2>&1 | cat >/dev/null",
    "false |\n  cat",
    "false \\\n  | cat # why",
    "{ false; true; } | cat",
    "echo a | while read -r a; do false; true; done",
    "a=$(false | cat)",
    'a="$(false | cat)"',
    "! echo a | grep -q a",
    "! { echo a; false; } | grep -q a",
    "! true # it's a comment",
    "false && true",
    "true &&\n  false &&\n  true",
    "true && ! true",
    "for a in 1 2; do ! true; true; done",
    "if true; then\n  false | cat\nfi",
    "case a in (b|c) ;; a) ! true; true;; esac",
    "f() { false | cat; true; }; f",
    "cat <<EOF | false | cat\nit's\nEOF",
    "cat <<-'A' <<B\n\t\"\n\tA\n(\nB\n! true",
    "sh -c 'kill -9 $$' | cat",
    "true | sh -c 'exit 141'",
]
PASSING = {
    "yes | head -n 1": "y",
    "false || echo a": "a",
    "false | cat || echo a": "a",
    "! echo a | grep -q b": "",
    "[ -f absent ] && echo a; true": "",
    "false && exit 1; echo a": "a",
    "if ! true; then echo a; elif false && true; then echo b; else echo c; fi": "c",
    "set +e; ! true; false | cat; echo $?; set -e": "1",
    "echo 'a | b' \"! c && $(echo d | cat)\" e\\|f `echo g | cat` ${u:-h|i}": (
        "a | b ! c && d e|f g h|i"
    ),
    "echo $((1 | (2 << 1))) a#b done": "5 a#b done",
    "cat <<'EOF' | cat\n! a | b && c\nEOF": "! a | b && c",
    "echo a | cat <<EOF\nb\nEOF": "b",
    "(echo a | cat) | (cat)": "a",
    "echo a | cat >|f; cat <f": "a",
    "true | sleep 1 >f 2>&1 & kill $!": "",
    "a=1; export a; sh -c 'echo $a' | cat": "1",
}


@pytest.fixture(params=["bash", "dash", "busybox"])
def run(request, tmp_path):
    """Runs a command where that is the only shell."""
    shell = shutil.which(request.param) or shutil.which("sh")
    (tmp_path / "sh").symlink_to(shell)
    for tool in ("cat", "grep", "head", "yes", "sleep", *["bash"] * (request.param == "bash")):
        (tmp_path / tool).symlink_to(shutil.which(tool))

    def run(command):
        options = {"env": {"PATH": str(tmp_path)}, "cwd": tmp_path, "timeout": 20}
        done = subprocess.run(strict(command), capture_output=True, text=True, **options)
        return done.returncode, done.stdout.strip()

    return run


def test_a_block_stops_at_its_first_failing_line(run):
    for line in FAILING:
        status, output = run(f"true\n{line}\necho later")
        assert status != 0, line
        assert "later" not in output, line
        assert run(line)[0] != 0, line


def test_what_passes_prints_what_it_would_unchecked(run):
    for command, output in PASSING.items():
        assert run(command) == run(f"true\n{command}\ntrue") == (0, output), command


def test_random_blocks_fail_exactly_when_a_line_does(run):
    chance = random.Random(1)
    frames = ["{}", "if true; then\n{}\nfi", "(\n{}\n) | cat", "for i in 1; do\n{}\ntrue\ndone"]
    for _ in range(40):
        lines = chance.sample(sorted(PASSING), 3) + chance.sample(FAILING, chance.randrange(2))
        block = "\n".join(chance.choice(frames).format(line) for line in lines)
        assert (run(f"{block}\ntrue")[0] != 0) == (len(lines) == 4), block


def test_a_line_that_reads_a_status_judges_itself(run):
    assert run("sh -c 'exit 5'; [ $? = 5 ]")[0] == 0


def test_any_text_is_left_for_the_shell_to_refuse(run):
    chance = random.Random(2)
    pieces = [*"|&;()<>!'\"`\\\n #{}", "$(", "${", "<<", "case ", "in ", "if ", "fi", "a", "[[ "]
    for _ in range(1000):
        assert strict("".join(chance.choices(pieces, k=12)))[0] == "sh"
    assert run("true\nif true")[0] != 0


def test_a_block_from_a_workflow_gets_bash(anywhere):
    block = (
        "a=(x 'y z')\n[[ ${a[1]} =~ (y|q) ]] && cat <(echo ${a[0]} | cat) |& cat\n! true\necho no"
    )
    result = anywhere.build(block)
    assert (result.outcome, result.command, result.log) == ("red", block, "x\n")


@pytest.mark.parametrize(
    ("block", "output"),
    [
        ("shopt -s extglob\ntouch a b c\necho @(a|b)", "a b"),
        ("a=(! if\n  $(echo x))\necho ${a[@]}", "! if x"),
        ("set +o pipefail\nfalse | true\necho ${PIPESTATUS[0]}", "1"),
        ("while read -r a; do echo $a; done < <(echo x | cat)", "x"),
        ("for ((i = 0; i < (1 | 2); i++)); do printf $i | cat; done", "012"),
    ],
)
def test_what_only_bash_knows_is_checked_too(bench, block, output):
    result = bench.build(f"{block}\n! true\necho later")
    assert (result.outcome, result.log.strip()) == ("red", output)


@pytest.mark.parametrize("failing", ["false\ntrue", "false | cat", "false; true"])
def test_a_setup_that_failed_halfway_is_not_kept(bench, failing):
    assert bench.build("true", setup=(failing,)).outcome == "setup"
    assert not list(bench.settings.data_dir.glob("**/layers/*"))
