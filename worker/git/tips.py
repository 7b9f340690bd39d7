"""Where some refs stand, in one request on an open connection.

`git fetch` takes three processes, a handshake and two round trips to learn that nothing has moved.
This is the `ls-refs` command of git's protocol, version 2.
"""

import re
from collections.abc import Iterable

import requests

from mikado.history import Sha

_SECONDS = 5
_HEADERS = {
    "Content-Type": "application/x-git-upload-pack-request",
    "Git-Protocol": "version=2",
    "User-Agent": "git/mikado-bot",
}
_ANSWER = re.compile(r"(?:[0-9a-f]{44} \S+\n)+0000")
_session = requests.Session()


def tips(url: str, token: str, prefixes: Iterable[str]) -> dict[str, Sha]:
    """The refs that begin with any of the prefixes. If anything is amiss, none: git will tell."""
    wanted = b"".join(_packet(f"ref-prefix {prefix}") for prefix in prefixes)
    try:
        answer = _session.post(
            f"{url}/git-upload-pack",
            data=_packet("command=ls-refs") + b"0001" + wanted + b"0000",
            auth=("x-access-token", token),
            headers=_HEADERS,
            timeout=_SECONDS,
            allow_redirects=False,
        )
    except requests.RequestException:
        return {}
    text = answer.content.decode(errors="replace")
    lines = text.split("\n")[:-1] if answer.ok and _ANSWER.fullmatch(text) else []
    return {line[45:]: line[4:44] for line in lines}


def _packet(text: str) -> bytes:
    line = f"{text}\n".encode()
    return b"%04x%s" % (len(line) + 4, line)
