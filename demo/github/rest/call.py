"""One API request as an endpoint sees it: who asks, about what, and for which page."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

import jwt
from pydantic import BaseModel, ValidationError

from demo.github.events import Actor
from demo.github.records import App, Json, Repo, Token, Topic, now
from demo.github.shapes import Shapes
from demo.github.wire import (
    Answer,
    Refusal,
    Request,
    invalid_request,
    not_accessible,
    not_found,
    validation_failed,
)
from demo.github.world import World

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)


class Moved(Refusal):
    def __init__(self, status: int, location: str) -> None:
        super().__init__(status, "Moved Permanently", url=location)
        self.answer = Answer(status, self.answer.body, {"Location": location})


@dataclass(frozen=True)
class Call:
    world: World
    request: Request
    shapes: Shapes
    path: str  # without /api/v3
    arguments: dict[str, Any]

    @property
    def credential(self) -> str | None:
        scheme, _, value = self.request.headers.get("Authorization", "").partition(" ")
        return value if scheme.lower() in ("bearer", "token") else None

    def app(self) -> App:
        """The App that signed the request's JWT."""
        undecodable = Refusal(401, "A JSON web token could not be decoded")
        if not self.request.headers.get("Authorization", "").lower().startswith("bearer "):
            raise undecodable
        encoded = self.credential or ""
        try:
            claims = jwt.decode(encoded, options={"verify_signature": False})
            issuer = str(claims.get("iss"))
            apps = self.world.apps.values()
            app = next((each for each in apps if issuer in (str(each.id), each.client_id)), None)
            if app is None:
                raise Refusal(404, "Integration not found")
            jwt.PyJWS().decode(encoded, app.key.public_key(), algorithms=["RS256"])
        except jwt.PyJWTError:
            raise undecodable from None
        issued, expires = claims.get("iat"), claims.get("exp")
        if not isinstance(issued, int) or issued > now():
            problem = "must be an Integer representing the time that the assertion was issued"
            raise Refusal(401, f"'Issued at' claim ('iat') {problem}")
        if not isinstance(expires, int) or expires <= now():
            problem = "must be a numeric value representing the future time at which the assertion"
            raise Refusal(401, f"'Expiration time' claim ('exp') {problem} expires")
        if expires > now() + 600:
            raise Refusal(401, "'Expiration time' claim ('exp') is too far in the future")
        return app

    def token(self) -> Token:
        if self.credential is None:
            raise Refusal(401, "Requires authentication")
        token = self.world.live_token(self.credential)
        if token is None:
            raise Refusal(401, "Bad credentials")
        return token

    def actor(self) -> Actor:
        app = self.token().installation.app
        return Actor(self.world, app.bot, app=app)

    def named_repo(self) -> Repo:
        """The repository in the path, whoever asks. A former name redirects to its id."""
        name = self.arguments.get("name")
        if name is None:
            repo = self.world.repos.get(self.arguments["repository_id"])
        else:
            name = f"{self.arguments['owner']}/{name}"
            repo = self.world.names.get(name.lower())
        if repo is None or repo.deleted:
            raise not_found()
        if name and name.lower() != repo.full_name.lower():
            rest = quote(self.path.removeprefix(f"/repos/{name}"))
            query = f"?{urlencode(self.request.query)}" if self.request.query else ""
            status = 301 if self.request.method == "GET" else 307
            raise Moved(status, f"{self.shapes.api}/repositories/{repo.id}{rest}{query}")
        return repo

    def repo(self, *permissions: str) -> Repo:
        """The repository in the path, if the token has one of these permissions on it."""
        token, repo = self.token(), self.named_repo()
        reading = self.request.method == "GET"
        if reading and not repo.private:
            return repo
        if not token.reaches(repo):
            raise not_found() if repo.private else not_accessible()
        if not any(token.may(name, "read" if reading else "write") for name in permissions):
            raise not_accessible()
        return repo

    def topic(self) -> Topic:
        topic = self.repo("issues", "pull_requests").topics.get(self.arguments["number"])
        if topic is None:
            raise not_found()
        self.check_access(topic)
        return topic

    def check_access(self, topic: Topic) -> None:
        """Issues and pull requests share endpoints, but each needs its own permission."""
        self.repo("pull_requests" if topic.pull else "issues")

    def body(self, model: type[Model]) -> Model:
        try:
            return model.model_validate_json(self.request.body or b"{}", strict=True)
        except ValidationError as problem:
            first = problem.errors()[0]
            if first["type"] == "json_invalid":
                raise Refusal(400, "Problems parsing JSON") from None
            place = "/".join(map(str, first["loc"]))
            raise invalid_request(f"For 'properties/{place}', {first['msg']}.") from None

    def choice(self, name: str, *allowed: str) -> str:
        """A query parameter's value; the first allowed one is the default."""
        value = self.request.query.get(name, allowed[0])
        if value not in allowed:
            raise validation_failed("Request", name, f"{value} is not allowed", "invalid")
        return value

    def since(self) -> float:
        text = self.request.query.get("since")
        try:
            time = datetime.fromisoformat(text or "1970-01-01")
        except ValueError:
            problem = "The since parameter needs to be in ISO 8601 format: YYYY-MM-DDTHH:MM:SSZ."
            raise Refusal(422, problem) from None
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()

    def number(self, name: str, default: int) -> int:
        text = self.request.query.get(name, "")
        return (int(text) if text.isdecimal() else 0) or default

    def link(self, relation: str, **query: object) -> str:
        target = urlencode({**self.request.query, **query})
        return f'<{self.shapes.api}{quote(self.path)}?{target}>; rel="{relation}"'

    def page(self, items: Sequence[T], shape: Callable[[T], Json], key: str = "") -> Answer:
        """The page asked for: a bare list, or with `key` an object that also holds the total."""
        size, page = min(self.number("per_page", 30), 100), self.number("page", 1)
        last = math.ceil(len(items) / size)
        pages = {"prev": page - 1, "first": 1} if page > 1 else {}
        pages |= {"next": page + 1, "last": last} if page < last else {}
        links = ", ".join(self.link(relation, page=number) for relation, number in pages.items())
        shaped = [shape(item) for item in items[(page - 1) * size : page * size]]
        body = {"total_count": len(items), key: shaped} if key else shaped
        return Answer(200, body, {"Link": links} if links else {})
