"""The stand-in as a whole: its server, its App, and what a test can see of it."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Self, TypeVar

from cryptography.hazmat.primitives.asymmetric import rsa

from demo.github import lfs, pages, smart_http
from demo.github.branches import record_push
from demo.github.clone import Clone, Files
from demo.github.events import Actor
from demo.github.git import git
from demo.github.records import MAINTAINER, App, Push, Repo, now
from demo.github.repository import Repository, create_repo
from demo.github.rest import api
from demo.github.server import Server
from demo.github.wire import Answer, Exchange, Request, error
from demo.github.world import World, slug_of

T = TypeVar("T")

_PERMISSIONS = {
    "actions": "read",
    "checks": "write",
    "contents": "write",
    "issues": "write",
    "merge_queues": "read",
    "pull_requests": "write",
    "statuses": "write",
}
_EVENTS = (
    "check_run",
    "check_suite",
    "issue_comment",
    "merge_group",
    "pull_request",
    "pull_request_review",
    "status",
)


@functools.cache
def _key() -> rsa.RSAPrivateKey:
    """Making a key takes longer than all the rest of a start, so one serves the process."""
    return rsa.generate_private_key(65537, 2048)


class GitHub:
    """Serves from the moment it is made, and keeps its repositories in `folder`.

    The API answers both at the root and under /api/v3; `enterprise` chooses which of them
    `api_url` and the webhooks name. `app` is a ready-made App: set its `webhook_url`.
    """

    def __init__(self, folder: Path, *, port: int = 0, enterprise: bool = False) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._server = Server(port, self._respond)
        self.url = self._server.url
        self.api_url = self.url + ("/api/v3" if enterprise else "")
        self._world = world = World(folder.resolve(), self.url, self.api_url)
        self.faults, self.webhooks = world.faults, world.webhooks
        owner = world.account(MAINTAINER)
        self.app = world.register_app("mikado", owner, _key(), _PERMISSIONS, list(_EVENTS))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops serving, and raises what an endpoint or the effect hook raised meanwhile."""
        self._server.close()
        self._world.runners.shutdown(cancel_futures=True)
        self.webhooks.close()
        if self._world.crashes:
            raise self._world.crashes[0]

    @property
    def apps(self) -> list[App]:
        """`app`, then those of CI and those registered from a manifest."""
        return list(self._world.apps.values())

    @property
    def requests(self) -> list[Exchange]:
        return list(self._world.requests)

    @property
    def downloads(self) -> list[Request]:
        """Of jobs' logs, from the host that the API redirects to."""
        return list(self._world.downloads)

    @property
    def pushes(self) -> list[Push]:
        return list(self._world.pushes)

    @property
    def tokens(self) -> list[str]:
        """Every installation token handed out, to look for where none belongs."""
        return list(self._world.tokens)

    def wait(self, condition: Callable[[], T | None], timeout: float = 30) -> T:
        """The condition's first true value. It is asked again after every change and request."""
        return self._world.wait(condition, timeout)

    def wake(self) -> None:
        """Has waiters ask again, for a condition that also watches something outside."""
        self._world.announce()

    def expire_tokens(self) -> None:
        with self._world.changing():
            for token in self._world.tokens.values():
                token.expires_at = now()

    def rename_app(self, name: str) -> None:
        """Its bot's login changes too, on old comments as well. The ids stay."""
        with self._world.changing():
            app, accounts = self.app, self._world.accounts
            del accounts[app.bot.login]
            app.name, app.slug, app.bot.login = name, slug_of(name), f"{slug_of(name)}[bot]"
            accounts[app.bot.login] = app.bot

    def ping(self) -> None:
        Actor(self._world, self.app.owner).ping(self.app)

    def add_email(self, login: str, email: str) -> None:
        """Credits that person with the commits of this address."""
        self._world.account(login).emails.add(email.lower())

    def create_organization(self, login: str) -> None:
        self._world.account(login, "Organization")

    def create_repository(
        self,
        full_name: str,
        files: Files,
        *,
        default_branch: str = "main",
        private: bool = True,
        installed: bool = True,
        deliver: bool = True,
    ) -> Repository:
        """A repository of one commit, of which `MAINTAINER` is an admin."""
        actor, repo = self._create(full_name, default_branch, private)
        clone = Clone(actor, repo)
        clone.git("symbolic-ref", "HEAD", f"refs/heads/{default_branch}")
        clone.commit("Initial commit", files)
        clone.push()
        repository = Repository(self._world, repo)
        if installed:
            repository.install(self.app, deliver=deliver)
        return repository

    def import_repository(
        self, full_name: str, source: Path, *, commit: str = "HEAD", default_branch: str = "main"
    ) -> Repository:
        """A private repository with the history of one commit of `source`, which is only read."""
        actor, repo = self._create(full_name, default_branch, private=True)
        refspec = f"{commit}:refs/heads/{default_branch}"
        git(repo.git_dir, "fetch", "--no-tags", "--update-shallow", str(source.resolve()), refspec)
        record_push(actor, repo)
        repository = Repository(self._world, repo)
        repository.install(self.app)
        return repository

    def _create(self, full_name: str, branch: str, private: bool) -> tuple[Actor, Repo]:
        login, name = full_name.split("/")
        world = self._world
        repo = create_repo(world, world.account(login, "Organization"), name, branch, private)
        actor = Actor(world, world.account(MAINTAINER))
        repo.roles[actor.account] = "admin"
        return actor, repo

    def _respond(self, request: Request) -> Answer:
        world = self._world
        try:
            injected = world.faults.intercept(request)
            if match := smart_http.GIT_PATH.fullmatch(request.path):
                return injected or smart_http.serve(world, request, match[1], match[2])
            if match := lfs.LFS_PATH.fullmatch(request.path):
                return injected or lfs.serve(world, request, match[1], match[2])
            if match := pages.PAGE_PATH.fullmatch(request.path):
                return injected or pages.serve(world, request, match)
            if (log := world.job_logs.get(request.path)) is not None:
                world.downloads.append(request)
                return injected or Answer(200, log, {"Content-Type": "text/plain"})
            return api.serve(world, request, injected)
        except Exception as crash:
            # A client would retry and hide it, so it is raised again where the test waits.
            world.crashes.append(crash)
            return error(500, "Internal Server Error")
        finally:
            world.announce()
