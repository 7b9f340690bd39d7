"""`mikado.history.History` on a bare repository: its commits, on top of its trees."""

import os
import re
import subprocess
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

from mikado.history import Author, Commit, Sha
from worker.git.facts import facts
from worker.git.trees import SECONDS, Trees

_DAY = 86_400
_AUTHOR = re.compile(r"^author (.*?) ?<(.*?)> (.*)$", re.MULTILINE)
_ENCODING = re.compile(rb"^encoding (\S+)$", re.MULTILINE)


class Objects(Trees):
    def __init__(
        self,
        git_dir: Path,
        bot: Author,
        signing_key: Path | None = None,
        committer_email: str | None = None,
    ) -> None:
        super().__init__(git_dir)
        self._bot, self._signing_key, self._committer_email = bot, signing_key, committer_email
        self._commits: dict[Sha, Commit] = {}
        self._authored_since = cache(self._list_authored)

    def _tree(self, sha: Sha) -> Sha:
        return self._commits[sha].tree if sha in self._commits else super()._tree(sha)

    def commit(self, sha: Sha) -> Commit:
        if sha not in self._commits:
            headers, _, message = _decoded(self._git.get_object_data(sha)[3]).partition("\n\n")
            written = _AUTHOR.search(headers)
            author = Author(*written.groups()) if written else Author("", "")
            parents = tuple(re.findall(r"^parent (\w+)$", headers, re.MULTILINE))
            by_bot = _account(author.email) == _account(self._bot.email)
            self._commits[sha] = Commit(sha, headers[5:45], parents, author, message, by_bot)
        return self._commits[sha]

    def resolve(self, abbreviation: str) -> Sha | None:
        if abbreviation in self._commits:
            return abbreviation
        if not re.fullmatch(r"[0-9a-f]{4,40}", abbreviation):
            return None
        try:
            sha, kind, _, _ = self._git.get_object_data(f"{abbreviation}^{{commit}}")
        except ValueError:
            return None
        return os.fsdecode(sha) if os.fsdecode(kind) == "commit" else None  # both come as bytes

    def between(self, head: Sha, *excluded: Sha) -> Sequence[Commit]:
        if head in excluded:
            return []
        others = [f"^{sha}" for sha in excluded]
        listed = facts.get(
            ("between", head, *excluded),
            lambda: self._run("rev-list", "--topo-order", "--reverse", head, *others).split(),
        )
        return [self.commit(sha.decode()) for sha in listed]

    def is_ancestor(self, earlier: Sha, later: Sha) -> bool:
        if earlier == later or earlier in self.commit(later).parents:
            return True
        return self.resolve(earlier) is not None and self.merge_base(earlier, later) == earlier

    def merge_base(self, one: Sha, other: Sha) -> Sha | None:
        found = facts.get(("base", one, other), lambda: self._status("merge-base", one, other)[1])
        return found.decode() or None

    def new_commit(
        self, tree: Sha, parents: Sequence[Sha], message: str, author: Author | None = None
    ) -> Sha:
        """Written by hand, because `git commit-tree` trims names such as "Smith Jr."."""
        author, now = author or self._bot, f"{int(time.time())} +0000"
        headers = [
            f"tree {self._tree(tree)}",
            *(f"parent {parent}" for parent in parents),
            f"author {author.name or 'unknown'} <{author.email}> {author.date or now}",
            f"committer {self._bot.name} <{self._committer_email or self._bot.email}> {now}",
        ]
        head = "\n".join(headers).encode(errors="replace")
        body = b"\n\n" + message.replace("\0", "").encode(errors="replace")
        if self._signing_key:
            head += b"\ngpgsig " + sign(self._signing_key, head + body).replace(b"\n", b"\n ")
        return self._store(b"commit", head + body).hex()

    def copies(self, commit: Commit, *tips: Sha) -> Sequence[Commit]:
        day = commit.author.seconds // _DAY * _DAY  # one walk serves a whole push
        same_time = self._authored_since(day, *tips).get(commit.author.seconds, ())
        others = (self.commit(sha) for sha in same_time if sha != commit.sha)
        return [
            other
            for other in others
            if (other.author, other.stamp) == (commit.author, commit.stamp)
        ]

    def _list_authored(self, since: int, *tips: Sha) -> Mapping[int, Sequence[Sha]]:
        found = defaultdict(list)
        listed = self._run("rev-list", "--all", f"--max-age={since}", "--format=%at", *tips).split()
        for sha, seconds in pairwise(listed):
            if len(sha) == 40 and seconds.isdigit():
                found[int(seconds)].append(sha.decode())
        return found


def _decoded(commit: bytes) -> str:
    declared = _ENCODING.search(commit.partition(b"\n\n")[0])
    try:
        return commit.decode(declared[1].decode() if declared else "utf-8", "replace")
    except (LookupError, UnicodeError):  # git records any name, and then reads it as it stands
        return commit.decode(errors="replace")


def sign(key: Path, payload: bytes) -> bytes:
    command = ["ssh-keygen", "-Y", "sign", "-n", "git", "-f", str(key)]
    # With no terminal, it cannot wait for a passphrase.
    done = subprocess.run(
        command, input=payload, capture_output=True, timeout=SECONDS, start_new_session=True
    )
    if done.returncode:
        raise OSError(f"ssh-keygen could not sign: {done.stderr.decode(errors='replace')}")
    return done.stdout.strip()


def _account(email: str) -> str:
    """A bot's address without its login, which changes when the App is renamed."""
    return re.sub(r"^(\d+)\+[^@]+\[bot\]@", r"\1+[bot]@", email)
