"""The pushes that GitHub refuses, in its own words."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from demo.github.git import git, run
from demo.github.records import NO_COMMIT, RefUpdate, Repo, Token

_WORKFLOWS = ".github/workflows/"


class Verdict(NamedTuple):
    reason: str  # shown in brackets after the ref
    remarks: str = ""  # shown after "remote:"


def judge(
    repo: Repo, token: Token | None, updates: Sequence[RefUpdate], pack: bytes
) -> dict[str, Verdict]:
    """The refs that may not move. `token` is None when a person pushes."""
    if (limit := repo.refs_per_push) and len(updates) > limit:
        remarks = f"error: GH013: Pushes can not update more than {limit} branches or tags.\n"
        refusal = Verdict("push declined due to repository rule violations", remarks)
        return {update.ref: refusal for update in updates}
    with _quarantine(repo, pack) as env:
        verdicts = {update.ref: _judge(repo, token, update, env) for update in updates}
    return {ref: verdict for ref, verdict in verdicts.items() if verdict}


@contextmanager
def _quarantine(repo: Repo, pack: bytes) -> Iterator[dict[str, str]]:
    """An environment in which git sees the pushed objects without the repository keeping them."""
    with tempfile.TemporaryDirectory(dir=repo.git_dir) as objects:
        env = {
            "GIT_OBJECT_DIRECTORY": objects,
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": "objects",
        }
        if pack:
            run(repo.git_dir, "unpack-objects", "-q", stdin=pack, env=env)
        yield env


def _judge(
    repo: Repo, token: Token | None, update: RefUpdate, env: dict[str, str]
) -> Verdict | None:
    if update.ref.startswith("refs/pull/"):
        return Verdict("deny updating a hidden ref")
    is_branch = update.ref.startswith("refs/heads/")
    if is_branch and update.ref.removeprefix("refs/heads/") in repo.protected_branches:
        return Verdict(
            "protected branch hook declined",
            f"error: GH006: Protected branch update failed for {update.ref}.\n\n"
            "- Changes must be made through a pull request.\n",
        )
    pulls = (topic.pull for topic in repo.topics.values() if topic.closed_at is None)
    if any(pull and pull.queued and update.ref == f"refs/heads/{pull.head_ref}" for pull in pulls):
        return Verdict(
            "protected branch hook declined",
            f"error: GH006: Protected branch update failed for {update.ref}.\n\n"
            "- A pull request for this branch has been added to a merge queue. Branches that\n"
            "  are queued for merging cannot be updated. To modify this branch, dequeue the\n"
            "  associated pull request.\n",
        )
    if update.new == NO_COMMIT:
        return None
    guarded = token and not token.may("workflows", "write")
    if guarded and repo.workflow_check_times_out and update.old == NO_COMMIT:
        return Verdict(
            "Unable to determine if workflow can be created or updated due to timeout; "
            "`workflows` scope may be required."
        )
    if guarded and (path := _new_workflow(repo, update.new, env)):
        return Verdict(
            "refusing to allow a GitHub App to create or update workflow "
            f"`{path}` without `workflows` permission"
        )
    if is_branch and repo.requires_signatures and (unsigned := _unsigned(repo, update, env)):
        return Verdict(
            "push declined due to repository rule violations",
            f"error: GH013: Repository rule violations found for {update.ref}.\n\n"
            "- Commits must have verified signatures.\n"
            f"  Found {len(unsigned)} violation{'s' * (len(unsigned) > 1)}:\n\n"
            + "".join(f"  {sha}\n" for sha in unsigned),
        )
    return None


def _new_workflow(repo: Repo, sha: str, env: dict[str, str]) -> str | None:
    """A workflow file that the new commits write, and that no branch has with that content."""
    options = ["--format=", "--raw", "--no-abbrev", "--no-renames", "--diff-filter=AM"]
    written = git(
        repo.git_dir, "log", *options, sha, "--not", "--branches", "--", _WORKFLOWS, env=env
    )
    if not written:
        return None
    known = {
        entry.split(" ", 2)[2]
        for ref, tip in repo.refs.items()
        if ref.startswith("refs/heads/")
        for entry in git(repo.git_dir, "ls-tree", "-r", tip, _WORKFLOWS).splitlines()
    }
    for line in filter(None, written.splitlines()):
        details, path = line.split("\t")
        if f"{details.split()[3]}\t{path}" not in known:
            return path
    return None


def _unsigned(repo: Repo, update: RefUpdate, env: dict[str, str]) -> list[str]:
    new = git(repo.git_dir, "rev-list", update.new, "--not", "--branches", env=env).split()
    return [
        sha
        for sha in new
        if "\ngpgsig " not in git(repo.git_dir, "cat-file", "commit", sha, env=env).split("\n\n")[0]
    ]
