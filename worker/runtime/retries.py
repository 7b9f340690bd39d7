"""After a failure: when to try again, and when to tell the people who wait."""

import random
from contextlib import suppress
from dataclasses import dataclass

import redis
import structlog
from git import GitCommandError

from mikado.gates.snapshot import Message, Post, Thread
from worker.faults import Denied, TryLater, Unauthorised, is_disk_full
from worker.git.mirror import Moved, PushRefused
from worker.github.client import Client, Json
from worker.hints import Target
from worker.reconcile import commands
from worker.reconcile.conversation import Conversation
from worker.services import Services
from worker.storage.store import DAY, Store
from worker.wording import comments, markers
from worker.wording.standing import Standing

log = structlog.get_logger()

PATIENCE = 6  # failures in a row before one that needs a person is told
LONG_PATIENCE = 20  # and before one that usually passes is


@dataclass(frozen=True)
class Setback:
    count: int  # failures of this kind in a row
    delay: float


def record(services: Services, key: str, error: Exception, progress: int = 0) -> Setback:
    if isinstance(error, Moved):
        log.info("the branch or its state moved", reason=str(error))
    elif isinstance(error, TryLater | Denied | redis.RedisError):
        log.warning("put off", reason=str(error))
        services.metrics.failure("redis" if isinstance(error, redis.RedisError) else "github")
    else:
        log.error("failed", exc_info=error)
        services.metrics.failure("look")
    if isinstance(error, TryLater) and error.seconds is not None:  # waiting is no failure
        return Setback(0, error.seconds + random.uniform(0, 0.5))
    kind = type(error).__name__
    if isinstance(error, TryLater | Moved):  # a look that gets further each time is not slowed down
        kind = f"{str(error).partition(':')[0][:100]} {progress}"
    count = int(services.store.count(f"failures:{key}", kind, DAY / 24))
    backoff = 0.1 * 2 ** min(count - 1, 16) * random.uniform(1, 1.5)
    return Setback(count, min(backoff, services.settings.sweep_seconds, DAY / 48))


def is_failing(store: Store, key: str) -> bool:
    return bool(store.table(f"failures:{key}"))


def forget(store: Store, key: str) -> None:
    store.delete(f"failures:{key}")


def of_look(
    services: Services, target: Target, error: Exception, answering: str | None, progress: int
) -> float:
    """The seconds until the next try. `answering` is the command that the look was at."""
    setback = record(services, target.key, error, progress)
    usually_passes = isinstance(error, TryLater) and not isinstance(error, Unauthorised)
    is_overdue = setback.count >= (LONG_PATIENCE if usually_passes else PATIENCE)
    if is_overdue and not isinstance(error, Moved | redis.RedisError):
        with suppress(TryLater, Denied):
            _tell(services, target, _wording(error), answering)
    return setback.delay


def _wording(error: Exception) -> Message:
    if is_disk_full(error):
        return Message("worker_fails", {"disk_is_full": True})
    if isinstance(error, Denied | Unauthorised):
        return Message("github_denies", {"said": str(error)})
    if isinstance(error, PushRefused):
        return Message("push_refused", {"refused": error})
    if isinstance(error, OSError | GitCommandError | TryLater):
        return Message("worker_fails", {"disk_is_full": False})
    return Message("bug")


def _tell(services: Services, target: Target, message: Message, answering: str | None) -> None:
    """Through the API alone, since git or the disk may be what fails. Once for each outage."""
    repository = target.repository
    client = Client(services.installation(repository.installation, repository.id), repository)
    bot_id, said = services.app.identity(repository).id, client.comments(target.number)
    reviews = [] if target.is_issue or not answering else client.reviews(target.number)
    conversation = Conversation(client, target.number, bot_id, said, reviews)
    asked = conversation.unanswered(services.settings.allowed_bots)
    is_asked = any(not commands.is_muted(services.store, target, one.author) for one in asked)
    if not (answering or is_asked or conversation.status):
        return  # nobody here has asked the bot for anything
    # A bug answers its command, which would otherwise block those after it for good.
    command = answering if message.name == "bug" else None
    about = f"{message.name}/{command or ''}/"
    last = next((m for c in reversed(said) if (m := _news(c, bot_id))), "")
    if not last.startswith(about):
        post = Post("problem", f"{about}{conversation.newest_comment}", (message,), command)
        thread = Thread(target.number, "", "", is_issue=target.is_issue)
        conversation.post(comments.write(post, Standing(thread)))
        for one in asked:
            if one.key == command:
                commands.ignore(services.store, target, one.key)
                commands.mark(client, one, commands.REFUSED)


def _news(comment: Json, bot_id: int) -> str | None:
    """The key of a comment of the bot's. Its status comment has none."""
    is_own = (comment["user"] or {}).get("id") == bot_id
    marker = markers.read(comment["body"]) if is_own else None
    return marker.key if marker else None
