import json
import shutil
import subprocess

import pytest

from mikado.config import Config
from mikado.toolchains.plan import plan_for
from tests.worker.builds.bench import never

NODE = {"package.json": '{"scripts": {"build": "tsc", "test": "node --test"}}'}
PYPROJECT = '[project]\nrequires-python = ">=3.13"\n[project.optional-dependencies]\ntest = []'


def plan(files, **config):
    return plan_for(Config(**config), files, files.get)


@pytest.mark.parametrize(
    ("files", "setup", "build", "image"),
    [
        (NODE, "npm install", "npm run build; npm test", "node:22"),
        (NODE | {"package-lock.json": "", ".nvmrc": "v20.1\r\n"}, "npm ci", "npm test", "node:20"),
        (NODE | {"pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile", "pnpm test", "node:22"),
        (NODE | {"yarn.lock": ""}, "yarn install --frozen-lockfile", "yarn test", "node:22"),
        (NODE | {"yarn.lock": "", ".yarnrc.yml": ""}, "--immutable", "yarn test", "node:22"),
        ({"pyproject.toml": PYPROJECT}, "-e '.[test]' pytest", "pytest", "python:3.13"),
        ({"pyproject.toml": PYPROJECT, "uv.lock": ""}, "--extra test", "pytest", "python:3.13"),
        ({"pyproject.toml": "[tool.poetry]\nname='x'"}, "poetry install", "pytest", "python:3.12"),
        ({"pyproject.toml": "[dependency-groups]\ndev=[]"}, "--group dev", "pytest", "python:3.12"),
        ({"requirements-dev.txt": ""}, "-r requirements-dev.txt", "pytest", "python:3.12"),
        ({"tests/test_a.py": ""}, "install pytest", "pytest", "python:3.12"),
        (
            {"go.mod": "module x\r\ngo 1.22.3\r\n"},
            "go mod download",
            "go test -gcflags=-e",
            "golang:1.22",
        ),
        ({"Cargo.toml": "", "rust-toolchain": "1.80.1"}, "cargo fetch", "--offline", "rust:1.80.1"),
        (
            {"pom.xml": "<release>11</release>", "it's/pom.xml": ""},
            "go-offline",
            "mvn -B --offline",
            "maven:3-eclipse-temurin-17",
        ),
        ({"build.gradle": "", "gradlew": ""}, "fetchAll", "./gradlew --no-daemon", "gradle:jdk21"),
        ({"Makefile": "all:\ncheck: all\n"}, "", "make -k check", "gcc:14"),
    ],
)
def test_inference(files, setup, build, image):
    inferred = plan(files)
    assert setup in "; ".join(inferred.setup)
    assert build in "; ".join(inferred.build)
    assert inferred.image == image
    assert inferred.inferred_from in files
    subprocess.run(["sh", "-n", "-c", "\n".join(inferred.setup + inferred.build)], check=True)


@pytest.mark.parametrize(
    ("wanted", "version"),
    [
        (">=3.9", "3.12"),
        (">=3.9,<3.12", "3.11"),
        (">= 3.8, <= 3.11", "3.10"),  # pip refuses 3.11.1 for that
        (">=3.9,!=3.12.*", "3.13"),
        ("~=3.10.2", "3.10"),
        ("~=3.10", "3.12"),
        ("==3.9.*", "3.9"),
        ("==3.11.4", "3.11.4"),
        ("^3.9", "3.12"),
        ("~3.10", "3.10"),
        ("3.10.*", "3.10"),
        ("any", "3.12"),
    ],
)
def test_the_python_image_is_within_the_projects_range(wanted, version):
    for path, text in (
        ("pyproject.toml", f'[project]\nrequires-python = "{wanted}"'),
        ("pyproject.toml", f'[tool.poetry.dependencies]\npython = "{wanted}"'),
        ("setup.py", f"setup(name='x', python_requires='{wanted}', version='1.0')"),
        ("setup.cfg", f"[options]\r\npython_requires = {wanted}\r\n"),
    ):
        assert plan({path: text}).image == f"python:{version}"


@pytest.mark.parametrize(
    ("wanted", "version"),
    [
        (">=18", "22"),
        (">=18 <22", "20"),
        (">= 16.0.0 < 19.0.0", "18"),
        ("<=20", "20"),
        (">22", "24"),
        ("^18.17.0 || ^20.3", "20"),
        ("16 - 18", "18"),
        ("21.x", "21"),
        ("~20.11", "20.11"),
        ("v20.11.1", "20.11.1"),
        ("*", "22"),
    ],
)
def test_the_node_image_is_within_the_projects_range(wanted, version):
    package = json.dumps({"scripts": {"test": "jest"}, "engines": {"node": wanted}})
    assert plan({"package.json": package}).image == f"node:{version}"


@pytest.mark.parametrize(
    "package", ["{", "[]", '{"scripts": 1, "engines": []}', "[" * 100_000], ids=len
)
def test_a_package_json_without_scripts_gives_way_to_the_next_project_file(package):
    assert plan({"package.json": package}) is None
    assert plan({"package.json": package, "go.mod": ""}).inferred_from == "go.mod"


def test_python_tooling_in_another_languages_project_is_passed_over():
    assert plan({"requirements.txt": "mkdocs", "Cargo.toml": ""}).inferred_from == "Cargo.toml"


def test_a_configured_build_keeps_the_inferred_setup_and_image():
    made = plan(NODE, build="make")
    assert (made.setup, made.build, made.image) == (("npm install",), ("make",), "node:22")
    assert plan(NODE, build="make", setup=[]).setup == ()


def test_a_configured_build_gets_pytest_only_if_it_asks():
    files = {"test_a.py": "", "pyproject.toml": "[tool.ruff]"}
    assert plan(files, build="python3 -m unittest").setup == ()
    assert "pip install pytest" in plan(files, build="pytest -q").setup[-1]


def test_a_configured_setup_keeps_the_inferred_build():
    made = plan(NODE, setup=[], image="node:24")
    assert (made.setup, made.build, made.image) == ((), ("npm run build", "npm test"), "node:24")


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_inferred_commands_install_once_and_build_offline(bench):
    package = {"scripts": {"test": "node test.js"}, "dependencies": {"dep": "file:dep"}}
    files = {
        "package.json": json.dumps(package),
        "dep/package.json": '{"name": "dep", "version": "1.0.0"}',
        "test.js": "console.log(require('dep'))",
    }
    bench.configure(setup_network=False)
    for word in ("one", "two"):
        source = bench.commit(files | {"dep/index.js": f"module.exports = '{word}'"})
        assert bench.builder.build(source, plan(files), never).log.split()[-1] == word
    assert len(list(bench.settings.data_dir.glob("builds/1/layers/*"))) == 1
