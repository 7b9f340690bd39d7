"""A pull request with the real bot on it, driven as people would drive it."""

import itertools
import json
import re

from demo.github import MAINTAINER
from mikado.graph.model import SUFFIX
from mikado.graph.reader import parse
from tests.support import shop

PATIENCE = 60
_names = itertools.count(1)


def marker(comment):
    found = re.search(r"<!-- mikado (\{.*\}) -->\Z", comment.body)
    return json.loads(found[1]) if found and comment.app else None


def new_repository(github, files=None):
    content = {
        path: text for path, text in (shop.FILES | (files or {})).items() if text is not None
    }
    return github.create_repository(f"acme/shop-{next(_names)}", content)


class Scene:
    """Every comment of the bot's must be expected, in order. `close` checks that none is left."""

    patience = PATIENCE

    def __init__(self, github, repository, pull):
        self.github, self.repository, self.pull = github, repository, pull
        self._heard = set()
        self._clone = None

    @classmethod
    def open(cls, github, files=None, *, branch="payments", first=None, repository=None, **options):
        repository = repository or new_repository(github, files)
        clone = repository.clone()
        clone.branch(branch)
        clone.commit("Begin", first)
        clone.push()
        scene = cls(github, repository, repository.open_pull_request(branch, **options))
        scene._clone = clone
        return scene

    # What people do

    @property
    def clone(self):
        self._clone = self._clone or self.pull.clone()
        return self._clone

    def commit(self, files, message="Work"):
        if self.clone.git("rev-parse", f"refs/remotes/origin/{self.pull.branch}") != self.head:
            self.clone.pull()
        return self.clone.commit(message, files)

    def push(self, files, message="Work", *, deliver=True):
        sha = self.commit(files, message)
        self.clone.push(deliver=deliver)
        return sha

    def push_to_main(self, files, message="Elsewhere"):
        main = self.repository.clone()
        main.commit(message, files)
        main.push()

    def say(self, body, kind="reply", *words, by=MAINTAINER):
        """Give a command, and return its answer."""
        command = self.pull.comment(body if body.startswith("/") else f"/mikado {body}", by=by)
        answer = self.expect(kind, *words)
        assert marker(answer)["command"] == command.id
        return answer

    def refused(self, body, *words, by=MAINTAINER):
        before = self.repository.refs
        answer = self.say(body, "problem", *words, by=by)
        assert self.repository.refs == before
        return answer

    # Ways to get somewhere

    def started(self):
        self.say(f"start {shop.GOAL}", "goal")
        self.say("approve")
        return self

    def at_gate_two(self):
        self.started().push(shop.USE_PAYMENTS)
        self.expect("nodes", "payments")
        return self

    def with_nodes(self, *modules):
        """Exploring, with N1, N2… asking for those modules under the goal."""
        self.started().push(shop.needing(*modules))
        self.expect("nodes")
        self.say("approve")
        return self

    # What the bot has done

    @property
    def head(self):
        return self.pull.head

    @property
    def unheard(self):
        own = (c for c in self.pull.comments if marker(c) and marker(c)["kind"] != "status")
        return [comment for comment in own if comment.id not in self._heard]

    def wait(self, condition):
        try:
            return self.github.wait(condition, self.patience)
        except TimeoutError:
            said = "\n-----\n".join(comment.body for comment in self.pull.comments[-3:])
            raise AssertionError(f"It never happened. The last comments:\n{said}") from None

    def expect(self, kind, *words):
        comment = self.wait(lambda: self.unheard)[0]
        self._heard.add(comment.id)
        assert marker(comment)["kind"] == kind, comment.body
        for word in words:
            assert word in comment.body, comment.body
        return comment

    def expect_silence(self):
        """Comments are answered in order, so whatever was coming comes before this answer."""
        self.say("status")

    def status(self, *words):
        def shown():
            found = [c for c in self.pull.comments if (marker(c) or {}).get("kind") == "status"]
            return all(word in found[0].body for word in words) and found if found else None

        [comment] = self.wait(shown)
        return comment

    def check(self, name, sha=None):
        return self.wait(lambda: self.pull.checks(f"mikado/{name}", sha))[-1]

    @property
    def graph_path(self):
        return next(path for path in self.files() if path.endswith(SUFFIX))

    @property
    def graph(self):
        return parse(self.read(self.graph_path))

    def ticked(self, *nodes):
        seen = set()

        def done():
            head = self.head
            is_new = head not in seen
            seen.add(head)
            return is_new and self.graph.done >= set(nodes)

        self.wait(done)

    def files(self, commit=None):
        listed = self.repository.git("ls-tree", "-rz", "--name-only", commit or self.head)
        return listed.strip("\0").split("\0")

    def read(self, path, commit=None):
        return self.repository.git("show", f"{commit or self.head}:{path}") + "\n"

    def log(self, form="%s"):
        span = f"refs/heads/{self.repository.default_branch}..{self.head}"
        return self.repository.git("log", "--reverse", f"--format={form}", span).splitlines()

    def is_saved(self, commit):
        return bool(self.repository.git("for-each-ref", "--contains", commit, "refs/mikado/"))

    def close(self):
        assert [comment.body for comment in self.unheard] == []
