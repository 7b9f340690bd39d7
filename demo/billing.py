"""The bundled refactoring. Only the person's part is written here: the bot's is its own."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from demo.conversation import Conversation
from demo.github import GitHub, Repository
from demo.markers import Marker, marker_of
from mikado.graph.drawing import outline
from mikado.graph.model import Graph

T = TypeVar("T")

SAMPLE = Path(__file__).parent / "samples" / "billing"
BRANCH = "notify-any-way"
GOAL = "Customers hear about their invoices without billing knowing how they are reached"
_PATIENCE_SECONDS = 60


def create_repository(github: GitHub) -> Repository:
    project = SAMPLE / "project"
    files = {
        path.relative_to(project).as_posix(): path.read_bytes()
        for path in project.rglob("*")
        if path.is_file() and path.suffix != ".pyc"  # pip compiles whatever it installs
    }
    return github.create_repository("demo/billing", files)


class Person:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation, self._screen = conversation, conversation.screen
        self._clone = conversation.pull.clone()
        self._heard = 0  # the id of the last comment that was waited for

    def refactor(self, level: int) -> None:
        leaves, clean_up = self.explore()
        if level == 1:
            self._implement(leaves)
        else:
            self._delegate(level, leaves)
        self._finish(clean_up, level)

    def explore(self) -> tuple[dict[str, str], str]:
        """Returns the explored nodes in their order of execution, by change, and the clean-up."""
        self._screen.chapter(
            "The goal",
            "Invoices and reminders are sent straight through a mail client. "
            "You open a pull request and say what should be true instead.",
        )
        self._say(f"/mikado start {GOAL}", "goal")
        self._say("/mikado approve")

        self._screen.chapter(
            "A naive attempt",
            "You write the code as if the goal were already possible. "
            "What the build says is missing becomes the graph, as does the mail client "
            "that you left unused. The code is reverted.",
        )
        self._push("goal", "Tell customers through a notifier", show=True)
        self._expect("nodes")
        self._say("/mikado approve")
        service, reminders = self._node("'BillingService'"), self._node("'Reminders'")
        clean_up = self._node("Remove mail")

        self._screen.chapter("Exploration", "Each new node is attempted in the same way.")
        self._push("service", f"{service}: give BillingService a notifier")
        self._expect("nodes")
        self._say("/mikado approve")
        notifier = self._node("billing.notifier")
        self._push("reminders", f"{reminders}: give Reminders a notifier")
        self._expect("nodes")
        self._say("/mikado approve")
        self._push("notifier", f"{notifier}: add a notifier that sends mail")
        self._expect("green")
        self._say("/mikado approve", "level")
        self._screen.graph(outline(self._graph()))
        return {"notifier": notifier, "service": service, "reminders": reminders}, clean_up

    def _implement(self, leaves: dict[str, str]) -> None:
        self._screen.chapter(
            "Level 1: you implement",
            "Leaves first, one green commit each. The bot builds each commit, then ticks its node.",
        )
        self._say("/mikado level 1")
        for change, node in leaves.items():
            self._land(change, node)

    def _delegate(self, level: int, leaves: dict[str, str]) -> None:
        pace = "one leaf at a time" if level == 2 else "without stopping"
        self._screen.chapter(
            f"Level {level}: the bot implements, {pace}",
            "No model is configured, so the bot replays your saved attempts, "
            "each of which builds green once its prerequisites are done.",
        )
        self._post(f"/mikado level {level}")
        for _ in leaves if level == 2 else ():
            self._expect("leaf")
            self._post("/mikado approve")
        self._expect("problem")  # nobody attempted the clean-up, so it is handed over

    def _finish(self, clean_up: str, level: int) -> None:
        self._screen.chapter("The last leaf, and the goal")
        self._land("clean-up", clean_up)
        if level > 1:
            self._expect("problem")  # the attempt at the goal has nothing left to change
        self._say("/mikado done goal", "finished")
        self._screen.chapter("Tidying", "The attempts and their reverts have done their job.")
        self._say("/mikado tidy")

    def _land(self, change: str, node: str) -> None:
        self._push(change, f"{node}: {self._graph().nodes[node].title}")
        pull, seen = self._conversation.pull, {self._clone.head}

        def ticked() -> bool:
            head = pull.head
            if head not in seen and node in self._graph().done:
                return True
            seen.add(head)
            return False

        self._wait(ticked)
        self._await_build()

    def _await_build(self) -> None:
        """A check follows the bot's comment; waiting for it keeps the story in order."""
        self._conversation.wait(lambda: not self._conversation.awaits_build, _PATIENCE_SECONDS)

    def _push(self, change: str, message: str, *, show: bool = False) -> None:
        patch = SAMPLE / "changes" / f"{change}.patch"
        self._clone.pull()
        self._clone.git("apply", str(patch))
        self._clone.commit(message)
        if show:
            self._screen.diff(patch.read_text())
        self._clone.push()

    def _post(self, body: str) -> int:
        self._await_build()
        self._screen.said(body)
        self._heard = self._conversation.say(body).id
        return self._heard

    def _say(self, body: str, kind: str | None = None) -> None:
        """Gives a command, and waits for a comment of that kind, or else for any answer."""
        self._expect(kind, answering=str(self._post(body)))

    def _expect(self, kind: str | None, answering: str = "") -> None:
        def arrived() -> int | None:
            for number, marker in self._news():
                obeyed = marker.command == answering and marker.kind != "problem"
                if marker.kind == kind if kind else obeyed:
                    return number
            return None

        self._heard = self._wait(arrived)

    def _wait(self, condition: Callable[[], T | None]) -> T:
        """Gives up as soon as the bot reports a problem that is not what is waited for."""
        conversation = self._conversation

        def watching() -> T | None:
            news = self._news()
            found = condition()
            if not found and any(each.kind == "problem" for _, each in news):
                conversation.show_news()
                raise conversation.bot.failure("The bot reported the problem above.")
            return found

        return conversation.wait(watching, _PATIENCE_SECONDS)

    def _news(self) -> list[tuple[int, Marker]]:
        comments = (each for each in self._conversation.pull.comments if each.id > self._heard)
        return [(each.id, marker) for each in comments if (marker := marker_of(each))]

    def _graph(self) -> Graph:
        graph = self._conversation.graph()
        if graph is None:
            raise self._conversation.bot.failure("The bot has committed no graph.")
        return graph

    def _node(self, clue: str) -> str:
        """The id that the bot gave to the node whose title or error holds these words."""
        for node in self._graph().nodes.values():
            if clue in node.title or clue in (node.error or ""):
                return node.id
        raise self._conversation.bot.failure(f"The bot's graph has no node about {clue}.")
