"""Whether a build failed for what the checkout lacks: submodules and Git LFS files."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mikado.model.verdict import BuildResult

# The pointer itself, or its first bytes as a reader of gzip, zip or pickle files reports them.
_LFS_POINTER = re.compile(r"version https://git-lfs|\(b've'\)|b'vers(ion)?\b|load key, 'v'")
_ABSENT = re.compile(
    r"no such file|not found|cannot (find|open)|can't open|could not (find|read)|failed to read"
    r"|does not (exist|contain)|no module named|no rule to make|ENOENT|\(unknown location\)",
    re.IGNORECASE,
)
_WORD = re.compile(r"[\w./@+-]+")
_PYTHON_MODULE = re.compile(r"No module named '?([\w.]+)|from '([\w.]+)' \(unknown location\)")
_IMPORT = re.compile(r"(?:find module|resolve import|load url) ['\"]?\.")


def with_gaps(
    result: BuildResult, root: str, submodules: Sequence[str], large: Sequence[str]
) -> BuildResult:
    """Name what the checkout lacks. It is the fault only if the log points at it."""
    if not submodules and not large:
        return result
    gaps = [
        f"{kind} ({', '.join(f'`{path}`' for path in paths[:3])}{', …' * (len(paths) > 3)})"
        for kind, paths in (("submodules", submodules), ("Git LFS files", large))
        if paths
    ]
    reason = (
        f"The build lacks some of this repository's {' and '.join(gaps)}, which the bot could not "
        "or may not fetch. If it needs them, download them in `setup`, or leave those tests out."
    )
    errors = [(found.message, found.file) for found in result.reading.diagnostics]
    # Where errors were read, they tell which file a relative import starts from.
    lines = [
        (text, None) for text in result.log.splitlines() if not (errors and _IMPORT.search(text))
    ]
    absent = {
        path
        for text, file in errors + lines
        if _ABSENT.search(text)
        for path in _paths(text, file, root)
    }
    named = {path for text, file in errors for path in _paths(text, file, root)}
    inside = tuple(f"{path}/" for path in submodules)
    blamed = (
        bool(large and _LFS_POINTER.search(result.log))
        or any(f"{path}/".startswith(inside) for path in absent)
        or not named.isdisjoint(large)
    )
    return replace(result, outcome="setup" if blamed else result.outcome, reason=reason)


def _paths(text: str, file: str | None, root: str) -> Iterator[str]:
    """The project's paths that an error may mean. A plain word is a name in the code, no path."""
    for found in _PYTHON_MODULE.finditer(text):
        module = (found[1] or found[2]).replace(".", "/")
        yield from (module, f"src/{module}")
    for word in _WORD.findall(text):
        word = word.rstrip(".")
        if file and word.startswith(("./", "../")):
            yield posixpath.normpath(posixpath.join(posixpath.dirname(file), word))
            if _IMPORT.search(text):
                continue
        if "/" in word or "." in word:
            path = posixpath.normpath(word).removeprefix(f"{root}/")
            yield re.sub(r"^(?:\.\./)+", "", path)
