import pytest

from mikado.config import Config
from mikado.config_file import parse_config
from mikado.model.verdict import BuildResult, Plan, Service
from mikado.toolchains.plan import plan_for
from mikado.toolchains.remedies import remedy_for

PLAN = Plan(("pytest",), ("pip install .",), "python:3.12")


def remedy(log, plan=PLAN, **fields):
    return remedy_for(BuildResult("red", log=log, **fields), plan, Config())


@pytest.mark.parametrize(
    ("log", "cause", "subject"),
    [
        ("connect ECONNREFUSED 127.0.0.1:27017", "service", "mongo"),
        (
            'connection to server on socket "/run/postgresql/.s.PGSQL.5432" failed',
            "service",
            "postgres",
        ),
        ("Can't connect to local MySQL server through socket", "service", "mysql"),
        ("ERROR: Package 'a' requires a different Python: 3.11.7 not in '>=3.13'", "version", ""),
        ("go: go.mod requires go >= 1.30 (running go 1.22)", "version", ""),
        ("note: module requires Go 1.20", "version", ""),
        ("npm warn EBADENGINE required: { node: '>=22' }\nnpm error code E401", "registry", ""),
        ("ERROR: No matching distribution found for acme-billing", "registry", ""),
        ("pluggy._manager.PluginValidationError: Plugin 'a' for hook 'b'", "release", ""),
        ("sh: 1: protoc: not found", "tool", ""),
        ("E   ModuleNotFoundError: No module named 'six'", "dependency", ""),
        ("[Errno -3] Temporary failure in name resolution", "network", ""),
        ("AssertionError: the card was refused", None, ""),
    ],
)
def test_the_likely_cause(log, cause, subject):
    found = remedy(log)
    assert (found.cause, found.subject) == (cause, subject)
    assert found.sign in log
    assert len(parse_config(found.file.encode()).services or ()) == bool(subject)


def test_a_service_that_runs_already_is_not_missing():
    plan = Plan(("pytest",), services=(Service(6379, "redis-server"),))
    assert remedy("redis: connection refused on 6379", plan).cause is None


def test_a_service_is_written_for_the_sandbox_in_use():
    log = "redis.exceptions.ConnectionError: Connection refused"
    assert "image: redis" in remedy(log).file
    assert "run: redis-server" in remedy(log, ignored_image="python:3.12").file


@pytest.mark.parametrize(
    "command",
    ["! grep -q 'a: b' #x", "[ -f x ] && y", "one\n  two", "true", "*a", "é" + " x" * 200],
)
def test_the_file_gives_the_same_plan(command):
    plan = Plan((command,), (), "node:22", ("a.xml",), env=(("A", "3.10"), ("B", "no")))
    assert plan_for(parse_config(remedy("", plan).file.encode()), (), {}.get).digest == plan.digest
