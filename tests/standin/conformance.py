"""Checks what passed through the stand-in against GitHub's official descriptions.

`assert_conforms(github)` covers a whole recording: every request that the bot made, every answer
that it got and every webhook. GraphQL and git have no such description and are not checked.
"""

import functools
import json
import re
from collections.abc import Iterator

import jsonschema
from jsonschema.exceptions import best_match

from demo.github import Delivery, Exchange, GitHub
from tests.standin import descriptions

_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)")
_FORMATS = jsonschema.FormatChecker(formats=())
_FORMATS.checks("date-time")(lambda value: not isinstance(value, str) or _TIME.fullmatch(value))
_FORMATS.checks("uri")(lambda value: not isinstance(value, str) or "://" in value)
_STANDARD = jsonschema.Draft202012Validator
_known_good: set[tuple[int, int]] = set()


def assert_conforms(github: GitHub) -> None:
    found = faults(github)
    assert not found, "GitHub's descriptions disagree:\n" + "\n".join(found)


def faults(github: GitHub) -> list[str]:
    found = [fault for exchange in github.requests for fault in exchange_faults(exchange)]
    found += [fault for delivery in list(github.webhooks.log) for fault in event_faults(delivery)]
    return list(dict.fromkeys(found))


def exchange_faults(exchange: Exchange) -> list[str]:
    return request_faults(exchange) + answer_faults(exchange)


def request_faults(exchange: Exchange) -> list[str]:
    where = f"{exchange.method} {exchange.route or exchange.path}"
    if exchange.route is None:
        return [f"{where}: the stand-in has no such endpoint"]
    if exchange.route == "/graphql":
        return []
    operation = descriptions.load()["operations"][where]
    declared = {each["name"]: each["schema"] for each in operation.get("parameters", ())}
    found = []
    for name, text in exchange.query.items():
        if name not in declared:
            found.append(f"{where}: unknown parameter {name}")
            continue
        is_number = declared[name].get("type") == "integer" and text.isdecimal()
        found += _check(f"{where}: {name}", declared[name], int(text) if is_number else text)
    body = operation.get("requestBody")
    if body and (exchange.body is not None or body.get("required")):
        schema = body["content"]["application/json"]["schema"]
        found += _check(f"{where}: request", schema, exchange.body)
        found += [f"{where}: unknown field {name}" for name in _undeclared(schema, exchange.body)]
    elif exchange.body:
        found.append(f"{where}: takes no body")
    return found


def answer_faults(exchange: Exchange) -> list[str]:
    if exchange.injected or exchange.route in (None, "/graphql"):
        return []
    where, status, body = (
        f"{exchange.method} {exchange.route}",
        exchange.status,
        exchange.answer.body,
    )
    described = descriptions.load()["operations"][where]["responses"].get(str(status))
    if described is None and status < 300:
        return [f"{where}: status {status} is not described"]
    if status in (204, 302, 304):
        return [] if body is None else [f"{where}: status {status} has no body"]
    # Any endpoint can fail or redirect in the common ways, and few descriptions list them all.
    content = (described or {}).get("content", {}).get("application/json")
    schema = content["schema"] if content else descriptions.load()["error"]
    return _check(f"{where}: answer {status}", schema, _with_head_repository(body))


def event_faults(delivery: Delivery) -> list[str]:
    name = "-".join(filter(None, [delivery.event, delivery.action])).replace("_", "-")
    schema = descriptions.load()["events"].get(name)
    if schema is None:
        return [f"webhook {name}: no such event"]
    payload = dict(delivery.payload)
    if "pull_request" in payload:
        payload["pull_request"] = _with_head_repository(payload["pull_request"])
    unknown = set(payload) - set(descriptions.load()["schemas"][schema["$ref"]]["properties"])
    return _check(f"webhook {name}", schema, payload) + [
        f"webhook {name}: unknown field {field}" for field in sorted(unknown)
    ]


def _with_head_repository(value):
    """GitHub gives null for a deleted fork, which most of its descriptions do not allow."""
    if isinstance(value, list):
        return [_with_head_repository(item) for item in value]
    if isinstance(value, dict) and value.get("head", {}).get("repo", "") is None:
        return value | {"head": value["head"] | {"repo": value["base"]["repo"]}}
    return value


def _undeclared(schema: dict, value) -> Iterator[str]:
    """GitHub ignores a field that it does not know, so a misspelt one would pass unseen."""
    if "$ref" in schema:
        yield from _undeclared(descriptions.load()["schemas"][schema["$ref"]], value)
    elif "else" in schema:
        yield from _undeclared(schema["else"], value)
    elif isinstance(value, list):
        for item in value:
            yield from _undeclared(schema.get("items", {}), item)
    elif isinstance(value, dict) and "properties" in schema:
        for name, item in value.items():
            if name in schema["properties"]:
                yield from _undeclared(schema["properties"][name], item)
            else:
                yield name


def _check(where: str, schema: dict, value) -> list[str]:
    problem = best_match(_validator().evolve(schema=schema).iter_errors(value))
    return [] if problem is None else [f"{where}: {problem.json_path}: {problem.message[-200:]}"]


def _reference(validator, name, value, _schema):
    yield from validator.descend(value, descriptions.load()["schemas"][name])


def _properties(validator, properties, value, schema):
    """The same user, App and repository come in nearly every payload: each is checked once."""
    key = id(properties), hash(json.dumps(value, default=repr))
    if key not in _known_good:
        errors = list(_STANDARD.VALIDATORS["properties"](validator, properties, value, schema))
        if not errors:
            _known_good.add(key)
        yield from errors


@functools.cache
def _validator():
    keywords = {"$ref": _reference, "properties": _properties}
    return jsonschema.validators.extend(_STANDARD, keywords)({}, format_checker=_FORMATS)
