"""Asking git about a history without GitPython, whose import takes longer than `validate` may."""

import os
import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, Self


class GitFailed(Exception):
    """What git said."""


class Reader:
    def __init__(self, folder: Path, **environment: str) -> None:
        self._options: dict[str, Any] = {
            "cwd": folder,
            "env": {**os.environ, "LC_ALL": "C", **environment},
        }
        self._children = ExitStack()
        self._batch: tuple[IO[bytes], IO[bytes]] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._children.close()

    def ask(self, *words: str) -> str:
        done = subprocess.run(["git", *words], capture_output=True, **self._options)
        if done.returncode:
            raise GitFailed(done.stderr.decode(errors="replace"))
        return os.fsdecode(done.stdout).removesuffix("\n")

    def object(self, name: str) -> tuple[str, bytes] | None:
        """An object's id and content. One process serves any number of them."""
        if self._batch is None:
            pipes: dict[str, Any] = {
                "stdin": subprocess.PIPE,
                "stdout": subprocess.PIPE,
                "stderr": subprocess.DEVNULL,
            }
            child = subprocess.Popen(["git", "cat-file", "--batch"], **pipes, **self._options)
            self._children.enter_context(child)
            assert child.stdin and child.stdout
            self._batch = child.stdin, child.stdout
        questions, answers = self._batch
        questions.write(os.fsencode(name) + b"\n")
        questions.flush()
        sha, *_, size = answers.readline().split()
        return (sha.decode(), answers.read(int(size) + 1)[:-1]) if size.isdigit() else None
