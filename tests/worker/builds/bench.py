"""A repository, a data directory and a Builder, as the tests here use them."""

import os
import subprocess
from pathlib import Path

import psutil

from mikado.model.verdict import BuildResult, Plan
from worker.builds.builder import Builder
from worker.builds.checkout import Source
from worker.builds.settings import BuildSettings

Files = dict[str, str | bytes | tuple[str, str]]  # content, or a git mode and content


def never() -> bool:
    return False


def running(word: str) -> list[psutil.Process]:
    return [p for p in psutil.process_iter(["cmdline"]) if word in (p.info["cmdline"] or [])]


class Bench:
    def __init__(self, folder: Path, sandbox: str, **settings: object) -> None:
        self.folder, self.sandbox = folder, sandbox
        self.image = os.environ["MIKADO_TEST_IMAGE"] if sandbox == "container" else None
        self.configure(**settings)

    def configure(self, **settings: object) -> None:
        usual = {"data_dir": self.folder / "data", "sandbox": self.sandbox}
        if self.image:
            usual |= {"default_image": self.image}
        self.settings = BuildSettings(**usual | settings)
        self.builder = Builder(self.settings)

    def git(self, *arguments: str, stdin: bytes = b"", repository: int = 1) -> str:
        mirror = self.mirror(repository)
        command = ["git", f"--git-dir={mirror}", *arguments]
        done = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True)
        return os.fsdecode(done.stdout).strip()

    def mirror(self, repository: int) -> Path:
        return self.settings.data_dir / "mirrors" / f"{repository}.git"

    def commit(self, files: Files, repository: int = 1, parent: Source | None = None) -> Source:
        if not self.mirror(repository).exists():
            self.mirror(repository).mkdir(parents=True)
            self.git("init", "-q", "--bare", "--template=", repository=repository)
        stream = b"commit refs/heads/work\nmark :1\ncommitter t <t@example.com> 0 +0000\ndata 0\n"
        if parent:
            stream += f"from {parent.commit}\ndeleteall\n".encode()
        for path, entry in files.items():
            mode, content = entry if isinstance(entry, tuple) else ("100644", entry)
            data = content.encode() if isinstance(content, str) else content
            name = "".join(f"\\{byte:03o}" for byte in os.fsencode(path))
            if mode == "160000":
                stream += f'M {mode} {content} "{name}"\n'.encode()
            else:
                stream += f'M {mode} inline "{name}"\ndata {len(data)}\n'.encode() + data + b"\n"
        stream += b"\nget-mark :1\n"
        commit = self.git("fast-import", "--quiet", "--force", stdin=stream, repository=repository)
        return Source(repository, self.mirror(repository), commit)

    def plan(self, *build: str, **fields: object) -> Plan:
        return Plan(
            build, **{"image": self.image, "timeout_minutes": 1, "retry_flaky": False, **fields}
        )

    def build(self, *build: str, files: Files | None = None, **fields: object) -> BuildResult:
        source = self.commit(files or {"README": "hello\n"})
        return self.builder.build(source, self.plan(*build, **fields), never)

    def output(self, command: str, files: Files | None = None, **fields: object) -> str:
        """What a build that must be green printed."""
        result = self.build(command, files=files, **fields)
        assert result.green, (result.outcome, result.reason, result.log)
        return result.log.strip()
