"""Sets up what both demos need: the stand-in, the real bot and an open pull request."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from demo.conversation import Conversation
from demo.github import GitHub, Repository
from demo.launcher import Launcher
from demo.screen import Screen
from mikado.graph.drawing import outline


@contextmanager
def staged(
    folder: Path,
    screen: Screen,
    create_repository: Callable[[GitHub], Repository],
    branch: str,
    variables: Mapping[str, str],
) -> Iterator[Conversation]:
    with (
        GitHub(folder / "github") as github,
        Launcher(github, folder / "bot", variables=variables) as launcher,
    ):
        repository = create_repository(github)
        bot = launcher.serve()
        clone = repository.clone()
        clone.branch(branch)
        clone.commit("Start the refactoring")  # GitHub opens no pull request without a commit
        clone.push()
        pull = repository.open_pull_request(branch, draft=True)
        conversation = Conversation(github, repository, pull, bot, screen)
        try:
            yield conversation
        except TimeoutError:
            raise bot.failure("The bot did not answer in time.") from None
        if graph := conversation.graph():
            screen.chapter("The graph")
            screen.graph(outline(graph))
        screen.chapter("git log --reverse")
        screen.log(conversation.log())
