"""Git LFS downloads: the batch API, and the storage that its links lead to."""

import hashlib
import hmac
import json
import re
from pathlib import Path

from werkzeug.datastructures import Authorization

from demo.github.records import Json, Repo
from demo.github.wire import Answer, Request, error
from demo.github.world import World

LFS_PATH = re.compile(r"/([^/]+/[^/]+?)\.git/info/lfs/objects/(batch|[0-9a-f]{64})")


def store(repo: Repo, content: bytes) -> str:
    """Returns the pointer to commit."""
    oid = hashlib.sha256(content).hexdigest()
    _file(repo, oid).write_bytes(content)
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(content)}\n"


def serve(world: World, request: Request, name: str, oid: str) -> Answer:
    repo = world.names.get(name.lower())
    if repo is None or repo.deleted:
        return error(404, "Not Found")
    if oid != "batch":
        # Like a signed link of real storage, it takes no other credential.
        if request.query.get("key") != _key(repo, oid) or "Authorization" in request.headers:
            return error(403, "Access denied")
        return Answer(200, _file(repo, oid).read_bytes(), {"Content-Type": "binary/octet-stream"})
    credentials = Authorization.from_header(request.headers.get("Authorization"))
    token = world.live_token((credentials.password or "") if credentials else "")
    if token is None and (credentials or repo.private):
        return error(401, "Bad credentials")
    if repo.private and not (token and token.reaches(repo) and token.may("contents", "read")):
        return error(404, "Not Found")

    def answer(wanted: Json) -> Json:
        oid = wanted["oid"]
        if not _file(repo, oid).exists():
            return wanted | {"error": {"code": 404, "message": "Object does not exist"}}
        href = f"{world.url}/{name}.git/info/lfs/objects/{oid}?key={_key(repo, oid)}"
        return wanted | {"actions": {"download": {"href": href}}}

    return Answer(200, {"objects": list(map(answer, json.loads(request.body)["objects"]))})


def _file(repo: Repo, oid: str) -> Path:
    return repo.git_dir / f"lfs-{Path(oid).name}"


def _key(repo: Repo, oid: str) -> str:
    return hmac.digest(bytes(repo.git_dir), oid.encode(), "sha256").hex()
