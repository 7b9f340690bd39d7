"""Random commands, pushes, merges and rebases by several people, held against the promises."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, note, settings
from hypothesis import strategies as st

from mikado.gates.decide import decide
from mikado.gates.verbs import VERB_OF
from mikado.graph import edit
from mikado.model.messages import name_of
from tests.support.world import PATH, THREAD, World
from worker.git.audit import audit
from worker.storage import records
from worker.wording import comments
from worker.wording.standing import Standing

NAMES = ["Alpha", "Beta", "Gamma", "Delta"]
ANSWERS = {
    "goal": ["approve"],
    "nodes": ["approve", "approve", "approve 1", "discard"],
    "green": ["approve", "approve", "level 1", "level 3"],
    "level": ["level 1", "level 2", "level 3"],
    "leaf": ["approve", "reject"],
    "problem": ["discard", "try {}"],
}
ANYTHING = [
    *("approve", "discard", "reject", "retry", "tidy", "tidy", "stop", "level 1", "level 2"),
    *("try {}", "done {}", "reopen {}", "drop {}", "replay {}", "guide {}"),
    *("add Clean up under {}", "link {} requires {}", "move {} under {}"),
]


class PullRequest:
    """Wholly random acts seldom get past a gate, so people here often do what the bot asks."""

    def __init__(self, world, random):
        self.world, self.random = world, random
        self.saved = set()
        self.count = 0
        self.code_commented_on = None
        self.could_see = {}

    def play(self, acts):
        for line in ("start Anyone can pay", "approve"):
            self.comment([line], "ada")
            self.look("keeps up")
        for _ in range(acts):
            kinds = [self.follow, self.race, self.say_anything, self.push, self.catch_up]
            self.random.choices(kinds, [8, 2, 3, 3, 3])[0]()
            self.look(self.random.choices(["keeps up", "builds run on", "asleep"], [6, 1, 1])[0])

    def any_node(self):
        graph = self.world.graph(self.world.head)
        return self.random.choice([*graph.nodes, "1"]) if graph else "goal"

    def comment(self, lines, by):
        self.count += 1
        body = "".join(
            f"/mikado {line.format(self.any_node(), self.any_node())}\n" for line in lines
        )
        note(f"{by}: {body!r}")
        self.could_see[str(self.count)] = self.code_commented_on
        self.world.comment(str(self.count), body, by)

    def say_anything(self):
        lines = self.random.choices(ANYTHING, k=self.random.randint(1, 2))
        self.comment(lines, self.random.choice(["ada", "grace", "grace", "stranger"]))

    def follow(self):
        state = self.world.state
        if state.refactoring.stopped or state.refactoring.phase == "finished":
            line = (
                "resume"
                if state.refactoring.stopped
                else self.random.choice(["tidy", "reopen goal"])
            )
            self.comment([line], "ada")
        elif state.pending.question:
            self.comment([self.random.choice(ANSWERS[state.pending.gate])], "grace")
        else:
            self.push(self.random.choice(self.world.graph(self.world.head).true_leaves() or [None]))

    def race(self):
        self.push()
        self.comment([self.random.choice(["approve", "discard"])], "grace")

    def push(self, node=None):
        world, random = self.world, self.random
        self.count += 1
        graph, node = world.graph(world.head), node or random.choice([None, self.any_node()])
        needs = 0.7 if world.state.refactoring.phase == "exploring" else 0.25
        folders = random.choices(["needs", "has"], [needs, 1 - needs], k=random.randint(1, 2))
        files = {f"{folder}/{random.choice(NAMES)}": f"{self.count}\n" for folder in folders}
        message = f"{node}: work" if node else "Work"
        if graph and node in graph.nodes and random.random() < 0.25:
            files[PATH], message = edit.mark(graph, [node], done=True).text, "Work and tick"
        note(f"push {message!r} {list(files)} for {node}")
        world.head = world.commit(world.head, files, message)

    def catch_up(self):
        world, how = (
            self.world,
            self.random.choice(["merge_base_in"] * 3 + ["rebase"] * 2 + ["squash"]),
        )
        note(how)
        self.count += 1
        world.base = world.commit(world.base, {f"base/{self.count}": ""}, "Elsewhere", by="grace")
        getattr(world, how)()

    def look(self, pace):
        note(f"the bot {pace}")
        if pace == "asleep":
            return
        world = self.world
        for _ in range(100):
            step = decide(world.state, world.snapshot())
            self.hold_promises(step)
            self.perform(step)
            if step.request:
                continue
            if not step.jobs or pace == "builds run on":
                again = decide(world.state, world.snapshot())
                assert not (again.changed or again.posts), "a second look does something again"
                return
            world.built |= {world.git.code(job.commit) for job in step.jobs}
        raise AssertionError("the bot never comes to rest")

    def perform(self, step):
        world = self.world
        world.head = step.head
        self.saved |= set(step.saves)
        world.state = (
            step.state and records.parse(records.Record.of(step.state).model_dump_json()).state
        )
        assert world.state == step.state, "the state does not outlast storage"
        world.requests = [request for request in world.requests if request is not step.request]
        standing = Standing(THREAD, head=step.head, state=step.state, graph=world.graph(step.head))
        for post in step.posts:
            assert comments.write(post, standing)
            note(f"  {[name_of(message) for message in post.messages]}")
            if post.question:
                world.questions.add(post.question)
                self.code_commented_on = self.own_code(step.head)
        if step.request:
            assert step.posts or step.state.branch.owed == step.request.key, (
                "a command got no answer"
            )

    def own_code(self, commit):
        git = self.world.git
        own = (path for path in git.files(commit) if path.startswith(("needs/", "has/")))
        return {path: git.read(commit, path) for path in own}

    def hold_promises(self, step):
        world, git, request = self.world, self.world.git, step.request
        old, new = world.head, step.head
        verbs = {VERB_OF[type(command)].name for command in request.commands} if request else set()
        if request and not request.may_approve:
            assert not step.changed, "a stranger changed something"
        if new == old:
            return
        assert world.missing(old) or not world.missing(new), "a green branch turned red"
        before, after = world.graph(old), world.graph(new)
        assert (before and not before.valid) or after.valid, "a valid graph turned invalid"
        from_base = {path for path in git.files(old) if path.startswith("base/")}
        assert from_base <= git.files(new), "a merge from the base was undone"
        saved = self.saved | set(step.saves)
        if not git.is_ancestor(old, new):
            assert "tidy" in verbs, "history was rewritten"
            assert any(git.is_ancestor(old, commit) for commit in saved), "the old head is lost"
            return
        added = git.between(new, old)
        for commit in added:
            if commit.subject.startswith("revert:"):
                assert verbs & {"approve", "discard", "reject"}, "nobody asked for this revert"
                if "reject" not in verbs:
                    assert commit.parents[0] in saved, "an attempt was reverted and not saved"
                    assert self.could_see[request.key] == self.own_code(old), (
                        "a stale approval passed"
                    )
        if after.valid and added[-1].subject.startswith("mikado-graph:"):
            faults = audit(
                git.git_dir,
                head=new,
                base=world.base,
                path=PATH,
                graph=after,
                warn_lone_ticks=False,
            )
            assert faults == [], "discovered-by is out of date"


@pytest.mark.parametrize("runs", [3, pytest.param(80, marks=pytest.mark.exhaustive)])
def test_the_promises_hold_whatever_people_do(runs):
    @settings(
        max_examples=runs,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.randoms(use_true_random=True))
    def play(random):
        with tempfile.TemporaryDirectory() as folder, (world := World(Path(folder))).git:
            PullRequest(world, random).play(acts=40)

    play()
