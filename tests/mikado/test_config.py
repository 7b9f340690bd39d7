import json
from contextlib import suppress
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from mikado.config import Config, schema
from mikado.config_file import ConfigError, misplaced_config, parse_config

FULL = """\
setup: npm ci  # with network
build:
  - tsc
  - |
    npm test
image: node:22
reports: ./out//junit.xml
services:
  - image: postgres:16
    env: {POSTGRES_PASSWORD: 0123}
    port: 5432
  - run: redis-server
    port: 6379
env: {PYTHON: 3.10, DEBUG: no, ON: 1, EMPTY: }
timeout_minutes: 0.5
retry_flaky: yes
approvers: Maintain
graph_dir: notes/graphs/
"""


@pytest.mark.parametrize("source", [None, b"", b"# nothing yet\n", b"---\n", b"setup:\nreports:\n"])
def test_nothing_gives_the_defaults(source):
    assert parse_config(source) == Config()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_every_key_however_the_file_was_saved(encoding, line_end):
    assert parse_config(FULL.replace("\n", line_end).encode(encoding)).model_dump() == {
        "setup": ("npm ci",),
        "build": ("tsc", "npm test"),
        "image": "node:22",
        "reports": ("out/junit.xml",),
        "services": (
            {
                "run": None,
                "image": "postgres:16",
                "port": 5432,
                "env": {"POSTGRES_PASSWORD": "0123"},
            },
            {"run": "redis-server", "image": None, "port": 6379, "env": {}},
        ),
        "env": {"PYTHON": "3.10", "DEBUG": "no", "ON": "1", "EMPTY": ""},
        "verdicts": "auto",
        "checks": (),
        "timeout_minutes": 0.5,
        "retry_flaky": True,
        "parallel_leaves": 3,
        "approvers": "maintain",
        "graph_dir": "notes/graphs",
    }


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("biuld: make", "`biuld` is not a key.*Did you mean `build`"),
        ("Build: make", "Did you mean `build`"),
        ("zzz: 1", "The keys are setup, build"),
        ("[a]: 1", "not a key"),
        ("setup: again", "`setup`.* twice, first on line 1"),
        ("build: true", "`build`.*quote"),
        ("build: [make, 3]", "`build`.*a command"),
        ("build: {a: b}", "`build`.*a command"),
        ("build: []", "`build`.*at least one"),
        ("build: ' '", "`build`.*empty"),
        ("build: !!python/object/apply:os.getcwd []", "`build`"),
        ("build: !!int x", "`build`"),
        ("build: 2020-13-45", "`build`"),
        ("image: --privileged x", "`image`"),
        (
            "services: [redis]",
            r"`services`.*`run` or `image`.*`services: .{run: redis-server, port",
        ),
        ("services: {redis: {image: redis}}", "`services`.*a list"),
        ("services: [{run: redis-server}]", "`services`.*`port`"),
        ("services: [{port: 1}]", "either `run` or `image`"),
        ("services: [{port: 1, run: a, image: b}]", "either `run` or `image`"),
        ("services: [{port: 1, run: a, ports: 2}]", "no key `ports`"),
        ("services: [{port: 1, run: a, run: b}]", "`run` twice"),
        ("services: [{port: 70000, run: a}]", "`port` from 1"),
        ("services: [{port: 1, run: a}, {port: 1, run: b}]", "the same `port`"),
        ("services: [{port: 1, run: !x a}]", "begins with `!`"),
        ("env: [A=b]", "`env`.*`NAME: value`"),
        ("env: {A: b, A: c}", "`A` twice"),
        ("env: {A-B: c}", "`A-B`, which is not a variable"),
        ("env: {A: '${{ secrets.A }}'}", "only workflows"),
        ("timeout_minutes: '20'", "`timeout_minutes`.*a number"),
        ("timeout_minutes: true", "`timeout_minutes`"),
        ("timeout_minutes: .nan", "`timeout_minutes`"),
        ("timeout_minutes: 0", "`timeout_minutes`"),
        ("retry_flaky: 1", "`retry_flaky`.*true or false"),
        ("approvers: read", "`approvers`.*write, maintain or admin"),
        ("graph_dir: ../..", "`graph_dir`.*inside the repository"),
        ("graph_dir: /etc", "`graph_dir`.*inside the repository"),
        ("graph_dir: .", "`graph_dir`.*inside the repository"),
        ("graph_dir: a/.GIT/hooks", "`graph_dir`.*.git"),
        ("graph_dir: docs\\mikado", "`graph_dir`.*backslash"),
        ("reports: [a.xml, a/../../b.xml]", "`reports`.*inside the repository"),
        ("reports: [&a [x, x], &b [*a, *a], [*b, *b]]", "alias at `reports`"),
        ("reports: " + "[" * 20_000, "nested too deeply at `reports`"),
        ("build: !grep x", "begins with `!`"),
        ("build: ! [ -e red ]", "begins with `!`"),
        ("build: ! 'a b'", "begins with `!`"),
        ("build: [make, &x make test]", "begins with `&`"),
        ("build: [ -e made ]", "in brackets"),
        ('build: test "a #b" = c', "cut off at ` #`"),
        ("build: echo building\n  make test", "joins into one"),
        ("build: [make\n  - make test]", "joins into one"),
        ("build: make \\\n  --quiet", "joins into one"),
        ("\tbuild: make", "not tabs"),
        ("build: echo a: b", "quote values"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_names_its_key_and_line(text, words):
    with pytest.raises(ConfigError, match=words) as failure:
        parse_config(f"setup: x\n{text}\n".encode())
    assert failure.value.line == 2


@pytest.mark.parametrize(
    ("source", "words"),
    [(b"#" * 65_537, "over 64 KB"), (b"build: caf\xe9", "UTF-8"), (b"- make", "`key: value`")],
    ids=["size", "encoding", "list"],
)
def test_a_file_that_is_no_configuration(source, words):
    with pytest.raises(ConfigError, match=words):
        parse_config(source)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.sampled_from(list(Config.model_fields)),
    st.lists(st.sampled_from([*"[]{}:-,&*?!|'\" \n\t1a.", "!!set ", "!!binary ", "0x", "<<"])),
)
def test_any_text_gives_a_configuration_or_a_config_error(key, pieces):
    with suppress(ConfigError):
        assert isinstance(parse_config(f"{key}: {''.join(pieces)}".encode()), Config)


