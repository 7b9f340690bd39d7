"""Changes that people and Apps can both make, each with the webhook that it causes."""

from dataclasses import dataclass

from demo.github import check_shapes
from demo.github.records import (
    Account,
    App,
    CheckRun,
    CheckSuite,
    Comment,
    Installation,
    Json,
    Pull,
    Repo,
    Topic,
    now,
)
from demo.github.wire import validation_failed
from demo.github.world import World

MAX_BODY_CHARACTERS = 65_536


@dataclass(frozen=True)
class Actor:
    """Someone at work in the world. With `deliver` off, their webhooks are lost."""

    world: World
    account: Account
    deliver: bool = True
    app: App | None = None

    def emit(self, repo: Repo, event: str, payload: Json, only: App | None = None) -> None:
        shapes = self.world.shapes
        with self.world.lock:
            for installation in self.world.installations_on(repo):
                app = installation.app
                # An App that may write checks gets its own check events without subscribing.
                writes_checks = app.permissions.get("checks") == "write"
                if not (app is only and writes_checks if only else event in app.events):
                    continue
                envelope = {
                    "repository": shapes.repository(repo),
                    "sender": shapes.user(self.account),
                    "installation": {"id": installation.id, "node_id": f"IN_{installation.id}"},
                }
                self.world.webhooks.emit(app, event, payload | envelope, deliver=self.deliver)

    def open_topic(self, repo: Repo, title: str, body: str | None, pull: Pull | None) -> Topic:
        with self.world.changing():
            number, identity = len(repo.topics) + 1, self.world.next_id("issue")
            repo.topics[number] = Topic(identity, repo, number, self.account, title, body, pull)
            return repo.topics[number]

    def comment(self, topic: Topic, body: str) -> Comment:
        _check_body(body)
        with self.world.changing():
            time, identity = now(), self.world.next_id("comment")
            comment = Comment(identity, topic, self.account, body, time, time, self.app)
            topic.comments.append(comment)
            topic.repo.comments[comment.id] = comment
            self._comment_event("created", comment)
        return comment

    def edit_comment(self, comment: Comment, body: str) -> None:
        _check_body(body)
        with self.world.changing():
            before, comment.body, comment.updated_at = comment.body, body, now()
            comment.edited_at = comment.updated_at
            self._comment_event("edited", comment, changes={"body": {"from": before}})

    def delete_comment(self, comment: Comment) -> None:
        with self.world.changing():
            comment.topic.comments.remove(comment)
            del comment.topic.repo.comments[comment.id]
            self._comment_event("deleted", comment)

    def pull_event(self, action: str, topic: Topic, **more: object) -> None:
        with self.world.changing():
            topic.updated_at = now()
            if topic.pull:
                pull = self.world.shapes.pull(topic, topic.pull)
                payload = {"action": action, "number": topic.number, "pull_request": pull, **more}
                self.emit(topic.repo, "pull_request", payload)

    def close(self, topic: Topic) -> None:
        with self.world.changing():
            topic.closed_at = now()
            self.pull_event("closed", topic)

    def suite_for(self, repo: Repo, app: App, sha: str) -> CheckSuite:
        with self.world.lock:
            if (app.id, sha) not in repo.suites:
                tips = (ref for ref, tip in repo.refs.items() if tip == sha)
                branch = next((ref[11:] for ref in tips if ref.startswith("refs/heads/")), None)
                repo.suites[app.id, sha] = CheckSuite(self.world.next_id("suite"), app, sha, branch)
            return repo.suites[app.id, sha]

    def suite_event(self, action: str, repo: Repo, suite: CheckSuite) -> None:
        commit = check_shapes.head_commit(repo, suite.head_sha)
        with self.world.changing():
            shape = check_shapes.check_suite(self.world.shapes, repo, suite)
            payload = {"action": action, "check_suite": shape | {"head_commit": commit}}
            self.emit(repo, "check_suite", payload, None if action == "completed" else suite.app)

    def run_event(self, action: str, repo: Repo, run: CheckRun) -> None:
        with self.world.changing():
            shape = check_shapes.check_run(self.world.shapes, repo, run)
            suite = check_shapes.check_suite(self.world.shapes, repo, run.suite)
            del suite["latest_check_runs_count"], suite["check_runs_url"]
            payload = {"action": action, "check_run": shape | {"check_suite": suite}}
            self.emit(
                repo, "check_run", payload, run.suite.app if action == "rerequested" else None
            )

    def install(self, app: App, account: Account, repos: list[Repo]) -> Installation:
        """Installs the App on the account, or adds repositories to its installation there."""
        world = self.world
        with world.changing():
            named = [world.shapes.repository_name(repo) for repo in repos]
            found = (each for each in world.installations.values() if each.account is account)
            installation = next((each for each in found if each.app is app), None)
            if installation is None:
                installation = Installation(world.next_id("installation"), app, account)
                world.installations[installation.id] = installation
                event, payload = "installation", {"action": "created", "repositories": named}
            else:
                event, payload = "installation_repositories", _selection("added", named, [])
            installation.repository_ids |= {repo.id for repo in repos}
            self._installation_event(installation, event, payload)
        return installation

    def uninstall(self, installation: Installation, repo: Repo) -> None:
        """Takes a repository from an installation, which ends with its last one."""
        with self.world.changing():
            named = [self.world.shapes.repository_name(repo)]
            installation.repository_ids.discard(repo.id)
            if installation.repository_ids:
                event, payload = "installation_repositories", _selection("removed", [], named)
            else:
                del self.world.installations[installation.id]
                event, payload = "installation", {"action": "deleted", "repositories": named}
            self._installation_event(installation, event, payload)

    def ping(self, app: App) -> None:
        hook = self.world.shapes.hook(app)
        payload = {"zen": "Keep it logically awesome.", "hook_id": hook["id"], "hook": hook}
        self.world.webhooks.emit(app, "ping", payload, deliver=self.deliver)

    def _installation_event(self, installation: Installation, event: str, payload: Json) -> None:
        shapes = self.world.shapes
        envelope = {
            "installation": shapes.installation(installation),
            "sender": shapes.user(self.account),
        }
        self.world.webhooks.emit(installation.app, event, payload | envelope, deliver=self.deliver)

    def _comment_event(self, action: str, comment: Comment, **more: object) -> None:
        shapes, topic = self.world.shapes, comment.topic
        topic.updated_at = now()
        about = {"issue": shapes.issue(topic), "comment": shapes.comment(comment)}
        self.emit(topic.repo, "issue_comment", {"action": action, **about, **more})


def _selection(action: str, added: list[Json], removed: list[Json]) -> Json:
    return {
        "action": action,
        "repository_selection": "selected",
        "repositories_added": added,
        "repositories_removed": removed,
        "requester": None,
    }


def _check_body(body: str) -> None:
    if not body.strip():
        raise validation_failed("IssueComment", "body", "Body cannot be blank", "unprocessable")
    if len(body) > MAX_BODY_CHARACTERS:
        problem = f"Body is too long (maximum is {MAX_BODY_CHARACTERS} characters)"
        raise validation_failed("IssueComment", "body", problem, "unprocessable")
