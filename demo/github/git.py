"""Runs git, deaf to the configuration of whoever started the stand-in."""

import functools
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

_BARE_CONFIG = """\
[core]
    bare = true
    fsync = none
[gc]
    auto = 0
[http]
    receivepack = true
[receive]
    autogc = false
    hideRefs = refs/pull
[uploadpack]
    allowAnySHA1InWant = true
    allowFilter = true
"""


class GitFailed(Exception):
    """A git command failed; the message holds what it said."""


class Commit(NamedTuple):
    sha: str
    tree: str
    author: str
    author_email: str
    committer: str
    committer_email: str
    time: str
    message: str


def run(
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    check: bool = True,
) -> bytes:
    done = subprocess.run(
        ["git", *arguments],
        cwd=folder,
        input=stdin,
        capture_output=True,
        env={
            "PATH": os.environ.get("PATH", os.defpath),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_EDITOR": "true",
            "LC_ALL": "C",
            **(env or {}),
        },
    )
    if check and done.returncode:
        said = (done.stderr + done.stdout).decode(errors="replace").strip()
        raise GitFailed(f"git {' '.join(arguments)}: {said}")
    return done.stdout


def git(folder: Path, *arguments: str, env: Mapping[str, str] | None = None) -> str:
    return run(folder, *arguments, env=env).decode(errors="replace").removesuffix("\n")


def create_bare(git_dir: Path, default_branch: str) -> None:
    git_dir.mkdir(parents=True)
    git(git_dir, "init", "--bare", "--template=", f"--initial-branch={default_branch}")
    with (git_dir / "config").open("a") as config:
        config.write(_BARE_CONFIG)


def list_refs(git_dir: Path) -> dict[str, str]:
    lines = git(git_dir, "for-each-ref", "--format=%(refname) %(objectname)").split("\n")
    return dict(line.split(" ") for line in lines if line and not line.startswith("refs/pull/"))


@functools.lru_cache(maxsize=4096)
def read_commit(git_dir: Path, sha: str) -> Commit:
    """Raises GitFailed if the repository has no such commit."""
    layout = "%x00".join(["%H", "%T", "%an", "%ae", "%cn", "%ce", "%ct", "%B"])
    shown = git(git_dir, "log", "-1", f"--format={layout}", f"{sha}^{{commit}}", "--")
    return Commit(*shown.rstrip("\n").split("\0", 7))
