"""A repository with the real bot on it, in which several people share one refactoring."""

from mikado.graph.reader import parse
from tests.support import shop
from tests.support.scene import Scene, marker, new_repository

METHODS = ({}, {"squash": True}, {"rebase": True})


class Team:
    def __init__(self, github, files=None, *, repository=None, scene=Scene):
        self.github, self._scene = github, scene
        self.repository = repository or new_repository(github, files)
        for login in ("ada", "bob", "cy"):
            self.repository.set_role(login, "write")
        self.first = scene.open(github, repository=self.repository)
        self.wait = self.first.wait

    def explored(self, *modules):
        """N1, N2… ask for those modules, and each has a green attempt saved."""
        self.first.with_nodes(*modules)
        for number, name in enumerate(modules, start=1):
            self.first.push(shop.module(name), f"N{number}: add {name}")
            self.first.expect("green")
            self.first.say("approve", "reply" if number < len(modules) else "level")
        return self

    def merge_first(self, **how):
        self.first.pull.merge(**how)
        self.home = self.scene(self.wait(lambda: self.repository.issues)[0])
        self.home.status()
        return self.home

    def scene(self, thread):
        return self._scene(self.github, self.repository, thread)

    def open(self, branch, files, message, *, by="ada", base="main", title=None):
        clone = self.repository.clone(base, by=by)
        clone.branch(branch)
        clone.commit(message, files)
        clone.push()
        return self.scene(self.repository.open_pull_request(branch, title, base=base, by=by))

    def bots(self, count):
        """The bot's open pull requests, once there are so many and each has its checks."""

        def opened():
            pulls = self.repository.pull_requests
            own = [p for p in pulls if p.branch.startswith("mikado-") and p.state == "open"]
            return len(own) >= count and all(p.checks("mikado/build") for p in own) and own

        return [self.scene(pull) for pull in self.wait(opened)]

    @property
    def graph(self):
        [path] = self.repository.git("ls-tree", "--name-only", "main", "docs/mikado/").split()
        return parse(self.repository.git("show", f"main:{path}") + "\n")

    def leaves(self, *nodes):
        self.wait(lambda: marker(self.home.status())["leaves"] == list(nodes))
