"""Files in which package managers keep passwords and tokens, inside a toolchain's prefix."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

# A prefix may hold 100,000 files, so only the folders where tools look are searched.
_FOLDERS = (
    *("", "etc", "conf", "config", "etc/pip", "etc/uv", "etc/conda", "etc/maven"),
    *("lib/node_modules/npm", "libexec", "libexec/conf", ".cargo", ".m2", ".gradle"),
)
_NAMES = re.compile(
    r"\.?(npm|yarn|pnpm|pypi|conda|mamba|gem|net)rc(\.yml|\.d)?|\.env(\.\w+)?|\.git-credentials"
    r"|\.?credentials(\.\w+)?|pip\.(conf|ini)|(uv|auth|\.?bunfig)\.toml|auth\.json|nuget\.config"
    r"|settings(-security)?\.xml|gradle\.properties|init\.(d|gradle)|go\.env"
    r"|\.(ssh|aws|docker|kube|gnupg)",
    re.IGNORECASE,
)
# What a hidden file shows, by its suffix, so that the tools that read it still start.
BLANKS = {"": "", ".xml": "<settings/>", ".json": "{}", ".config": "<configuration/>"}


def credential_files(prefixes: Iterable[Path]) -> Iterator[Path]:
    for prefix in prefixes:
        tops = {"", *_names(str(prefix))}
        for folder in _FOLDERS:
            if folder.partition("/")[0] in tops:
                names = filter(_NAMES.fullmatch, _names(f"{prefix}/{folder}"))
                yield from filter(_may_hold_one, (prefix / folder / name for name in names))


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208 (before each command, so pathlib is too slow)
    except OSError:
        return []


def _may_hold_one(path: Path) -> bool:
    if path.name == "go.env":  # Go cannot do without its own
        with suppress(OSError):
            return bool(re.search(rb"://[^/\s]+@", path.read_bytes()))
    return os.access(path, os.R_OK) and not (path.name == "init.d" and path.parent.name == "etc")
