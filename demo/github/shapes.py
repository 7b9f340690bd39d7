"""Records as the JSON that GitHub gives for them."""

import time
import zlib
from collections import Counter
from dataclasses import dataclass
from urllib.parse import quote

from demo.github.records import Account, App, Comment, Installation, Json, Pull, Repo, Review, Topic

REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")

_USER_LINKS = {
    "followers_url": "followers",
    "following_url": "following{/other_user}",
    "gists_url": "gists{/gist_id}",
    "starred_url": "starred{/owner}{/repo}",
    "subscriptions_url": "subscriptions",
    "organizations_url": "orgs",
    "repos_url": "repos",
    "events_url": "events{/privacy}",
    "received_events_url": "received_events",
}
_PLAIN_LINKS = """assignees branches collaborators comments commits contributors deployments
downloads events forks hooks issues keys labels languages merges milestones notifications pulls
releases stargazers subscribers subscription tags teams"""
_REPOSITORY_LINKS = {f"{name}_url": name for name in _PLAIN_LINKS.split()} | {
    "archive_url": "{archive_format}{/ref}",
    "blobs_url": "git/blobs{/sha}",
    "compare_url": "compare/{base}...{head}",
    "contents_url": "contents/{+path}",
    "git_commits_url": "git/commits{/sha}",
    "git_refs_url": "git/refs{/sha}",
    "git_tags_url": "git/tags{/sha}",
    "issue_comment_url": "issues/comments{/number}",
    "issue_events_url": "issues/events{/number}",
    "statuses_url": "statuses/{sha}",
    "trees_url": "git/trees{/sha}",
}
_UNUSED_FEATURES = {
    **dict.fromkeys(["description", "homepage", "language", "license", "mirror_url"]),
    **dict.fromkeys(["has_downloads", "has_projects", "has_wiki", "has_pages"], False),
    **dict.fromkeys(["has_discussions", "archived", "disabled"], False),
    **dict.fromkeys(["forks", "forks_count", "size", "stargazers_count"], 0),
    **dict.fromkeys(["watchers", "watchers_count"], 0),
}


def stamp(seconds: int | None) -> str | None:
    return None if seconds is None else time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def association(repo: Repo, user: Account) -> str:
    if user in repo.associations:
        return repo.associations[user]
    if user is repo.owner:
        return "OWNER"
    return "COLLABORATOR" if user in repo.roles else "NONE"


