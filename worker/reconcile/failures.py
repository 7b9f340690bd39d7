"""Telling the people who wait that a thread keeps failing."""

from contextlib import suppress

import redis
from git import GitCommandError

from mikado.model.messages import Message, name_of
from mikado.model.snapshot import Post, Thread
from worker.faults import Denied, TryLater, Unauthorised, is_disk_full
from worker.git.pushes import Moved, PushRefused
from worker.github.client import Client
from worker.hints import Target
from worker.reconcile import commands
from worker.reconcile.conversation import Conversation
from worker.runtime import retries
from worker.services import Services
from worker.wording import comments
from worker.wording.failures import Failure, GithubDenies, PushWasRefused, WorkerFails
from worker.wording.standing import Standing

PATIENCE = 6  # failures in a row before one that needs a person is told
LONG_PATIENCE = 20  # and before one that usually passes is


def handle(
    services: Services, target: Target, error: Exception, answering: str | None, progress: int
) -> float:
    """The seconds until the next try. `answering` is the command that was being answered."""
    retry = retries.after_failure(services, target, error, progress)
    usually_passes = isinstance(error, TryLater) and not isinstance(error, Unauthorised)
    is_overdue = retry.failures >= (LONG_PATIENCE if usually_passes else PATIENCE)
    if is_overdue and not isinstance(error, Moved | redis.RedisError):
        with suppress(TryLater, Denied):
            _tell(services, target, _wording(error), answering)
    return retry.delay


def _wording(error: Exception) -> Message:
    if is_disk_full(error):
        return WorkerFails(disk_is_full=True)
    if isinstance(error, Denied | Unauthorised):
        return GithubDenies(str(error))
    if isinstance(error, PushRefused):
        return PushWasRefused(error)
    if isinstance(error, OSError | GitCommandError | TryLater):
        return WorkerFails(disk_is_full=False)
    return Failure.BUG


def _tell(services: Services, target: Target, message: Message, answering: str | None) -> None:
    """Through the API alone, since git or the disk may be what fails. Once for each outage."""
    repository = target.repository
    client = Client(services.installation(repository.installation, repository.id), repository)
    bot_id, said = services.app.identity(repository).id, client.comments(target.number)
    reviews = [] if target.is_issue or not answering else client.reviews(target.number)
    conversation = Conversation(client, target.number, bot_id, said, reviews)
    asked = conversation.unanswered(services.settings.allowed_bots)
    is_asked = any(not services.store.muted(repository, one.author).is_set() for one in asked)
    if not (answering or is_asked or conversation.status):
        return  # nobody here has asked the bot for anything
    # A bug answers its command, which would otherwise block those after it for good.
    command = answering if message is Failure.BUG else None
    about = f"{name_of(message)}/{command or ''}/"
    if not conversation.last_key.startswith(about):
        post = Post("problem", f"{about}{conversation.newest_comment}", (message,), command)
        thread = Thread(target.number, "", "", is_issue=target.is_issue)
        conversation.post(comments.write(post, Standing(thread)))
        for one in asked:
            if one.key == command:
                services.store.closed_commands(target).put(one.key, True)
                commands.mark(client, one, commands.REFUSED)
