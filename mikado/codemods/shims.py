"""Lines that keep an old name working until the node that they wait for takes them away."""

import re

_MARKER = "mikado: until"


def marker(node: str) -> str:
    return f"{_MARKER} {node}"


def shim(code: str, path: str, node: str) -> str:
    comment = "  #" if path.endswith((".py", ".pyi")) else " //"
    return f"{code}{comment} {marker(node)}"


def is_shim(line: str) -> bool:
    return _MARKER in line


def kept(line: str) -> str:
    """The shim as ordinary code."""
    return re.sub(rf" +(?:#|//) {_MARKER} \S+$", "", line)


def without_shims(text: str, node: str) -> str | None:
    """Without them and the blank lines above them. None for a file that had nothing else."""
    lines: list[str] = []
    for line in text.split("\n"):
        if not line.endswith(marker(node)):
            lines.append(line)
            continue
        while lines and not lines[-1].strip():
            lines.pop()
    return "\n".join(lines) if any(lines) else None