@dataclass(frozen=True)
class Shapes:
    web: str
    api: str  # the base that the client used: PyGithub refuses links to any other

    def repository_url(self, repo: Repo) -> str:
        return f"{self.api}/repos/{repo.full_name}"

    def page_url(self, topic: Topic) -> str:
        kind = "pull" if topic.pull else "issues"
        return f"{self.web}/{topic.repo.full_name}/{kind}/{topic.number}"

    def user(self, account: Account) -> Json:
        url = f"{self.api}/users/{quote(account.login)}"
        return {
            "login": account.login,
            "id": account.id,
            "node_id": f"U_{account.id}",
            "avatar_url": f"{self.web}/avatars/{account.id}",
            "gravatar_id": "",
            "url": url,
            "html_url": f"{self.web}/{quote(account.login)}",
            **{key: f"{url}/{tail}" for key, tail in _USER_LINKS.items()},
            "type": account.type,
            "site_admin": False,
        }

    def app(self, app: App) -> Json:
        return {
            "id": app.id,
            "client_id": app.client_id,
            "slug": app.slug,
            "node_id": f"A_{app.id}",
            "owner": self.user(app.owner),
            "name": app.name,
            "description": "",
            "external_url": f"{self.web}/apps/{app.slug}",
            "html_url": f"{self.web}/apps/{app.slug}",
            "created_at": stamp(app.created_at),
            "updated_at": stamp(app.created_at),
            "permissions": dict(app.permissions),
            "events": list(app.events),
        }

    def hook(self, app: App) -> Json:
        config = {"content_type": "json", "insecure_ssl": "0", "secret": "********"}
        return {
            "type": "App",
            "id": app.id,
            "app_id": app.id,
            "name": "web",
            "active": app.webhook_url is not None,
            "events": list(app.events),
            "config": config | ({"url": app.webhook_url} if app.webhook_url else {}),
            "created_at": stamp(app.created_at),
            "updated_at": stamp(app.created_at),
        }

    def installation(self, installation: Installation) -> Json:
        app, account = installation.app, installation.account
        return {
            "id": installation.id,
            "account": self.user(account),
            "repository_selection": "selected",
            "access_tokens_url": f"{self.api}/app/installations/{installation.id}/access_tokens",
            "repositories_url": f"{self.api}/installation/repositories",
            "html_url": f"{self.web}/settings/installations/{installation.id}",
            "app_id": app.id,
            "app_slug": app.slug,
            "target_id": account.id,
            "target_type": account.type,
            "permissions": dict(app.permissions),
            "events": list(app.events),
            "created_at": stamp(installation.created_at),
            "updated_at": stamp(installation.created_at),
            **dict.fromkeys(["single_file_name", "suspended_by", "suspended_at"]),
        }

    def repository_name(self, repo: Repo) -> Json:
        return {
            "id": repo.id,
            "node_id": f"R_{repo.id}",
            "name": repo.name,
            "full_name": repo.full_name,
            "private": repo.private,
        }

    def repository(self, repo: Repo) -> Json:
        url, page = self.repository_url(repo), f"{self.web}/{repo.full_name}"
        host = self.web.removeprefix("http://")
        still_open = sum(topic.closed_at is None for topic in repo.topics.values())
        return {
            **self.repository_name(repo),
            "owner": self.user(repo.owner),
            "visibility": "private" if repo.private else "public",
            "fork": repo.parent is not None,
            "default_branch": repo.default_branch,
            "url": url,
            "html_url": page,
            "svn_url": page,
            "clone_url": f"{page}.git",
            "git_url": f"git://{host}/{repo.full_name}.git",
            "ssh_url": f"ssh://git@{host}/{repo.full_name}.git",
            **{key: f"{url}/{tail}" for key, tail in _REPOSITORY_LINKS.items()},
            **_UNUSED_FEATURES,
            "topics": [],
            "has_issues": repo.has_issues,
            "open_issues": still_open,
            "open_issues_count": still_open,
            "created_at": stamp(repo.created_at),
            "updated_at": stamp(repo.created_at),
            "pushed_at": stamp(repo.pushed_at),
        }

    def issue(self, topic: Topic) -> Json:
        repository = self.repository_url(topic.repo)
        url = f"{repository}/issues/{topic.number}"
        shape = {
            **self._topic(topic),
            "id": topic.id,
            "node_id": f"PR_{topic.pull.id}" if topic.pull else f"I_{topic.id}",
            "url": url,
            "repository_url": repository,
            "labels_url": f"{url}/labels{{/name}}",
            "events_url": f"{url}/events",
            "comments": len(topic.comments),
            "reactions": _reactions(url, []),
        }
        if topic.pull:
            shape["draft"] = topic.pull.draft
            shape["pull_request"] = self._pull_links(topic, topic.pull)
        return shape

    def listed_pull(self, topic: Topic, pull: Pull) -> Json:
        repository = self.repository_url(topic.repo)
        url, issue = f"{repository}/pulls/{topic.number}", f"{repository}/issues/{topic.number}"
        links = {
            "issue": issue,
            "comments": f"{issue}/comments",
            "commits": f"{url}/commits",
            "review_comments": f"{url}/comments",
            "review_comment": f"{repository}/pulls/comments{{/number}}",
            "statuses": f"{repository}/statuses/{pull.head_sha}",
        }
        every_link = {**links, "self": url, "html": self.page_url(topic)}
        return {
            **self._topic(topic),
            **self._pull_links(topic, pull),
            **{f"{name}_url": link for name, link in links.items()},
            "_links": {name: {"href": link} for name, link in every_link.items()},
            "id": pull.id,
            "node_id": f"PR_{pull.id}",
            "draft": pull.draft,
            "head": self._branch(pull.head_repo, pull.head_ref, pull.head_sha),
            "base": self._branch(topic.repo, pull.base_ref, pull.base_sha),
            "merge_commit_sha": pull.merge_commit,
            "requested_reviewers": [],
            "requested_teams": [],
            "auto_merge": None,
        }

    def pull(self, topic: Topic, pull: Pull) -> Json:
        return {
            **self.listed_pull(topic, pull),
            "merged": pull.merged_by is not None,
            "merged_by": self.user(pull.merged_by) if pull.merged_by else None,
            "mergeable": None,  # GitHub's answer until a background job has run
            "mergeable_state": "unknown",
            "maintainer_can_modify": False,
            "comments": len(topic.comments),
            "review_comments": 0,
            "commits": pull.commits,
            "additions": pull.additions,
            "deletions": pull.deletions,
            "changed_files": pull.changed_files,
        }

    def comment(self, comment: Comment) -> Json:
        topic = comment.topic
        issues = f"{self.repository_url(topic.repo)}/issues"
        url = f"{issues}/comments/{comment.id}"
        return {
            "id": comment.id,
            "node_id": f"IC_{comment.id}",
            "url": url,
            "html_url": f"{self.page_url(topic)}#issuecomment-{comment.id}",
            "issue_url": f"{issues}/{topic.number}",
            "user": self.user(comment.user),
            "author_association": association(topic.repo, comment.user),
            "body": comment.body,
            "created_at": stamp(comment.created_at),
            "updated_at": stamp(comment.updated_at),
            "reactions": _reactions(url, [reaction.content for reaction in comment.reactions]),
            "performed_via_github_app": self.app(comment.app) if comment.app else None,
        }

    def review(self, topic: Topic, review: Review) -> Json:
        page = f"{self.page_url(topic)}#pullrequestreview-{review.id}"
        pull = f"{self.repository_url(topic.repo)}/pulls/{topic.number}"
        return {
            "id": review.id,
            "node_id": f"PRR_{review.id}",
            "user": self.user(review.user),
            "author_association": association(topic.repo, review.user),
            "body": review.body,
            "state": review.state,
            "commit_id": review.commit,
            "submitted_at": stamp(review.submitted_at),
            "html_url": page,
            "pull_request_url": pull,
            "_links": {"html": {"href": page}, "pull_request": {"href": pull}},
        }

    def _topic(self, topic: Topic) -> Json:
        return {
            "number": topic.number,
            "title": topic.title,
            "body": topic.body,
            "state": topic.state,
            "user": self.user(topic.user),
            "author_association": association(topic.repo, topic.user),
            "html_url": self.page_url(topic),
            "comments_url": f"{self.repository_url(topic.repo)}/issues/{topic.number}/comments",
            "created_at": stamp(topic.created_at),
            "updated_at": stamp(topic.updated_at),
            "closed_at": stamp(topic.closed_at),
            "locked": topic.locked,
            "labels": [self._label(topic.repo, name) for name in topic.labels],
            "assignees": [self.user(account) for account in topic.assignees],
            "assignee": self.user(topic.assignees[0]) if topic.assignees else None,
            **dict.fromkeys(["milestone", "active_lock_reason"]),
        }

    def _label(self, repo: Repo, name: str) -> Json:
        identity = zlib.crc32(name.lower().encode())
        return {
            "id": identity,
            "node_id": f"LA_{identity}",
            "url": f"{self.repository_url(repo)}/labels/{quote(name)}",
            "name": name,
            "color": "ededed",
            "default": False,
            "description": "",
            **dict.fromkeys(["archived_at", "archived_by"]),
        }

    def _pull_links(self, topic: Topic, pull: Pull) -> Json:
        page = self.page_url(topic)
        return {
            "url": f"{self.repository_url(topic.repo)}/pulls/{topic.number}",
            "html_url": page,
            "diff_url": f"{page}.diff",
            "patch_url": f"{page}.patch",
            "merged_at": stamp(topic.closed_at) if pull.merged_by else None,
        }

    def _branch(self, repo: Repo, ref: str, sha: str) -> Json:
        return {
            "label": f"{repo.owner.login}:{ref}",
            "ref": ref,
            "sha": sha,
            "user": self.user(repo.owner),
            "repo": None if repo.deleted else self.repository(repo),
        }


def _reactions(url: str, contents: list[str]) -> Json:
    counts = Counter(contents)
    return {
        "url": f"{url}/reactions",
        "total_count": len(contents),
        **{content: counts[content] for content in REACTIONS},
    }