def test_the_published_schema_is_current():
    published = Path(__file__).parents[2] / "docs" / "mikado.schema.json"
    assert json.loads(published.read_text()) == schema(), "see CONTRIBUTING.md to regenerate it"


def test_the_schema_agrees_with_the_parser():
    validator = jsonschema.Draft202012Validator(schema())
    assert validator.is_valid(yaml.safe_load(FULL.lower()))
    for wrong in ({"biuld": "make"}, {"build": 3}, {"timeout_minutes": 0}, {"approvers": "read"}):
        assert not validator.is_valid(wrong)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("! grep -r TODO src  # none", ("! grep -r TODO src",)),
        ("\r\n  - echo é\r\n  - ! false\r\n  - '! x'", ("echo é", "! false", "! x")),
        ("[! true, make]", ("! true", "make")),
        ("!!str true", ("true",)),
        ("make &&\n  make test\n  --quiet\n  | tee log", ("make && make test --quiet | tee log",)),
        ("|\n  ! grep '#' x\n  [ -e y ]", ("! grep '#' x\n[ -e y ]",)),
    ],
)
def test_a_command_stays_as_it_is_written(text, commands, encoding):
    assert parse_config(f"build: {text}\n".encode(encoding)).build == commands


@pytest.mark.parametrize(
    "path",
    [".github/mikado.yaml", ".github/Mikado.yml", ".mikado.yml", "github/mikado.yml", "mikado.yml"],
)
def test_a_file_of_nearly_the_right_name_is_pointed_out(path):
    assert f"`{path}` is not read" in misplaced_config(["README.md", path])
    assert misplaced_config([f"vendor/{path}", ".github/workflows/mikado.yml"]) == ""


def test_the_gates_can_tell_a_default_from_a_choice():
    assert parse_config(b"graph_dir: docs/mikado").model_fields_set == {"graph_dir"}
    assert parse_config(b"graph_dir:").model_fields_set == set()
