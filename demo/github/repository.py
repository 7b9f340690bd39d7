"""What people do to a repository. `deliver=False` loses the action's webhooks."""

import secrets
from pathlib import Path

from demo.github import lfs
from demo.github.branches import open_pull, record_push
from demo.github.ci import Ci
from demo.github.clone import Clone
from demo.github.events import Actor
from demo.github.git import create_bare, git
from demo.github.issue import Issue, PullRequest
from demo.github.records import MAINTAINER, ROLES, Account, App, CheckRun, Pull, Repo
from demo.github.world import World


def create_repo(world: World, owner: Account, name: str, branch: str, private: bool) -> Repo:
    identity = world.next_id("repository")
    repo = Repo(identity, owner, name, world.folder / f"{identity}.git", branch, private)
    create_bare(repo.git_dir, branch)
    with world.changing():
        taken = world.names.get(repo.full_name.lower())
        if taken and not taken.deleted and taken.full_name.lower() == repo.full_name.lower():
            raise ValueError(f"{repo.full_name} exists already")
        world.repos[identity] = world.names[repo.full_name.lower()] = repo
    return repo


class Repository:
    def __init__(self, world: World, repo: Repo) -> None:
        self._world, self._repo = world, repo
        self.id = repo.id
        self.git_dir: Path = repo.git_dir
        self.ci = Ci(world, repo)

    @property
    def full_name(self) -> str:
        return self._repo.full_name

    @property
    def default_branch(self) -> str:
        return self._repo.default_branch

    @property
    def refs(self) -> dict[str, str]:
        """Every ref but refs/pull/*, by its full name."""
        return dict(self._repo.refs)

    @property
    def pull_requests(self) -> list[PullRequest]:
        """Those that an App opened too."""
        topics = list(self._repo.topics.values())
        return [PullRequest(self._world, topic, topic.pull) for topic in topics if topic.pull]

    @property
    def issues(self) -> list[Issue]:
        """Those that an App opened too, and no pull requests."""
        topics = list(self._repo.topics.values())
        return [Issue(self._world, topic) for topic in topics if not topic.pull]

    @property
    def checks(self) -> list[CheckRun]:
        return list(self._repo.runs.values())

    @property
    def installation_id(self) -> int:
        return self._world.installations_on(self._repo)[0].id

    def git(self, *arguments: str) -> str:
        """Reads the repository with git. To change it, push from a clone."""
        return git(self.git_dir, *arguments)

    def remote(self, *, by: str = MAINTAINER) -> str:
        """A URL with which that person can fetch and push over HTTP."""
        password = secrets.token_hex(8)
        self._world.passwords[password] = self._world.account(by)
        return f"{self._world.url.replace('//', f'//{by}:{password}@')}/{self.full_name}.git"

    def clone(self, branch: str | None = None, *, by: str = MAINTAINER) -> Clone:
        return Clone(self._actor(by, True), self._repo, branch)

    def store_large_file(self, content: bytes) -> str:
        """Puts it into Git LFS, and returns the pointer to commit."""
        return lfs.store(self._repo, content)

    def set_role(
        self,
        login: str,
        role: str | None,
        *,
        association: str | None = None,
        custom_name: str | None = None,
    ) -> None:
        """`association` is what comments claim of the person; `custom_name` is a custom role."""
        if role not in (*ROLES, None):
            raise ValueError(f"{role} is not one of {', '.join(ROLES)}")
        account, repo = self._world.account(login), self._repo
        with self._world.changing():
            for table, value in (
                (repo.roles, role),
                (repo.associations, association),
                (repo.custom_roles, custom_name),
            ):
                if value is None:
                    table.pop(account, None)
                else:
                    table[account] = value

    def protect(self, branch: str, protected: bool = True) -> None:
        """Refuses pushes to the branch over HTTP."""
        branches = self._repo.protected_branches
        self._repo.protected_branches = branches | {branch} if protected else branches - {branch}

    def disable_issues(self, disabled: bool = True) -> None:
        self._repo.has_issues = not disabled

    def require_signatures(self, required: bool = True) -> None:
        """Refuses unsigned commits pushed to any branch over HTTP."""
        self._repo.requires_signatures = required

    def limit_refs_per_push(self, limit: int | None) -> None:
        self._repo.refs_per_push = limit

    def time_out_workflow_checks(self, times_out: bool = True) -> None:
        """Refuses new refs from an App without Workflows, as a big repository may."""
        self._repo.workflow_check_times_out = times_out

    def install(self, app: App, *, deliver: bool = True) -> None:
        self._actor(MAINTAINER, deliver).install(app, self._repo.owner, [self._repo])

    def uninstall(self, *, deliver: bool = True) -> None:
        """Takes the repository away from every App."""
        for installation in self._world.installations_on(self._repo):
            self._actor(MAINTAINER, deliver).uninstall(installation, self._repo)

    def open_issue(self, title: str, body: str | None = None, *, by: str = MAINTAINER) -> Issue:
        with self._repo.git_lock:  # a pull request that is being opened has chosen its number
            topic = self._actor(by, True).open_topic(self._repo, title, body, None)
        return Issue(self._world, topic)

    def open_pull_request(
        self,
        branch: str,
        title: str | None = None,
        body: str | None = None,
        *,
        base: str | None = None,
        draft: bool = False,
        fork: "Repository | None" = None,
        by: str = MAINTAINER,
        deliver: bool = True,
    ) -> PullRequest:
        source, base = (fork or self)._repo, base or self.default_branch
        pull = Pull(self._world.next_id("pull"), source, branch, base, draft)
        topic = open_pull(self._actor(by, deliver), self._repo, pull, title or branch, body)
        return PullRequest(self._world, topic, pull)

    def fork(self, *, by: str) -> "Repository":
        """That person's copy, on which no App is installed."""
        parent, actor = self._repo, self._actor(by, True)
        repo = create_repo(
            self._world, actor.account, parent.name, parent.default_branch, parent.private
        )
        repo.parent, repo.roles[actor.account] = parent, "admin"
        git(repo.git_dir, "fetch", str(parent.git_dir), "refs/heads/*:refs/heads/*")
        record_push(actor, repo)
        return Repository(self._world, repo)

    def delete(self) -> None:
        """Pull requests from a deleted fork remain, with null for their head repository."""
        self.uninstall()
        with self._world.changing():
            self._repo.deleted = True

    def delete_branch(self, branch: str, *, by: str = MAINTAINER, deliver: bool = True) -> None:
        with self._repo.git_lock:
            self.git("update-ref", "-d", f"refs/heads/{branch}")
            record_push(self._actor(by, deliver), self._repo)

    def rename(self, name: str) -> None:
        with self._world.changing():
            self._repo.name = name
            self._world.names[self.full_name.lower()] = self._repo

    def transfer(self, owner: str, *, deliver: bool = True) -> None:
        """The new owner has the same Apps, under other installations: old tokens stop working."""
        with self._world.changing():
            apps = [each.app for each in self._world.installations_on(self._repo)]
            self.uninstall(deliver=deliver)
            self._repo.owner = self._world.account(owner, "Organization")
            self._world.names[self.full_name.lower()] = self._repo
            for app in apps:
                self.install(app, deliver=deliver)

    def rerun(self, run: CheckRun, *, by: str = MAINTAINER, deliver: bool = True) -> None:
        """Presses "Re-run" on one check."""
        self._actor(by, deliver).run_event("rerequested", self._repo, run)

    def rerun_all(self, run: CheckRun, *, by: str = MAINTAINER, deliver: bool = True) -> None:
        """Presses "Re-run all checks" on the suite that holds this one."""
        self._actor(by, deliver).suite_event("rerequested", self._repo, run.suite)

    def _actor(self, by: str, deliver: bool) -> Actor:
        return Actor(self._world, self._world.account(by), deliver)
