"""GitHub's official descriptions, cut down to what the stand-in serves and sends."""

import functools
import hashlib
import json
from pathlib import Path

from filelock import FileLock

from demo.github.rest.api import ROUTES

TOOLS = Path(__file__).parents[2] / ".tools"
PACKAGES = TOOLS / "node_modules" / "@octokit"
EVENTS = (
    "check-run",
    "check-suite",
    "installation",
    "issue-comment",
    "merge-group",
    "ping",
    "pull-request",
    "status",
)
_PROSE = ("description", "example", "examples", "title", "summary", "x-github", "externalDocs")


@functools.cache
def load() -> dict:
    """`operations` by "METHOD path", `events` by "event-action", and the `schemas` they share."""
    manifests = [PACKAGES / name / "package.json" for name in ("openapi", "openapi-webhooks")]
    if not all(manifest.exists() for manifest in manifests):
        raise FileNotFoundError(
            f"GitHub's API descriptions are not in {TOOLS}. Run `make test`, which installs them."
        )
    inputs = [path.read_bytes() for path in (*manifests, Path(__file__))]
    inputs += [f"{route.method} {route.path}".encode() for route in ROUTES]
    cache = TOOLS / f"octokit-{hashlib.sha256(b''.join(inputs)).hexdigest()[:16]}.json"
    if not cache.exists():
        with FileLock(TOOLS / "octokit.lock"):
            if not cache.exists():
                draft = cache.with_suffix(".part")
                draft.write_text(json.dumps(_prune()))
                draft.replace(cache)
    return json.loads(cache.read_bytes())


def _prune() -> dict:
    schemas = {}
    rest, webhooks = _Pruner("openapi", schemas), _Pruner("openapi-webhooks", schemas)
    operations = {
        f"{route.method} {route.path}": rest.keep(
            rest.document["paths"][route.path][route.method.lower()]
        )
        for route in ROUTES
        if route.path != "/graphql"
    }
    events = {
        name: webhooks.keep(hook["post"]["requestBody"]["content"]["application/json"]["schema"])
        for name, hook in webhooks.document["webhooks"].items()
        if name.startswith(EVENTS)
    }
    errors = rest.keep({"$ref": "#/components/schemas/basic-error"})
    _correct(schemas)
    return {"operations": operations, "events": events, "error": errors, "schemas": schemas}


def _correct(schemas: dict) -> None:
    """Two places where the descriptions contradict themselves."""
    # An account is a user or an enterprise, as the webhooks' description has it, never both.
    account = schemas["openapi:installation"]["properties"]["account"]["else"]
    account["anyOf"] = account.pop("allOf")
    # This one list of the events that an App can subscribe to lacks merge_group.
    suite = schemas["openapi-webhooks:webhook-check-suite-rerequested"]["properties"]["check_suite"]
    suite["properties"]["app"]["properties"]["events"]["items"]["enum"].append("merge_group")


class _Pruner:
    def __init__(self, package: str, schemas: dict) -> None:
        self.package, self.schemas = package, schemas
        path = PACKAGES / package / "generated" / "api.github.com.json"
        self.document = json.loads(path.read_bytes())

    def keep(self, value, names: bool = False):
        """A copy as plain JSON Schema. With `names`, the keys are properties, not keywords."""
        if isinstance(value, list):
            return [self.keep(item) for item in value]
        if not isinstance(value, dict):
            return value
        if names:
            return {name: self.keep(item) for name, item in value.items()}
        if "$ref" in value:
            return self._follow(value["$ref"])
        kept = {
            key: self.keep(item, names=key == "properties")
            for key, item in value.items()
            if key not in _PROSE
        }
        # OpenAPI 3.0 has its own word for what JSON Schema says with a type.
        return {"if": {"type": "null"}, "else": kept} if kept.pop("nullable", False) else kept

    def _follow(self, reference: str) -> dict:
        section, name = reference.split("/")[2:]
        target = self.document["components"][section][name]
        if section != "schemas":
            return self.keep(target)
        key = f"{self.package}:{name}"
        if key not in self.schemas:
            self.schemas[key] = {}  # a schema may refer to itself
            self.schemas[key] = self.keep(target)
        return {"$ref": key}
