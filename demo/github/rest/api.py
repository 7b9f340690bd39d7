"""Routes an API request, with what every endpoint shares: quota, ETags and the record."""

import hashlib
import json
import re
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

from demo.github.faults import EffectKind
from demo.github.records import now
from demo.github.rest import actions, apps, checks, graphql, issues, pulls, repositories, tracking
from demo.github.rest.call import Call
from demo.github.shapes import Shapes
from demo.github.wire import Answer, Exchange, Refusal, Request, error
from demo.github.world import Quota, World

_API_VERSION = "2022-11-28"
_REPO = "/repos/{owner}/{repo}"
_COMMENT = _REPO + "/issues/comments/{comment_id}"


class Route(NamedTuple):
    method: str
    path: str  # as GitHub's OpenAPI description spells it
    endpoint: Callable[[Call], Answer]
    effect: EffectKind | None = None


ROUTES = (
    Route("GET", _REPO, repositories.get_repository),
    Route("GET", _REPO + "/installation", apps.get_repository_installation),
    Route("GET", _REPO + "/collaborators", repositories.list_collaborators),
    Route("GET", _REPO + "/collaborators/{username}/permission", repositories.get_permission),
    Route("GET", _REPO + "/git/matching-refs/{ref}", repositories.list_matching_refs),
    Route("GET", _REPO + "/pulls", pulls.list_pulls),
    Route("POST", _REPO + "/pulls", pulls.create_pull, "pull"),
    Route("GET", _REPO + "/pulls/{pull_number}", pulls.get_pull),
    Route("PATCH", _REPO + "/pulls/{pull_number}", pulls.close_pull, "pull"),
    Route("GET", _REPO + "/pulls/{pull_number}/reviews", pulls.list_reviews),
    Route("GET", _REPO + "/issues", tracking.list_issues),
    Route("POST", _REPO + "/issues", tracking.create_issue, "issue"),
    Route("GET", _REPO + "/issues/{issue_number}", issues.get_issue),
    Route("PATCH", _REPO + "/issues/{issue_number}", tracking.edit_issue, "issue"),
    Route("POST", _REPO + "/issues/{issue_number}/labels", tracking.add_labels, "issue"),
    Route("POST", _REPO + "/issues/{issue_number}/assignees", tracking.add_assignees, "issue"),
    Route("GET", _REPO + "/issues/{issue_number}/comments", issues.list_comments),
    Route("POST", _REPO + "/issues/{issue_number}/comments", issues.create_comment, "comment"),
    Route("GET", _REPO + "/issues/comments", issues.list_repository_comments),
    Route("GET", _COMMENT, issues.get_comment),
    Route("PATCH", _COMMENT, issues.edit_comment, "comment"),
    Route("DELETE", _COMMENT, issues.delete_comment, "comment"),
    Route("POST", _COMMENT + "/reactions", issues.create_reaction, "reaction"),
    Route("POST", _REPO + "/check-runs", checks.create_run, "check"),
    Route("GET", _REPO + "/commits/{ref}/check-runs", checks.list_runs),
    Route("GET", _REPO + "/check-runs/{check_run_id}/annotations", actions.list_annotations),
    Route("GET", _REPO + "/commits/{ref}/status", actions.get_status),
    Route("GET", _REPO + "/actions/runs", actions.list_runs),
    Route("GET", _REPO + "/actions/jobs/{job_id}", actions.get_job),
    Route("GET", _REPO + "/actions/jobs/{job_id}/logs", actions.get_log),
    Route("GET", _REPO + "/rules/branches/{branch}", actions.list_rules),
    Route("GET", _REPO + "/branches/{branch}", actions.get_branch),
    Route("GET", _REPO + "/commits/{ref}", repositories.get_commit),
    Route("GET", "/users/{username}", repositories.get_user),
    Route("GET", "/app", apps.get_app),
    Route("GET", "/app/installations", apps.list_installations),
    Route("POST", "/app/installations/{installation_id}/access_tokens", apps.create_token),
    Route("GET", "/app/hook/config", apps.get_hook_config),
    Route("PATCH", "/app/hook/config", apps.set_hook_config),
    Route("GET", "/app/hook/deliveries", apps.list_deliveries),
    Route("POST", "/app-manifests/{code}/conversions", apps.convert_manifest),
    Route("GET", "/installation/repositories", apps.list_repositories),
    Route("POST", "/graphql", graphql.serve, "pull"),
)


