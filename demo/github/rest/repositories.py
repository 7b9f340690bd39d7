"""Repositories, their refs, and the people who may work on them."""

from urllib.parse import quote

from demo.github import ci_shapes
from demo.github.git import GitFailed, read_commit
from demo.github.records import Json
from demo.github.rest.call import Call
from demo.github.shapes import stamp
from demo.github.wire import Answer, Refusal, not_accessible, not_found

# Each role can do what those before it can.
_ABILITIES = {
    "read": "pull",
    "triage": "triage",
    "write": "push",
    "maintain": "maintain",
    "admin": "admin",
}
_LEGACY_PERMISSION = {"": "none", "triage": "read", "maintain": "write"}


def get_repository(call: Call) -> Answer:
    repo = call.repo("metadata")
    forks = sum(other.parent is repo for other in call.world.repos.values())
    counts = {"network_count": forks, "subscribers_count": 0}
    return Answer(200, call.shapes.repository(repo) | counts)


def get_user(call: Call) -> Answer:
    if call.credential is not None:
        call.token()  # an App's JWT is refused here
    account = call.world.accounts.get(call.arguments["username"].lower())
    if account is None:
        raise not_found()
    profile = {
        **dict.fromkeys(["name", "company", "blog", "location", "email", "hireable", "bio"]),
        **dict.fromkeys(["public_repos", "public_gists", "followers", "following"], 0),
        **dict.fromkeys(["created_at", "updated_at"], stamp(account.created_at)),
    }
    return Answer(200, call.shapes.user(account) | profile)


def get_permission(call: Call) -> Answer:
    repo, login = call.repo("metadata"), call.arguments["username"]
    if not call.token().reaches(repo):
        raise not_accessible()
    account = call.world.accounts.get(login.lower())
    if account is None or account.type == "Organization":
        raise Refusal(404, f"{login} is not a user")
    role = repo.roles.get(account, "" if repo.private else "read")
    rank = list(_ABILITIES).index(role) if role else -1
    abilities = {name: index <= rank for index, name in enumerate(_ABILITIES.values())}
    role_name = repo.custom_roles.get(account, role)
    user = call.shapes.user(account) | {"role_name": role_name, "permissions": abilities}
    permission = _LEGACY_PERMISSION.get(role, role)
    return Answer(200, {"permission": permission, "role_name": role_name, "user": user})


def list_collaborators(call: Call) -> Answer:
    repo = call.repo("metadata")
    if not call.token().reaches(repo):
        raise not_accessible()
    return call.page(
        list(repo.roles), lambda one: call.shapes.user(one) | {"role_name": repo.roles[one]}
    )


def get_commit(call: Call) -> Answer:
    """Without its parents and files."""
    repo, ref = call.repo("contents"), call.arguments["ref"]
    try:
        commit = read_commit(repo.git_dir, repo.tip(ref) or ref.lstrip("-"))
    except GitFailed:
        raise Refusal(422, f"No commit found for SHA: {ref}") from None

    def account(email: str) -> Json | None:
        for one in call.world.accounts.values():
            if email.lower() in one.emails or email.startswith(f"{one.id}+"):
                return call.shapes.user(one)
        return None

    people = {"author": account(commit.author_email), "committer": account(commit.committer_email)}
    return Answer(200, ci_shapes.commit(call.shapes, repo, commit) | people)


def list_matching_refs(call: Call) -> Answer:
    repo = call.repo("contents")
    url = f"{call.shapes.repository_url(repo)}/git"
    refs = [
        {
            "ref": ref,
            "node_id": f"REF_{repo.id}_{ref}",
            "url": f"{url}/{quote(ref)}",
            "object": {"type": "commit", "sha": sha, "url": f"{url}/commits/{sha}"},
        }
        for ref, sha in repo.refs.items()
        if ref.startswith(f"refs/{call.arguments['ref']}")
    ]
    return Answer(200, refs)
