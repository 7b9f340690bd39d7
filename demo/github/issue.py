"""What people do on an issue or a pull request. `deliver=False` loses the action's webhooks."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from demo.github import merges
from demo.github.branches import catch_up, retarget
from demo.github.check_shapes import head_commit
from demo.github.clone import Clone
from demo.github.events import Actor
from demo.github.git import GitFailed, git
from demo.github.records import MAINTAINER, CheckRun, Comment, Pull, Review, Topic, now
from demo.github.world import World


class Issue:
    def __init__(self, world: World, topic: Topic) -> None:
        self._world, self._topic = world, topic
        self.number = topic.number

    @property
    def title(self) -> str:
        return self._topic.title

    @property
    def body(self) -> str | None:
        return self._topic.body

    @property
    def state(self) -> str:
        return self._topic.state

    @property
    def comments(self) -> list[Comment]:
        return list(self._topic.comments)

    @property
    def labels(self) -> list[str]:
        return list(self._topic.labels)

    @property
    def assignees(self) -> list[str]:
        return [account.login for account in self._topic.assignees]

    def retitle(self, title: str, *, by: str = MAINTAINER, deliver: bool = True) -> None:
        changes, self._topic.title = {"title": {"from": self.title}}, title
        self._actor(by, deliver).pull_event("edited", self._topic, changes=changes)

    def comment(self, body: str, *, by: str = MAINTAINER, deliver: bool = True) -> Comment:
        return self._actor(by, deliver).comment(self._topic, body)

    def edit_comment(
        self, comment: Comment, body: str, *, by: str = MAINTAINER, deliver: bool = True
    ) -> None:
        self._actor(by, deliver).edit_comment(comment, body)

    def delete_comment(
        self, comment: Comment, *, by: str = MAINTAINER, deliver: bool = True
    ) -> None:
        self._actor(by, deliver).delete_comment(comment)

    def close(self, *, by: str = MAINTAINER, deliver: bool = True) -> None:
        self._actor(by, deliver).close(self._topic)

    def reopen(self, *, by: str = MAINTAINER, deliver: bool = True) -> None:
        if self._topic.pull:
            catch_up(self._topic, self._topic.pull)
        self._topic.closed_at = None
        self._actor(by, deliver).pull_event("reopened", self._topic)

    def lock(self, locked: bool = True, *, by: str = MAINTAINER, deliver: bool = True) -> None:
        """People can still comment here. An App cannot."""
        self._topic.locked = locked
        self._actor(by, deliver).pull_event("locked" if locked else "unlocked", self._topic)

    def _actor(self, by: str, deliver: bool) -> Actor:
        return Actor(self._world, self._world.account(by), deliver)


class PullRequest(Issue):
    def __init__(self, world: World, topic: Topic, pull: Pull) -> None:
        super().__init__(world, topic)
        self._pull = pull
        self.branch = pull.head_ref

    @property
    def head(self) -> str:
        """The branch's real head, or its last one if the branch is gone."""
        return self._pull.head_repo.tip(self.branch) or self._pull.head_sha

    @property
    def draft(self) -> bool:
        return self._pull.draft

    @property
    def base(self) -> str:
        return self._pull.base_ref

    @property
    def merged(self) -> bool:
        return self._pull.merged_by is not None

    @property
    def mergeable(self) -> bool:
        """Whether it is free of conflicts with its base."""
        base = f"refs/heads/{self.base}"
        try:
            git(self._topic.repo.git_dir, "merge-tree", "--write-tree", base, self.head)
        except GitFailed:
            return False
        return True

    def checks(self, name: str | None = None, sha: str | None = None) -> list[CheckRun]:
        """The check runs on the head, or on another commit, oldest first."""
        with self._world.lock:
            runs = [run for run in self._topic.repo.runs.values() if name in (None, run.name)]
        return [run for run in runs if run.head_sha == (sha or self.head)]

    def clone(self, *, by: str = MAINTAINER) -> Clone:
        """A new working copy, on this pull request's branch."""
        return Clone(self._actor(by, True), self._pull.head_repo, self.branch)

    def review(
        self,
        body: str = "",
        *,
        state: Literal["COMMENTED", "APPROVED", "CHANGES_REQUESTED"] = "COMMENTED",
        by: str = MAINTAINER,
        deliver: bool = True,
    ) -> Review:
        actor = self._actor(by, deliver)
        with self._world.changing():
            review = Review(self._world.next_id("review"), actor.account, body, state, self.head)
            self._pull.reviews.append(review)
            self._review_event(actor, "submitted", review)
        return review

    def edit_review(
        self, review: Review, body: str, *, by: str = MAINTAINER, deliver: bool = True
    ) -> None:
        """Nothing in the REST API shows that a review was edited."""
        with self._world.changing():
            changes, review.body = {"body": {"from": review.body}}, body
            review.edited_at = now()
            self._review_event(self._actor(by, deliver), "edited", review, changes=changes)

    def set_draft(self, draft: bool, *, by: str = MAINTAINER, deliver: bool = True) -> None:
        self._pull.draft = draft
        action = "converted_to_draft" if draft else "ready_for_review"
        self._actor(by, deliver).pull_event(action, self._topic)

    def change_base(self, base: str, *, by: str = MAINTAINER, deliver: bool = True) -> None:
        retarget(self._actor(by, deliver), self._topic, self._pull, base)

    def merge(
        self,
        *,
        squash: bool = False,
        rebase: bool = False,
        delete_branch: bool = False,
        by: str = MAINTAINER,
        deliver: bool = True,
    ) -> str:
        """With a merge commit, unless told otherwise. Raises `GitFailed` at a conflict."""
        actor, topic, pull = self._actor(by, deliver), self._topic, self._pull
        method: merges.Method = "squash" if squash else "rebase" if rebase else "merge"
        with topic.repo.git_lock:
            clone = merges.merged(actor, topic, pull, self.head, method)
            clone.push(deliver=deliver)
            pull.merge_commit, pull.merged_by = clone.head, actor.account
            actor.close(topic)
            merges.close_linked_issues(actor, topic, pull)
            if delete_branch:
                clone.push_refs(f":refs/heads/{self.branch}", deliver=deliver)
        return pull.merge_commit

    def enqueue(self, *, by: str = MAINTAINER, deliver: bool = True) -> str:
        """Puts the pull request in the merge queue, and returns the head of its merge group."""
        actor, repo, base = self._actor(by, deliver), self._topic.repo, self._pull.base_ref
        clone = merges.merged(actor, self._topic, self._pull, self.head, "merge")
        sha, base_sha = clone.git("rev-parse", "HEAD", "HEAD^").split()
        ref = f"refs/heads/gh-readonly-queue/{base}/pr-{self.number}-{base_sha}"
        clone.push_refs(f"+HEAD:{ref}", deliver=deliver)
        self._pull.queued = True
        group = {
            "head_sha": sha,
            "head_ref": ref,
            "base_sha": base_sha,
            "base_ref": f"refs/heads/{base}",
            "head_commit": head_commit(repo, sha),
        }
        actor.emit(repo, "merge_group", {"action": "checks_requested", "merge_group": group})
        return sha

    def dequeue(self, *, by: str = MAINTAINER, deliver: bool = True) -> None:
        self._pull.queued = False
        self._actor(by, deliver).pull_event("dequeued", self._topic, reason="MANUAL")

    @contextmanager
    def lagging(self) -> Iterator[None]:
        """Meanwhile head.sha and refs/pull/N/head stay where they are, whatever is pushed."""
        self._pull.lagging = True
        try:
            yield
        finally:
            self._pull.lagging = False
            catch_up(self._topic, self._pull)
            self._world.announce()

    def _review_event(self, actor: Actor, action: str, review: Review, **more: object) -> None:
        shapes, topic = self._world.shapes, self._topic
        topic.updated_at = now()
        # Unlike the API, webhooks spell the state in lower case and an empty body as null.
        differences = {"state": review.state.lower(), "body": review.body or None}
        payload = {
            "action": action,
            "review": shapes.review(topic, review) | differences,
            "pull_request": shapes.listed_pull(topic, self._pull),
            **more,
        }
        actor.emit(topic.repo, "pull_request_review", payload)
