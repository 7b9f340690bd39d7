"""What bubblewrap shows of the worker's machine, and what happens when it does not work."""

import os
import sys
import tempfile
from pathlib import Path

import pytest
from pydantic import ValidationError

from tests.worker.builds.bench import Bench


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def home(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir(mode=0o700)
    monkeypatch.setenv("HOME", str(home))
    for name in ("RUSTUP_HOME", "PYENV_VERSION"):
        monkeypatch.delenv(name, raising=False)
    return home


@pytest.fixture
def on_path(monkeypatch):
    return lambda *folders: monkeypatch.setenv("PATH", ":".join(map(str, folders)), prepend=":")


def test_toolchains_in_a_private_home_work_and_the_rest_of_it_is_hidden(bench, home, on_path):
    program(home / "sdk/node/bin/node", f"cat {home}/sdk/node/lib/version")
    program(home / "sdk/node/lib/version", "node-22")
    program(home / ".pyenv/shims/python3", "exit 1")
    program(home / ".pyenv/versions/3.99.1/bin/python3", "echo python-3.99")
    (home / ".pyenv/version").write_text("3.99\n")
    program(home / ".cargo/bin/rustup", 'cat "$RUSTUP_HOME/settings.toml"')
    program(home / ".rustup/settings.toml", "rust-1")
    program(home / ".local/bin/uv", "echo uv-1")
    (home / ".local/bin/node").symlink_to("../../sdk/node/bin/node")
    for secret in (".ssh/key", ".cargo/credentials.toml", ".local/lib/token", "sdk/notes"):
        program(home / secret, "canary")
    on_path(home / ".pyenv/shims", home / ".cargo/bin", home / ".local/bin", home, "/", ".")
    seen = bench.output(
        f"node; python3; rustup; uv; ! grep -r canary {home}; ! touch {home}/sdk/node/x"
    )
    assert {"node-22", "python-3.99", "rust-1", "uv-1"} <= set(seen.split())
    assert "canary" not in seen


def test_secrets_inside_a_toolchain_stay_hidden(bench, tmp_path, on_path):
    prefix = tmp_path / "prefix"
    program(prefix / "bin/node", "")
    for file in ("lib/shown", "var/data/.env", "key.pem", "signing-key"):
        program(prefix / file, f"canary-{file}")
    on_path(prefix / "bin", prefix / "var/data")
    bench.configure(
        data_dir=prefix / "var/data",
        private_key_file=prefix / "key.pem",
        signing_key_file=prefix / "signing-key",
    )
    assert bench.output(f"grep -rhs canary- {prefix} || true") == "canary-lib/shown"


def test_credential_files_inside_a_toolchain_are_blank(bench, tmp_path, on_path):
    prefix = tmp_path / "prefix"
    program(prefix / "bin/node", "")
    program(prefix / "lib/shown", "canary-shown")
    program(prefix / "go.env", "canary-go")
    on_path(prefix / "bin")
    look = f"grep -Rh canary- {prefix} | sort"
    assert bench.output(look).split() == ["canary-go", "canary-shown"]
    files = ["etc/npmrc", "pip.conf", "conf/settings.xml", "lib/node_modules/npm/npmrc", ".condarc"]
    for file in (*files, ".ssh/id", "init.d/mirror.gradle", "lib/linked"):
        program(prefix / file, f"canary-{file}")
    program(prefix / "go.env", "GOPROXY=https://user:canary-go@proxy")
    (prefix / ".netrc").symlink_to("lib/linked")
    assert bench.output(look) == "canary-shown"
    assert bench.output(f"cat {prefix}/etc/npmrc {prefix}/conf/settings.xml") == "<settings/>"
    bench.configure(sandbox_paths=f"{prefix}/pip.conf")
    assert bench.output(look).split() == ["canary-pip.conf", "canary-shown"]


def test_the_bots_own_environment_is_hidden(bench, tmp_path, on_path, monkeypatch):
    program(tmp_path / "venv/bin/python3", "echo the bot")
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "venv"))
    on_path(tmp_path / "venv/bin")
    assert bench.output(f"test ! -e {tmp_path}/venv && python3 -c 'print(1)'") == "1"


def test_the_operator_can_show_more_but_root_only_files_stay_closed(bench, tmp_path):
    program(tmp_path / "extra/open", "shown")
    program(tmp_path / "extra/closed", "canary")
    (tmp_path / "extra/closed").chmod(0o600 if os.geteuid() == 0 else 0)
    bench.configure(sandbox_paths=f"{tmp_path}/extra")
    seen = bench.output(f"cat {tmp_path}/extra/* || true")
    assert "shown" in seen
    assert "canary" not in seen


def test_no_new_user_namespaces(bench):
    assert bench.output("unshare --user true 2>/dev/null || echo refused") == "refused"


def test_a_new_toolchain_has_a_new_name_and_reruns_setup(bench, tmp_path, on_path):
    program(tmp_path / "tools/node", "echo 20")
    on_path(tmp_path / "tools")
    before = bench.builder.toolchain(None)
    assert bench.output("cat made", setup=("node > made",)) == "20"
    assert bench.builder.toolchain(None) == before
    program(tmp_path / "tools/node", "echo 22.1")
    assert bench.builder.toolchain(None) != before
    assert bench.output("cat made", setup=("node > made",)) == "22.1"


def test_a_result_names_its_toolchain_and_an_image_that_was_ignored(anywhere):
    image = anywhere.image or "node:22"
    result = anywhere.build("true", image=image)
    assert {result.toolchain} == anywhere.builder.toolchains()
    assert result.ignored_image == ("" if anywhere.image else image)


def test_auto_picks_bubblewrap(tmp_path):
    assert Bench(tmp_path, "auto").output("pwd") == "/workspace"


def test_auto_never_falls_back_to_no_sandbox_and_recovers(tmp_path, on_path):
    program(tmp_path / "tools/bwrap", "echo 'bwrap: No permissions to create namespace'; exit 1")
    on_path(tmp_path / "tools")
    bench = Bench(tmp_path, "auto")
    result = bench.build(f"touch {tmp_path}/ran")
    assert result.outcome == "unavailable"
    assert "No permissions" in result.reason
    assert "DOCKER_HOST" in result.reason
    assert bench.builder.self_test() == result.reason
    assert not (tmp_path / "ran").exists()
    (tmp_path / "tools/bwrap").unlink()
    assert bench.builder.self_test() is None


@pytest.mark.parametrize(
    "said",
    [
        "setting up uid map: Permission denied",
        "loopback: Failed RTM_NEWADDR: Operation not permitted",
    ],
)
def test_ubuntus_limit_on_user_namespaces_is_explained(bench, tmp_path, on_path, said):
    program(tmp_path / "tools/bwrap", f"echo 'bwrap: {said}' >&2; exit 1")
    on_path(tmp_path / "tools")
    fault = bench.builder.self_test()
    assert "Ubuntu 24.04" in fault
    assert "apparmor_parser" in fault


@pytest.mark.parametrize("names", ["MIKADO_PRIVATE_KEY", "A=b"])
def test_only_names_of_other_variables_can_be_passed_to_setup(bench, names):
    with pytest.raises(ValidationError, match="setup_variables"):
        bench.configure(setup_variables=names)


def test_a_build_cannot_redirect_the_next_commands_mount_points(bench):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        program(Path(folder, "tools/node"), "echo node")
        Path(folder).chmod(0o755)
        bench.configure(sandbox_paths=f"{folder}/tools")
        redirect = f"mv {folder} /tmp/moved && ln -s /nowhere {folder}"
        assert bench.build(redirect, f"{folder}/tools/node").green
