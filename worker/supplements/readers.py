"""Which repositories may serve as submodules. A build's log can show all that the build sees."""

import posixpath
import re
from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import urlsplit

from worker.faults import Denied
from worker.github.client import Installation, Json

_NAME = re.compile(r"/?([\w-][\w.-]*/(?!\.+$)[\w.-]+?)(?:\.git)?/?", re.ASCII)


class Refused(Exception):
    """Its message completes "it is not fetched, because"."""


@dataclass(frozen=True)
class Remote:
    id: int
    url: str
    name: str
    installation: Installation  # whose tokens may read it


def name_in(written: str, parent: Remote) -> str:
    """The `owner/name` that a URL in `.gitmodules` means. No request goes to that URL itself."""
    if written.startswith(("./", "../")):
        host, path = urlsplit(parent.url).hostname, posixpath.normpath(f"{parent.name}/{written}")
    elif short := re.fullmatch(r"(?:[\w.-]+@)?([\w.-]+):(?!//)(.*)", written):
        host, path = short[1].lower(), short[2]
    elif whole := re.fullmatch(
        r"(?:https?|ssh|git)://(?:[^/@]*@)?([\w.-]+)(?::\d+)?(/.*)", written
    ):
        host, path = whole[1].lower(), whole[2]
    else:
        host, path = None, ""
    name = _NAME.fullmatch(path)
    if not name or not host or host.removeprefix("www.") != urlsplit(parent.url).hostname:
        raise Refused("it is not a repository on this GitHub host")
    return name[1]


class Readers:
    """Those of the pull request's repository."""

    def __init__(self, own: Remote, metadata: Installation) -> None:
        self._own, self._metadata = own, metadata

    def remote(self, name: str) -> Remote:
        """Raises Refused unless every one of them may read that repository."""
        own = self._own
        # One answer for all three cases, or it would tell which private repositories exist.
        refusal = Refused("it is missing, or closed to the App or to a reader of this repository")
        try:
            other = self._details(name)
            is_open = other["id"] == own.id or not other["private"]
            if not (is_open or self._may_all_read(other)):
                raise refusal
        except Denied:
            raise refusal from None
        url = f"{own.url.rsplit('/', 2)[0]}/{other['full_name']}.git"
        tokens = own.installation if is_open else replace(self._metadata, repository=other["id"])
        return Remote(other["id"], url, other["full_name"], tokens)

    def _may_all_read(self, other: Json) -> bool:
        ours = self._own_details
        if not ours["private"]:
            return False
        if ours.get("visibility") == "internal" and other.get("visibility") != "internal":
            return False  # the whole enterprise reads it, and no list shows them
        return self._people(self._own.name) <= self._people(other["full_name"])

    @cached_property
    def _own_details(self) -> Json:
        return self._details(self._own.name)

    def _details(self, name: str) -> Json:
        details: Json = self._metadata.request("GET", f"/repos/{name}").data
        return details

    def _people(self, name: str) -> set[int]:
        """With those who have access through a team or as members of the organisation."""
        url = f"/repos/{name}/collaborators?per_page=100"
        return set(self._metadata.polled(url, lambda person: person["id"]))
