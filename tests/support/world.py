"""A pull request without GitHub: real git objects, and builds that are a function of the tree.

A tree is red for each `needs/X` that has no `has/X`.
"""

import subprocess
from dataclasses import replace

from mikado.commands import commands_in
from mikado.config_file import parse_config
from mikado.diagnostics.reading import read_log
from mikado.diagnostics.values import Project
from mikado.graph.reader import parse
from mikado.history import Author, Conflict
from mikado.model.ci import Runs
from mikado.model.jobs import Automation
from mikado.model.snapshot import Request, Snapshot, Thread
from mikado.model.verdict import BuildResult, Plan, verdict_of
from worker.git.objects import Objects

BOT = Author("bot", "bot@example.com")
PATH = "docs/mikado/work.mikado.md"
THREAD = Thread(1, "work", "main")


class NoCi:
    def runs(self, commit):
        return Runs()

    def required(self):
        return ()

    def is_overdue(self, commit):
        return True

    def accept_at(self):
        return ""


class World:
    def __init__(self, folder):
        subprocess.run(["git", "init", "--bare", "--quiet", folder], check=True)
        self.git = Objects(folder, BOT)
        self.clock = 1_700_000_000
        self.built = set()
        self.requests = []
        self.said_at = None  # the head, at the bot's last comment
        self.questions = set()
        self.state = None
        self.default = None  # the default branch, where that is not the base
        self.logins = {}  # by the name in a commit, where they differ
        self.plan = Plan(("check",))
        self.agent = None  # a function from an assignment to its delivery
        self.outcome_of = lambda files: None  # overrules the usual verdict on a tree
        self.result_of = None  # a function from a commit to its whole result
        self.base = self.git.new_commit(self.git.write(None, "README", b"Hi"), [], "First\n")
        self.head = self.commit(self.base, {"begun": ""}, "Begin")

    # What people do

    def commit(self, parent, files, message, by="ada"):
        tree = parent
        for path, text in files.items():
            tree = self.git.write(tree, path, text.encode())
        self.clock += 1
        author = Author(by, f"{by}@example.com", f"{self.clock} +0000")
        return self.git.new_commit(tree, [parent], f"{message}\n", author)

    def merge_base_in(self):
        start = self.git.merge_base(self.head, self.base)
        if start != self.base:
            tree = self.git.merge(start, self.head, self.base)
            author = Author("ada", "ada@example.com")
            self.head = self.git.new_commit(tree, [self.head, self.base], "Merge main\n", author)

    def rebase(self):
        head = self.base
        try:
            for commit in self.git.between(self.head, self.base):
                if not commit.is_merge:
                    tree = self.git.merge(commit.parents[0], head, commit.sha)
                    head = self.git.new_commit(tree, [head], commit.message, commit.author)
        except Conflict:
            return
        self.head = head

    def squash(self):
        start = self.git.merge_base(self.head, self.base)
        squashed = self.git.commit(self.commit(start, {}, "Squashed"))
        self.head = self.git.new_commit(self.head, [start], squashed.message, squashed.author)

    def comment(self, key, body, by):
        request = Request(
            key, by, commands_in(body), by != "stranger", frozenset(self.questions), self.said_at
        )
        self.requests.append(request)

    # What is true

    def missing(self, commit):
        files = self.git.files(commit)
        needed = (path[6:] for path in sorted(files) if path.startswith("needs/"))
        return [name for name in needed if f"has/{name}" not in files]

    def graph(self, commit, path=PATH):
        source = self.git.read(commit, path)
        return None if source is None else parse(source)

    def verdict(self, job):
        return verdict_of(self._result(job)) if self.git.code(job.commit) in self.built else None

    def _result(self, job):
        if self.result_of:
            return self.result_of(job)
        if job.command and not self.outcome_of(self.git.files(job.commit)):  # `… PATH` must exist
            passes = job.command.split()[-1] in self.git.files(job.commit)
            return BuildResult("green" if passes else "red", log="Still there")
        if outcome := self.outcome_of(self.git.files(job.commit)):
            return BuildResult(outcome)
        error = 'needs/{0}.py:1: error: Name "{0}" is not defined  [name-defined]'
        log = [error.format(name) for name in self.missing(job.commit)]
        project = Project("", None, lambda path: None)
        result = BuildResult("red", command="check", reading=read_log(log, project))
        return result if log else replace(result, outcome="green")

    def delivery(self, job):
        return self.agent(job)

    def snapshot(self):
        return Snapshot(
            thread=THREAD,
            head=self.head,
            base=self.base,
            default=self.default or self.base,
            login_of=lambda commit: self.logins.get(commit.author.name, commit.author.name),
            history=self.git,
            verifier=self,
            ci=NoCi(),
            results=self,
            config=parse_config(None),
            plan=self.plan,
            requests=tuple(self.requests),
            automation=Automation(agent=bool(self.agent)),
        )
