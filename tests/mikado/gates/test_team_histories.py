"""Random histories of a team on a stacked pull request: only what a gate listed is reverted.

Every commit adds a file of its own, so a file that the bot takes away names the commit it undid.
"""

import random
from collections import Counter
from contextlib import suppress

import pytest

from mikado.gates.decide import decide
from mikado.history import Author, Conflict
from mikado.model.messages import name_of
from tests.support.world import PATH, THREAD, World
from worker.wording import comments
from worker.wording.standing import Standing

ANSWERS = {
    "goal": ["approve"],
    "nodes": ["approve", "approve", "discard"],
    "green": ["approve", "approve", "level 1"],
    "level": ["level 1"],
    "problem": ["discard", "try {}"],
}


class Team:
    def __init__(self, world, seed):
        self.world, self.git, self.random = world, world.git, random.Random(seed)
        self.count, self.seen = 0, Counter()
        self.gate = ""  # what the newest question shows as the attempt
        self.shown_to = {}
        self.heads = [world.head]
        world.default = world.base
        world.base = self.parent = world.commit(world.base, {"base/first": ""}, "First", by="eve")
        world.rebase()

    def play(self, acts):
        self.say("start Anyone can pay")
        weights = {
            self.push: 10,
            self.answer: 10,
            self.merge: 4,
            self.retarget: 2,
            self.blip: 2,
            self.squash: 1,
            self.rebase: 1,
            self.rewind: 1,
        }
        for _ in range(acts):
            if self.random.random() < 0.75:
                self.look()
            self.random.choices(list(weights), weights.values())[0]()
        self.look()

    # What people do

    def number(self):
        self.count += 1
        return self.count

    def leaf(self):
        graph = self.world.graph(self.world.head)
        return self.random.choice(graph.true_leaves() or ["goal"]) if graph else "goal"

    def say(self, line):
        key = str(self.number())
        self.shown_to[key] = self.gate
        self.world.comment(key, f"/mikado {line}", self.random.choice(["ada", "bob"]))

    def answer(self):
        state = self.world.state
        if state and state.refactoring.phase == "finished":
            self.say("reopen goal")
        elif state and state.pending.question:
            self.say(self.random.choice(ANSWERS[state.pending.gate]).format(self.leaf()))
        else:
            self.say(self.random.choice(["approve", "discard", "add Clean up", "level 1"]))

    def push(self):
        world, pick = self.world, self.random.choice
        path = f"{pick(['needs', 'notes'])}/Part{self.number()}"
        subject = pick([f"{self.leaf()}: work", "Work"])
        world.head = world.commit(world.head, {path: ""}, subject, by=pick(["ada", "bob"]))

    def advance(self):
        """A colleague's commit on the default branch or on the parent."""
        world, files = self.world, {f"base/{self.number()}": ""}
        is_stacked = world.base != world.default
        if self.random.random() < 0.5:
            tip = world.default = world.commit(world.default, files, "N1: elsewhere", by="eve")
        else:
            tip = self.parent = world.commit(self.parent, files, "N1: elsewhere", by="eve")
        world.base = self.parent if is_stacked else world.default
        return tip

    def merge(self):
        world, tip = self.world, self.advance()
        if world.state and world.graph(world.head):  # before that, only the base can be told apart
            with suppress(Conflict):
                tree = self.git.merge(self.git.merge_base(world.head, tip), world.head, tip)
                author = Author("ada", "ada@example.com")
                world.head = self.git.new_commit(tree, [world.head, tip], "Merge\n", author)

    def retarget(self):
        if self.world.state:  # the bot must have seen the base once
            world = self.world
            world.base = world.default if world.base == self.parent else self.parent

    def squash(self):
        self.world.squash()

    def rebase(self):
        self.advance()
        self.world.rebase()

    def rewind(self):
        graphs = [head for head in self.heads[-6:] if self.world.graph(head)]
        self.world.head = self.random.choice(graphs or [self.world.head])

    def blip(self):
        outcome = self.random.choice(["setup", "limit", None, None])
        built = set(self.world.built)
        is_new = lambda files: all(self.git.files(code) != files - {PATH} for code in built)  # noqa: E731
        self.world.outcome_of = lambda files: outcome if outcome and is_new(files) else None

    # What the bot does

    def look(self):
        world = self.world
        for _ in range(100):
            step = decide(world.state, world.snapshot())
            self.hold_promises(step)
            world.head, world.state = step.head, step.state
            world.requests = [request for request in world.requests if request is not step.request]
            now = Standing(THREAD, head=step.head, state=step.state, graph=world.graph(step.head))
            for post in step.posts:
                body = comments.write(post, now)
                self.seen.update(name_of(message) for message in post.messages)
                if post.question:
                    world.questions.add(post.question)
                    self.gate = comments.words(post.messages[-1], now).split("It stays on the")[0]
                    assert self.gate[:20] in body
            if not step.request and not step.jobs:
                self.heads.append(world.head)
                return
            world.built |= {self.git.code(job.commit) for job in step.jobs}
        raise AssertionError("the bot never comes to rest")

    def hold_promises(self, step):
        world, git = self.world, self.git
        assert git.is_ancestor(world.head, step.head), "history was rewritten"
        for path in git.files(world.head) - git.files(step.head):
            self.seen["reverted"] += 1
            assert step.request, f"nobody asked to revert {path}"
            adding = [
                commit.sha
                for commit in git.between(world.head)
                if len(commit.parents) == 1 and path in git.changed(commit.parents[0], commit.sha)
            ]
            shown = self.shown_to[step.request.key]
            assert any(sha[:7] in shown for sha in adding), f"no gate listed {path}"
            for tip in (self.parent, world.default):
                assert not any(git.is_ancestor(sha, tip) for sha in adding), f"{path} is theirs"
            assert any(git.is_ancestor(world.head, saved) for saved in step.saves)
        if step.state and step.state.branch.baseline and step.state.branch.baseline.sure:
            assert not world.missing(step.state.branch.baseline.commit), "the baseline is red"


def play(folder, seeds):
    seen = Counter()
    for seed in seeds:
        print("seed", seed)
        with (world := World(folder / str(seed))).git:
            team = Team(world, seed)
            team.play(acts=40)
            seen += team.seen
    return seen


def test_only_what_a_gate_listed_is_reverted(tmp_path):
    assert play(tmp_path, [0, 1, 76])["reverted"]


@pytest.mark.exhaustive
@pytest.mark.parametrize("batch", range(4))
def test_also_in_many_more_histories(tmp_path, batch):
    seen = play(tmp_path, range(4 + 25 * batch, 29 + 25 * batch))
    assert all(seen[name] for name in ("reverted", "stale", "attempt_not_built", "gate_two"))
