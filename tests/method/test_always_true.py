"""Random commands, pushes, merges and rebases by several people, held against the promises."""

import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from mikado.gates.decide import decide
from mikado.graph import edit
from mikado.state import Refactoring
from tests.method.world import PATH, THREAD, World
from worker.git.audit import audit
from worker.wording import comments
from worker.wording.standing import Standing

names = st.sampled_from(["Alpha", "Beta", "Gamma"])
nodes = st.sampled_from(["goal", "N1", "N2", "N3", "1"])
people = st.sampled_from(["ada", "ada", "grace", "stranger"])
# Mostly the bot keeps up; sometimes it sees no build end, or nothing at all, before the next act.
paces = st.sampled_from(["keeps up"] * 4 + ["builds run on", "asleep"])
commands = st.one_of(
    st.sampled_from(["approve", "approve", "approve 1", "discard", "reject", "retry", "tidy"]),
    st.sampled_from(["level 1", "level 1", "level 2", "level 3", "stop", "resume", "resume"]),
    st.builds("{} {}".format, st.sampled_from(["try", "done", "reopen", "drop", "replay"]), nodes),
    st.builds("add Clean up under {}".format, nodes),
    st.builds("link {} requires {}".format, nodes, nodes),
    st.builds("move {} under {}".format, nodes, nodes),
)


class PullRequest(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.world = World(self.folder)
        self.saved = set()
        self.count = 0
        self.code_commented_on = None
        self.could_see = {}

    def teardown(self):
        self.world.git.__exit__()
        shutil.rmtree(self.folder)

    @initialize(depth=st.integers(0, 3))
    def begin(self, depth):
        self.comment(["start Anyone can pay"], "ada", "keeps up")
        self.comment(["approve"], "ada", "keeps up")
        if depth:
            self.push(["needs/Alpha", "needs/Beta"], None, False, "keeps up")
            self.comment(["approve", "level 1"][: depth - 1] or ["status"], "ada", "keeps up")

    @rule(lines=st.lists(commands, min_size=1, max_size=2), by=people, pace=paces)
    def comment(self, lines, by, pace):
        self.count += 1
        self.could_see[str(self.count)] = self.code_commented_on
        self.world.comment(str(self.count), "".join(f"/mikado {line}\n" for line in lines), by)
        self.look(pace)

    @rule(pace=paces)
    def approve(self, pace):
        self.comment(["approve"], "grace", pace)

    @rule(
        paths=st.lists(
            st.builds("{}/{}".format, st.sampled_from(["needs", "has"]), names), max_size=2
        ),
        node=st.none() | nodes,
        ticks=st.booleans(),
        pace=paces,
    )
    def push(self, paths, node, ticks, pace):
        world = self.world
        self.count += 1
        files, graph = dict.fromkeys(paths, f"{self.count}\n"), world.graph(world.head)
        if ticks and graph and node in graph.nodes:
            files[PATH] = edit.mark(graph, [node], done=True).text
        world.head = world.commit(
            world.head, files, f"{node}: work" if node and not ticks else "Work"
        )
        self.look(pace)

    @rule(how=st.sampled_from(["merge_base_in", "merge_base_in", "rebase", "squash"]), pace=paces)
    def catch_up(self, how, pace):
        world = self.world
        self.count += 1
        world.base = world.commit(world.base, {f"base/{self.count}": ""}, "Elsewhere", by="grace")
        getattr(world, how)()
        self.look(pace)

    def look(self, pace):
        if pace == "asleep":
            return
        world = self.world
        for _ in range(100):
            step = decide(world.state, world.snapshot())
            self.hold_promises(step)
            self.perform(step)
            if step.order:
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
        world.state = step.state and Refactoring.model_validate_json(step.state.model_dump_json())
        world.orders = [order for order in world.orders if order is not step.order]
        standing = Standing(THREAD, head=step.head, state=step.state, graph=world.graph(step.head))
        for post in step.posts:
            assert comments.write(post, standing)
            if post.question:
                world.questions.add(post.question)
                self.code_commented_on = self.own_code(step.head)
        if step.order:
            assert step.posts or step.state.owed == step.order.key, "a command got no answer"

    def own_code(self, commit):
        git = self.world.git
        own = (path for path in git.files(commit) if path.startswith(("needs/", "has/")))
        return {path: git.read(commit, path) for path in own}

    def hold_promises(self, step):
        world, git, order = self.world, self.world.git, step.order
        old, new = world.head, step.head
        verbs = {command.verb for command in order.commands} if order else set()
        if order and not order.may_approve:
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
                    assert self.could_see[order.key] == self.own_code(old), (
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


@pytest.mark.parametrize("runs", [12, pytest.param(400, marks=pytest.mark.exhaustive)])
def test_the_promises_hold_whatever_people_do(runs):
    run_state_machine_as_test(
        PullRequest,
        settings=settings(
            max_examples=runs,
            stateful_step_count=25,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],  # shrinking through real git takes many minutes
            suppress_health_check=list(HealthCheck),
        ),
    )
