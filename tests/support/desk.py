"""A person with a real work tree, whose pushes and commands go straight to the state machine."""

import os
import subprocess

from mikado.gates.decide import decide
from mikado.graph import edit
from mikado.graph.reader import parse
from mikado.model.messages import name_of
from tests.support.world import PATH, THREAD, World
from worker.wording import comments
from worker.wording.standing import Standing


class Desk:
    """It begins exploring, with N1 for Alpha and N2 for Beta under the goal."""

    def __init__(self, folder, *, started=True):
        self.world, self.tree = World(folder / "remote"), folder / "tree"
        self.said, self._commands = [], 0
        self.person = "ada"  # who commits and speaks
        add = ["worktree", "add", "--quiet", "--detach", self.tree, self.world.head]
        subprocess.run(["git", "-C", folder / "remote", *add], check=True)
        if started:
            self.start()

    def start(self):
        self.say("start Anyone can pay")
        self.say("approve")
        self.work("Try it", "needs/Alpha", "needs/Beta")
        self.say("approve")
        self.pull()
        assert list(self.graph.nodes) == ["goal", "N1", "N2"]

    def git(self, *words, check=True):
        self.world.clock += 1
        now = f"@{self.world.clock} +0000"
        person = {"GIT_EDITOR": "true", "GIT_AUTHOR_DATE": now, "GIT_COMMITTER_DATE": now}
        name, email = f"user.name={self.person}", f"user.email={self.person}@example.com"
        command = ["git", "-c", name, "-c", email, *words]
        environment = {"PATH": os.environ["PATH"], **person}
        done = subprocess.run(
            command, cwd=self.tree, env=environment, check=check, capture_output=True
        )
        return done.stdout.decode().strip()

    def commit(self, message, *files, tick=None, amend=False):
        """Each file is `path` or `path=text`."""
        for file in files:
            path = self.tree / file.partition("=")[0]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{file}\n")
        if tick:
            graph = parse((self.tree / PATH).read_bytes())
            (self.tree / PATH).write_bytes(edit.mark(graph, [tick], done=True).text.encode())
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", message, *["--amend"] * amend)
        return self.git("rev-parse", "HEAD")

    def by(self, person):
        self.person = person
        return self

    def pull(self):
        self.git("merge", self.world.head)

    def merge_main(self, path="base/news"):
        world = self.world
        world.base = world.commit(world.base, {path: "Theirs\n"}, "Elsewhere", by="grace")
        self.git("merge", world.base, check=False)

    def push(self, *, seen=True):
        self.world.head = self.git("rev-parse", "HEAD")
        return self.look() if seen else None

    def work(self, *arguments, **options):
        self.pull()
        self.commit(*arguments, **options)
        return self.push()

    def say(self, *lines):
        self._commands += 1
        self.world.comment(
            str(self._commands), "".join(f"/mikado {line}\n" for line in lines), self.person
        )
        return self.look()

    def look(self):
        """The names of the messages that it brings."""
        world, names = self.world, []
        while True:
            step = decide(world.state, world.snapshot())
            world.head, world.state = step.head, step.state
            world.requests = [request for request in world.requests if request is not step.request]
            standing = Standing(THREAD, head=step.head, state=step.state, graph=self.graph)
            for post in step.posts:
                self.said.append(comments.write(post, standing))
                world.said_at = step.head
                world.questions.add(post.question)
                names += [name_of(message) for message in post.messages]
            if not step.request and not step.jobs:
                return names
            world.built |= {world.git.code(job.commit) for job in step.jobs}

    @property
    def graph(self):
        state = self.world.state
        return self.world.graph(self.world.head, state.refactoring.path if state else PATH)

    @property
    def subjects(self):
        world = self.world
        return [commit.subject for commit in world.git.between(world.head, world.base)]

    @property
    def files(self):
        return set(self.world.git.files(self.world.head)) - {PATH, "README", "begun"}
