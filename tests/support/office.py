"""Many pull requests without GitHub: real git objects, and every look goes straight to `decide`.

A thread is looked at only when the worker would: at its own events, or when another wakes it.
"""

from dataclasses import dataclass, field, replace

from mikado.commands import commands_in
from mikado.config_file import parse_config
from mikado.history import Conflict
from mikado.model.messages import name_of
from mikado.model.shared import Pull, Team
from mikado.model.snapshot import Request, Thread
from mikado.model.state import State
from mikado.tracker import overview, sharing
from mikado.tracker.decide import decide
from mikado.tracker.overview import Overview
from tests.support.world import PATH, World
from worker.wording import comments
from worker.wording.standing import Standing

METHODS = ("merge", "squash", "rebase")


@dataclass(eq=False)
class Topic:
    number: int
    branch: str | None  # None for an issue
    base: str = "main"
    title: str = ""
    by: str = "ada"
    description: str = ""
    status: str = "open"
    last: tuple[str, str] | None = None  # its head and base, once it is closed
    state: State | None = None
    requests: list = field(default_factory=list)
    questions: set = field(default_factory=set)
    heard: list = field(default_factory=list)  # the messages' names
    said: dict = field(default_factory=dict)  # the comments, by key


class Office:
    def __init__(self, folder):
        self.world = World(folder)
        self.git, self.branches = self.world.git, {"main": self.world.base}
        self.topics, self.known, self.config = [], {}, ""
        self.home = None

    def begin(self, *names, attempts=False, level=1, branch="work"):
        """N1, N2… ask for those names."""
        first = self.open(branch, "Begin", "begun")
        self.say(first, "start Anyone can pay")
        self.say(first, "approve")
        self.push(first, "Try it", *(f"needs/{name}" for name in names))
        self.say(first, "approve")
        for number, name in enumerate(names if attempts else (), start=1):
            self.push(first, f"N{number}: add {name}", f"has/{name}")
            self.say(first, "approve")
        self.say(first, f"level {level}")
        return first

    # What people do. Each returns the names of the messages that it brings to that thread.

    def open(self, branch, message, *files, base="main", start=None, by="ada", title=""):
        self.branches[branch] = self._commit(start or self.branches[base], message, files, by)
        self.topics.append(topic := Topic(len(self.topics) + 1, branch, base, title, by))
        self.look(topic)
        return topic

    def issue(self):
        self.topics.append(Topic(len(self.topics) + 1, None))
        return self.topics[-1]

    def _commit(self, parent, message, files, by="ada"):
        """Each file is `path` or `path=text`."""
        contents = {file.partition("=")[0]: file.partition("=")[2] or f"{file}\n" for file in files}
        return self.world.commit(parent, contents, message, by)

    def push(self, topic, message, *files):
        self.branches[topic.branch] = self._commit(self.head(topic), message, files, topic.by)
        return self.look(topic)

    def say(self, topic, *lines, by=None):
        self.world.clock += 1
        said, by = commands_in("".join(f"/mikado {line}\n" for line in lines)), by or topic.by
        seen = frozenset(topic.questions)
        topic.requests.append(Request(str(self.world.clock), by, said, by != "stranger", seen))
        return self.look(topic)

    def merged(self, topic, method):
        """The base with the pull request in it. Raises `Conflict`."""
        git, head, base = self.git, self.head(topic), self.branches[topic.base]
        tree, author = git.merge(git.merge_base(head, base), base, head), git.commit(head).author
        if method != "rebase":
            parents = [base, head] if method == "merge" else [base]
            return git.new_commit(tree, parents, f"{topic.title} (#{topic.number})\n", author)
        for commit in (commit for commit in git.between(head, base) if not commit.is_merge):
            step = git.merge(commit.parents[0], base, commit.sha)
            if step != git.commit(base).tree:
                base = git.new_commit(
                    step, [base], f"{commit.message}\n", commit.author
                )  # a new id
        return base

    def can_merge(self, topic, method="merge"):
        try:
            return bool(self.merged(topic, method))
        except Conflict:
            return False

    def merge(self, topic, method="squash", *, delete=True):
        topic.last = self.head(topic), self.branches[topic.base]
        self.branches[topic.base], topic.status = self.merged(topic, method), "merged"
        stacked = [one for one in self.open_pulls if delete and one.base == topic.branch]
        for one in stacked:
            one.base = topic.base
        below = [one for one in self.open_pulls if one.branch == topic.base]
        for one in (topic, *stacked, *below):
            self.look(one)

    def close(self, topic):
        topic.last, topic.status = (self.head(topic), self.branches[topic.base]), "closed"
        self.look(topic)

    def reopen(self, topic):
        topic.last, topic.status = None, "open"
        self.look(topic)

    # What is true

    def head(self, topic):
        return topic.last[0] if topic.last else self.branches[topic.branch or "main"]

    def graph(self, topic=None, path=PATH):
        return self.world.graph(self.head(topic) if topic else self.branches["main"], path)

    @property
    def shared(self):
        return next(iter(self.known.values()), None)

    @property
    def open_pulls(self):
        return [topic for topic in self.topics if topic.branch and topic.status == "open"]

    @property
    def bots(self):
        return [topic for topic in self.open_pulls if topic.branch.startswith("mikado-")]

    def status(self, topic):
        return comments.status(self._standing(topic, topic.state, self.head(topic), self.shared))

    # `Remote`

    def tips(self, starts):
        return {name: sha for name, sha in self.branches.items() if name.startswith(tuple(starts))}

    def head_of(self, number):
        return self.head(self.topics[number - 1])

    def is_open(self, number):
        return self.topics[number - 1].status == "open"

    def begun(self, path):
        for one in self.open_pulls:
            if one.state and one.state.refactoring.path == path:
                origin = Pull("origin", one.branch, one.base, one.number, by=one.by)
                return sharing.new(one.state.refactoring, one.base, [*self.known.values()], origin)
        return None

    # The worker's part

    def look(self, topic):
        before, due = len(topic.heard), [topic]
        for _ in range(200):
            if not due:
                return topic.heard[before:]
            due += [one for one in self._reconcile(due.pop(0)) if one not in due]
        raise AssertionError("The threads keep waking each other")

    def _reconcile(self, topic):
        known, woken = dict(self.known), []
        for _ in range(200):
            step = decide(topic.state, self._snapshot(topic))
            woken += self._apply(topic, step)
            if not step.request and not step.jobs:
                break
            self.world.built |= {self.git.code(j.commit) for j in step.jobs if hasattr(j, "commit")}
        else:
            raise AssertionError("It never comes to rest")
        if (shared := step.shared) is None:
            return woken
        origin, has_graph = shared.origin, self.graph(path=shared.refactoring.path)
        if not shared.home and origin and not origin.is_open and shared.is_live and has_graph:
            self.home = self.issue()
            self.known[shared.key] = replace(self.known[shared.key], home=self.home.number)
        shared = self.known[shared.key]
        if known != self.known and shared.lead != topic.number:
            woken.append(self.topics[shared.lead - 1])
        return [*woken, *self._left_behind(topic, shared)]

    def _left_behind(self, topic, shared):
        branch = topic.base if topic.status == "merged" else topic.branch or "main"
        for pull in (pull for pull in shared.open if pull.base == branch):
            sides = self.branches[pull.branch], self.branches[branch]
            if overview.needs_a_look(self.git, shared, pull, *sides):
                yield self.topics[pull.number - 1]

    def _thread(self, topic):
        is_open, branch = topic.status == "open", topic.branch or "main"
        about = {"is_issue": topic.branch is None, "description": topic.description}
        return Thread(topic.number, branch, "main", is_open, **about)

    def _snapshot(self, topic):
        about = topic.title, topic.by, topic.status == "merged", topic.last and topic.last[1]
        return replace(
            self.world.snapshot(),
            thread=self._thread(topic),
            head=self.head(topic),
            base=self.branches[topic.base],
            default=self.branches["main"],
            config=parse_config(self.config.encode() or None),
            requests=tuple(topic.requests),
            team=Team(tuple(self.known.values()), self, topic.base, *about),
        )

    def _standing(self, topic, state, head, shared):
        graph = state and self.world.graph(head, state.refactoring.path)
        team = Overview(shared, topic.number, graph) if shared else None
        merged = topic.status == "merged"
        return Standing(self._thread(topic), "", merged, head, state, graph=graph, team=team)

    def _apply(self, topic, step):
        """Returns the threads that its pushes concern."""
        standing, woken = self._standing(topic, step.state, step.head, step.shared), []
        if step.changed:
            topic.state = step.state
        if step.head != self.head(topic):
            assert topic.branch not in (None, "main") and topic.status == "open"
            self.branches[topic.branch] = step.head
        topic.requests = [request for request in topic.requests if request is not step.request]
        for post in (post for post in step.posts if post.key not in topic.said):
            topic.said[post.key] = comments.write(post, standing)
            topic.questions.add(post.question)
            topic.heard += map(name_of, post.messages)
        for push in step.pushes:
            assert self.branches.get(push.branch) == push.lease
            assert not push.description or comments.words(push.description, standing)
            self.branches[push.branch] = push.commit
            woken += [one for one in self.open_pulls if one.branch == push.branch]
        if shared := step.shared:
            for pull in (pull for pull in shared.open if pull.number is None):
                number = len(self.topics) + 1
                self.topics.append(
                    Topic(number, pull.branch, pull.base, pull.title, pull.by or "ada")
                )
                shared = sharing.with_pull(shared, pull, replace(pull, number=number, title=""))
                woken.append(self.topics[-1])
            self.known[shared.key] = shared
        return woken
