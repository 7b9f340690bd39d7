"""Keeps pull requests, refs/pull/* and check suites in step with the branches."""

from collections.abc import Mapping

from demo.github import workflows
from demo.github.events import Actor
from demo.github.git import git, list_refs
from demo.github.records import NO_COMMIT, Pull, Push, RefUpdate, Repo, Topic, now
from demo.github.wire import validation_failed


def record_push(
    actor: Actor, repo: Repo, refused: Mapping[str, str] | None = None, *, atomic: bool = False
) -> None:
    """Notices what a push changed. The caller has held `repo.git_lock` since before it."""
    before, after = repo.refs, list_refs(repo.git_dir)
    updates = tuple(
        RefUpdate(before.get(ref, NO_COMMIT), after.get(ref, NO_COMMIT), ref)
        for ref in sorted(before.keys() | after.keys())
        if before.get(ref) != after.get(ref)
    )
    repo.refs = after
    for update in updates:
        if update.ref.startswith("refs/heads/"):  # other refs cause no webhook
            repo.pushed_at = now()
            _branch_moved(actor, repo, update)
    if updates or refused:
        with actor.world.changing():
            push = Push(repo.full_name, actor.account.login, updates, dict(refused or {}), atomic)
            actor.world.pushes.append(push)


def open_pull(actor: Actor, repo: Repo, pull: Pull, title: str, body: str | None) -> Topic:
    with pull.head_repo.git_lock, repo.git_lock:
        tip = pull.head_repo.tip(pull.head_ref)
        if repo.tip(pull.base_ref) is None:
            raise validation_failed("PullRequest", "base", "No such branch", "invalid")
        if tip is None:
            raise validation_failed("PullRequest", "head", "No such branch", "invalid")
        rivals = _pulls_from(actor, pull.head_repo, pull.head_ref)
        if any(topic.repo is repo and rival.base_ref == pull.base_ref for topic, rival in rivals):
            label = f"{pull.head_repo.owner.login}:{pull.head_ref}"
            problem = f"A pull request already exists for {label}."
            raise validation_failed("PullRequest", "head", problem)
        _measure(repo, pull, tip)
        if not pull.commits:
            problem = f"No commits between {pull.base_ref} and {pull.head_ref}"
            raise validation_failed("PullRequest", "head", problem)
        git(repo.git_dir, "update-ref", f"refs/pull/{len(repo.topics) + 1}/head", tip)
        with actor.world.changing():
            topic = actor.open_topic(repo, title, body, pull)
            actor.pull_event("opened", topic)
        workflows.trigger(actor.world, repo, tip, pull.head_ref, repo.tip(pull.base_ref))
    return topic


def catch_up(topic: Topic, pull: Pull) -> None:
    """Makes head.sha and refs/pull/N/head show the branch's real head."""
    with pull.head_repo.git_lock, topic.repo.git_lock:
        if tip := pull.head_repo.tip(pull.head_ref):
            _measure(topic.repo, pull, tip)
            git(topic.repo.git_dir, "update-ref", f"refs/pull/{topic.number}/head", tip)


def _branch_moved(actor: Actor, repo: Repo, update: RefUpdate) -> None:
    deleted, branch = update.new == NO_COMMIT, update.ref.removeprefix("refs/heads/")
    for topic, pull in _pulls_from(actor, repo, branch):
        if not deleted and not pull.lagging:
            catch_up(topic, pull)
        if deleted or not pull.commits:
            actor.close(topic)
        else:
            actor.pull_event("synchronize", topic, before=update.old, after=update.new)
            base = topic.repo.tip(pull.base_ref)
            workflows.trigger(actor.world, topic.repo, update.new, branch, base)
    if deleted:
        _base_deleted(actor, repo, branch)
    else:
        workflows.trigger(actor.world, repo, update.new, branch)
    for installation in actor.world.installations_on(repo):
        app = installation.app
        if not deleted and (app.id, update.new) not in repo.suites:
            actor.suite_event("requested", repo, actor.suite_for(repo, app, update.new))


def retarget(actor: Actor, topic: Topic, pull: Pull, base: str) -> None:
    changes = {"base": {"ref": {"from": pull.base_ref}, "sha": {"from": pull.base_sha}}}
    pull.base_ref = base
    catch_up(topic, pull)
    actor.pull_event("edited", topic, changes=changes)


def _base_deleted(actor: Actor, repo: Repo, branch: str) -> None:
    """Pull requests into a merged branch go on to its base. Those into any other are closed."""
    with actor.world.lock:
        pulls = [(topic, topic.pull) for topic in repo.topics.values() if topic.pull]
    bases = [pull.base_ref for _, pull in pulls if pull.head_ref == branch and pull.merged_by]
    for topic, pull in pulls:
        if topic.closed_at is None and pull.base_ref == branch:
            if bases:
                retarget(actor, topic, pull, bases[-1])
            else:
                actor.close(topic)


def _pulls_from(actor: Actor, repo: Repo, branch: str) -> list[tuple[Topic, Pull]]:
    with actor.world.lock:
        return [
            (topic, pull)
            for base in filter(None, (repo, repo.parent))
            for topic in base.topics.values()
            if (pull := topic.pull) and topic.closed_at is None
            if pull.head_repo is repo and pull.head_ref == branch
        ]


def _measure(repo: Repo, pull: Pull, tip: str) -> None:
    if pull.head_repo is not repo:
        git(repo.git_dir, "fetch", "--no-tags", str(pull.head_repo.git_dir), tip)
    base = repo.tip(pull.base_ref) or pull.base_sha
    commits = git(repo.git_dir, "rev-list", "--boundary", f"{base}..{tip}").split()
    forks = [commit[1:] for commit in commits if commit.startswith("-")]
    changes = git(repo.git_dir, "diff", "--numstat", f"{base}...{tip}") if forks else ""
    counts = [line.split("\t")[:2] for line in changes.split("\n") if line]
    pull.commits, pull.changed_files = len(commits) - len(forks), len(counts)
    pull.additions = sum(int(added) for added, _ in counts if added != "-")
    pull.deletions = sum(int(deleted) for _, deleted in counts if deleted != "-")
    pull.head_sha, pull.base_sha = tip, base
