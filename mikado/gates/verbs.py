"""The one table of commands. It drives the parser, the dispatch, `help` and the manual's check."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from mikado.gates.commands import (
    attempts,
    configure,
    decisions,
    delegation,
    edits,
    imports,
    lifecycle,
    proving,
    tidy,
)
from mikado.gates.transaction import Transaction
from mikado.model import commands as c
from mikado.model.snapshot import Request
from mikado.model.state import Phase

Command = TypeVar("Command", bound=c.Command)
When = Phase | Literal["stopped"]


@dataclass(frozen=True)
class Verb(Generic[Command]):
    syntax: str  # as `help` shows it. Its placeholders fill the command's fields, in order
    command: type[Command]
    handler: Callable[[Transaction, Command, Request], None]
    phases: tuple[When, ...]
    does: str

    @property
    def name(self) -> str:
        return self.syntax.partition(" ")[0]

    @property
    def usage(self) -> str:
        return f"/mikado {self.syntax}"


_AT_WORK: tuple[When, ...] = ("exploring", "executing")
_RUNNING: tuple[When, ...] = ("goal", *_AT_WORK)
_WITH_GRAPH: tuple[When, ...] = (*_AT_WORK, "finished")
_ALWAYS: tuple[When, ...] = ("none", *_RUNNING, "finished", "stopped")

# fmt: off
VERBS: tuple[Verb[Any], ...] = (
    Verb("start <goal>", c.Start, lifecycle.start, _ALWAYS, "Opens gate 1"),
    Verb("goal <text>", c.Reword, edits.reword, (*_RUNNING, "finished"), "Rewords the goal"),
    Verb("prove <command>", c.Prove, proving.prove, _RUNNING,
         "Gives the goal a test that must pass before it is ticked"),
    Verb("approve [1 3]", c.Approve, decisions.approve, _RUNNING,
         "Clears the pending gate, for all or some of the proposed nodes"),
    Verb("reject [why]", c.Reject, decisions.reject, _RUNNING,
         "Declines the proposal; an agent follows your reason"),
    Verb("level 1|2|3", c.Level, decisions.level, _AT_WORK, "Clears gate 3, or changes the level"),
    Verb("try <node>", c.Try, attempts.try_node, _AT_WORK,
         "Says which node the pending or next push is for"),
    Verb("discard", c.Discard, decisions.discard, _AT_WORK,
         "Saves and reverts the attempt, adding no node"),
    Verb("retry", c.Retry, attempts.retry, _RUNNING, "Builds again, ignoring cached results"),
    Verb("use ci|sandbox", c.Use, attempts.use, _RUNNING, "Chooses where verdicts come from"),
    Verb("config", c.Configure, configure.configure, _RUNNING,
         "Builds with the branch's `.github/mikado.yml`, as it is now"),
    Verb("add <text> [under <node>]", c.Add, edits.change, _AT_WORK, "Adds a node"),
    Verb("rename <node> <text>", c.Rename, edits.change, _WITH_GRAPH, "Rewords a node"),
    Verb("move <node> under <node>", c.Move, edits.change, _AT_WORK, "Gives a node another parent"),
    Verb("drop <node>", c.Drop, edits.change, _AT_WORK, "Removes a node"),
    Verb("link <node> requires <node>", c.Link, edits.change, _AT_WORK, "Adds an edge"),
    Verb("unlink <node> requires <node>", c.Unlink, edits.change, _AT_WORK, "Removes an edge"),
    Verb("done <node>", c.Done, edits.done, _AT_WORK, "Ticks a true leaf, if the build is green"),
    Verb("reopen <node>", c.Reopen, edits.reopen, _WITH_GRAPH, "Unticks a node"),
    Verb("import [path]", c.Import, imports.import_plan, _AT_WORK,
         "Adds the items of a task list, an outline or a flowchart, by default the description's"),
    Verb("explore", c.Explore, delegation.explore, ("exploring",),
         "Has the agent attempt the untried nodes"),
    Verb("guide <node>", c.Guide, delegation.guide, _WITH_GRAPH,
         "Shows a node's errors, its saved attempt and a plan"),
    Verb("replay <node>", c.Replay, delegation.replay, ("executing",),
         "Applies a true leaf's saved attempt"),
    Verb("take <node>", c.Take, lifecycle.not_here, _AT_WORK,
         "Gives you a true leaf, in a draft pull request of its own"),
    Verb("ship", c.Ship, lifecycle.not_here, _AT_WORK,
         "Opens a pull request with the finished leaves and the graph"),
    Verb("tidy", c.Tidy, tidy.tidy, _WITH_GRAPH,
         "Rewrites the branch to graph commits plus one commit per node"),
    Verb("stop", c.Stop, lifecycle.stop, _RUNNING, "Stops, a running build included"),
    Verb("resume [name]", c.Resume, lifecycle.resume, _ALWAYS,
         "Continues, or adopts a graph on the branch"),
    Verb("forget", c.Forget, lifecycle.forget, _ALWAYS, "Deletes the saved attempts, for good"),
    Verb("status", c.Status, lifecycle.status, _ALWAYS, "Says where things stand"),
    Verb("help", c.Help, lifecycle.help, _ALWAYS, "Lists the commands"),
)
# fmt: on
VERB_OF: dict[type[c.Command], Verb[c.Command]] = {verb.command: verb for verb in VERBS}