def _pattern(path: str) -> re.Pattern[str]:
    by_name_or_id = (
        r"(?:/repos/(?P<owner>[^/]+)/(?P<name>[^/]+)|/repositories/(?P<repository_id>\d+))"
    )
    path = path.replace(_REPO, by_name_or_id).replace("{ref}", "(?P<ref>.*)")
    path = path.replace("{branch}", "(?P<branch>.+)")
    path = re.sub(r"\{\w+_(id|number)\}", r"(?P<\1>\\d+)", path)
    return re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", path))


_PATTERNS = [(route, _pattern(route.path)) for route in ROUTES]


def serve(world: World, request: Request, injected: Answer | None) -> Answer:
    prefix = "/api/v3" if request.path.startswith("/api/v3/") else ""
    path = "/graphql" if request.path == "/api/graphql" else request.path.removeprefix(prefix)
    route, arguments = (None, {}) if request.path == "/api/v3/graphql" else _match(request, path)
    call = Call(world, request, Shapes(world.url, world.url + prefix), path, arguments)
    if injected:
        answer, chosen = injected, True
    elif route and route.effect and not _is_query(route, request):
        answer, chosen = world.faults.around(route.effect, request, lambda: _answer(call, route))
    else:
        answer, chosen = _answer(call, route), False
    template = route.path if route else None
    body = _parsed(request.body)
    world.requests.append(
        Exchange(request.method, path, request.query, body, template, answer, chosen)
    )
    return answer


def _is_query(route: Route, request: Request) -> bool:
    return route.endpoint is graphql.serve and b"mutation" not in request.body


def _match(request: Request, path: str) -> tuple[Route | None, dict[str, Any]]:
    for route, pattern in _PATTERNS:
        if route.method == request.method and (match := pattern.fullmatch(path)):
            return route, {
                name: int(value) if name.endswith(("id", "number")) else value
                for name, value in match.groupdict().items()
                if value is not None
            }
    return None, {}


def _answer(call: Call, route: Route | None) -> Answer:
    world, headers = call.world, call.request.headers
    if not headers.get("User-Agent"):
        return error(403, "Please make sure your request has a User-Agent header")
    if (version := headers.get("X-GitHub-Api-Version", _API_VERSION)) != _API_VERSION:
        return error(400, f"The version you specified, {version}, is not a supported version.")
    token = world.live_token(call.credential or "")
    if token is None:
        return _run(call, route)
    with world.lock:
        quota = world.quotas.get(token.installation.id)
        if quota is None or quota.reset <= now():
            quota = world.quotas[token.installation.id] = Quota()
    limit = world.faults.requests_per_hour
    if quota.used >= limit:
        answer = error(403, f"API rate limit exceeded for installation ID {token.installation.id}.")
    else:
        answer = _run(call, route)
        with world.lock:
            quota.used += answer.status != 304
    usage = {
        "X-RateLimit-Limit": str(limit),
        "X-RateLimit-Remaining": str(max(0, limit - quota.used)),
        "X-RateLimit-Used": str(quota.used),
        "X-RateLimit-Reset": str(quota.reset),
        "X-RateLimit-Resource": "core",
    }
    return replace(answer, headers={**answer.headers, **usage})


def _run(call: Call, route: Route | None) -> Answer:
    if route is None:
        return error(404, "Not Found")
    try:
        # A new number is taken under the repository's lock, which must come first.
        opens = route.endpoint in (pulls.create_pull, tracking.create_issue)
        with nullcontext() if opens else call.world.changing():
            answer = route.endpoint(call)
    except Refusal as refusal:
        return refusal.answer
    if route.method != "GET" or answer.status == 302:
        return answer
    # GitHub's tags vary with the token, so a new token starts with full answers again.
    digest = hashlib.sha256(answer.encoded() + (call.credential or "").encode()).hexdigest()
    tagged = {**answer.headers, "ETag": f'W/"{digest}"'}
    if digest in call.request.headers.get("If-None-Match", ""):
        return Answer(304, None, {"ETag": tagged["ETag"]})
    return replace(answer, headers=tagged)


def _parsed(body: bytes) -> Any:
    try:
        return json.loads(body) if body else None
    except ValueError:
        return body
