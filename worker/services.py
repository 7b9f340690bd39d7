"""What every task works with. One per process, shared by its threads."""

import os
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from git import GitCommandError

from mikado.model.jobs import Automation
from worker.builds.builder import Builder
from worker.builds.disk import in_use
from worker.faults import TryLater
from worker.git.mirror import Mirror, mirror_path, shows_damage
from worker.git.objects import Objects
from worker.github.app import App
from worker.github.client import Client, Installation
from worker.github.pacing import Pacing
from worker.hints import Repository
from worker.metrics import Metrics
from worker.runtime.queues import Queues
from worker.settings import Credentials, Settings, load_credentials
from worker.storage.store import Store


@dataclass(frozen=True)
class Access:
    """One repository, through the API and through git."""

    client: Client
    mirror: Mirror
    objects: Objects
    bot_id: int


class Services:
    def __init__(self, settings: Settings) -> None:
        url = settings.redis_url.get_secret_value() if settings.redis_url else None
        self.settings = settings
        self.name = f"{socket.gethostname()}:{os.getpid()}"
        self.store = Store(url)
        self.queues = Queues(url)
        self.metrics = Metrics(self.store)
        self.builder = Builder(settings)
        self.pool = ThreadPoolExecutor(settings.look_threads * 3, "request")
        self.stopping = threading.Event()
        self.missed_redis = threading.Event()  # so tasks were lost, and the next sweep is due now
        self.automation = Automation(
            agent=settings.has_agent and settings.sandbox != "off",  # it works in the sandbox
            model=bool(settings.model),
            tries=settings.agent_tries,
            new_nodes=settings.agent_new_nodes,
            minutes=settings.agent_minutes,
            tokens=settings.agent_tokens,
        )
        self._credentials = load_credentials(settings)
        self._app: App | None = None
        self._last_owner: str | None = None

    @property
    def credentials(self) -> Credentials | None:
        """None until `/setup` has stored them, in this process or another."""
        self._credentials = self._credentials or load_credentials(self.settings)
        return self._credentials

    @property
    def app(self) -> App:
        if self._app is None:
            if self.credentials is None:
                raise TryLater("no App is configured")
            self._app = App(self.credentials)
        return self._app

    @property
    def pacing(self) -> Pacing:
        """Only GitHub's own hosts need it, and `/setup` may choose another."""
        return Pacing(self.store, enabled=(self.credentials or self.settings).is_paced)

    def serves(self, repository: str) -> bool:
        """Whether the bot works for the owner of `owner/name`. By default it may ask GitHub."""
        if self.settings.allowed_owners:
            return self.settings.may_serve(repository)
        return repository.partition("/")[0].lower() == self._app_owner()

    def _app_owner(self) -> str:
        """Asked again now and then: an account can be renamed, and an App transferred."""
        if (login := self.store.app_owner(self.app.id).get()) is None:
            try:
                owner = self.app.request("GET", "/app").data["owner"]
            except TryLater:
                if self._last_owner is None:
                    raise
                return self._last_owner
            login = owner.get("login", "").lower()  # an enterprise has none, and no repositories
            self.store.app_owner(self.app.id).set(login)
        self._last_owner = login
        return login

    def installation(self, number: int, repository: int | None = None) -> Installation:
        return Installation(self.app, self.pacing, self.metrics, self.store, number, repository)

    @contextmanager
    def access(self, repository: Repository) -> Iterator[Access]:
        settings, bot = self.settings, self.app.identity(repository)
        installation = self.installation(repository.installation, repository.id)
        git_dir = mirror_path(settings.data_dir, repository.id)
        signing = settings.signing_key_file, settings.committer_email
        with in_use(settings, repository.id), Objects(git_dir, bot.author, *signing) as objects:
            client, mirror = Client(installation, repository), Mirror(git_dir, installation)
            try:
                yield Access(client, mirror, objects, bot.id)
            except (GitCommandError, OSError, ValueError) as error:
                self.repair(mirror, str(error))
                raise

    def repair(self, mirror: Mirror, failure: str) -> None:
        """Have a damaged mirror fetched anew: seldom, in case the fault lies elsewhere."""
        discarded = self.store.mirror_discarded(self.name, str(mirror.git_dir))
        if shows_damage(failure) and discarded.set(if_new=True):
            mirror.discard()
