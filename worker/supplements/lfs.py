"""Downloading Git LFS files through the batch API. `.lfsconfig` is never read."""

import hashlib
import re
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import requests

from mikado.history import Sha
from worker.faults import TryLater, Unauthorised
from worker.git.trees import git_in
from worker.github.client import Json
from worker.supplements.readers import Remote

POINTER_BYTES = 1024
BATCH = 100
SECONDS = 60  # of silence

_POINTER = re.compile(rb"version \S+\r?\noid sha256:([0-9a-f]{64})\r?\nsize (\d{1,15})\s*")
_MEDIA_TYPE = "application/vnd.git-lfs+json"
_STORAGE = {"github.com": (".githubusercontent.com", ".github-cloud.s3.amazonaws.com")}


class Pointer(NamedTuple):
    oid: str
    size: int


def pointer_in(content: bytes) -> Pointer | None:
    found = _POINTER.fullmatch(content)
    return Pointer(found[1].decode(), int(found[2])) if found else None


def blobs(
    remote: Remote, pointers: Collection[Pointer], store: Path, checkpoint: Callable[[], None]
) -> dict[Pointer, Sha]:
    """The files that GitHub has, each as a blob in `store`. None is downloaded twice."""
    notes = store / "lfs"
    notes.mkdir(exist_ok=True)
    wanted = [pointer for pointer in pointers if not (notes / pointer.oid).exists()]
    try:
        for start in range(0, len(wanted), BATCH):
            batch = wanted[start : start + BATCH]
            links = _links(remote, batch)
            for pointer in batch:
                link = links.get(pointer.oid)
                if link and is_githubs(link["href"], remote.url):
                    _download(link, pointer, store, checkpoint)
    except requests.RequestException as error:  # its text may hold a signed URL
        raise TryLater(f"Git LFS: {type(error).__name__}") from None
    found = (pointer for pointer in pointers if (notes / pointer.oid).exists())
    return {pointer: (notes / pointer.oid).read_text() for pointer in found}


def is_githubs(href: str, repository_url: str) -> bool:
    """The installation's host, a subdomain of it, or the storage of github.com."""
    link, own = urlsplit(href), urlsplit(repository_url)
    hosts = f".{own.hostname}", *_STORAGE.get(own.hostname or "", ())
    is_plain = "@" not in link.netloc and "\\" not in link.netloc
    is_alike = (link.scheme, link.port) == (own.scheme, own.port)
    return is_plain and is_alike and f".{link.hostname}".endswith(hosts)


def _links(remote: Remote, pointers: Collection[Pointer]) -> dict[str, Json]:
    def ask(token: str) -> requests.Response:
        answer = requests.post(
            f"{remote.url.removesuffix('.git')}.git/info/lfs/objects/batch",
            json={"operation": "download", "objects": [one._asdict() for one in pointers]},
            headers={"Accept": _MEDIA_TYPE, "Content-Type": _MEDIA_TYPE},
            auth=("x-access-token", token),
            timeout=SECONDS,
            allow_redirects=False,
        )
        if answer.status_code == 401:
            raise Unauthorised("Git LFS: 401")
        return answer

    answer = remote.installation.with_token(ask)
    if not _is_served(answer):
        return {}  # such as a quota that is used up
    return {one["oid"]: one.get("actions", {}).get("download") for one in answer.json()["objects"]}


def _is_served(answer: requests.Response) -> bool:
    if answer.status_code == 429 or answer.status_code >= 500:
        raise TryLater(f"Git LFS: {answer.status_code}")
    return answer.status_code == 200


def _download(link: Json, pointer: Pointer, store: Path, checkpoint: Callable[[], None]) -> None:
    with (
        tempfile.TemporaryDirectory(dir=store) as folder,
        requests.get(
            link["href"],
            headers=link.get("header"),
            stream=True,
            timeout=SECONDS,
            allow_redirects=False,
        ) as answer,
    ):
        if not _is_served(answer):
            return
        file, digest = Path(folder, "file"), hashlib.sha256()
        with file.open("wb") as output:
            for chunk in answer.iter_content(1024 * 1024):
                checkpoint()
                digest.update(chunk)
                output.write(chunk)
                if output.tell() > pointer.size:
                    return
        if digest.hexdigest() == pointer.oid:
            git = git_in(store)(c="core.compression=0")
            file.write_text(git.hash_object("-w", "--no-filters", str(file)))
            file.replace(store / "lfs" / pointer.oid)
