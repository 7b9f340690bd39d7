"""Putting anyone's text into Markdown so that it stays text, and stays within a size."""

import re
from urllib.parse import quote

from markupsafe import Markup

LINE_BYTES = 500

_CODE_SPAN = re.compile(r"(`[^`]+`)")
_ACTIVE = re.compile(r"[\\`*\[\]~$|]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
_REFERENCE = re.compile(r"@(?=\w)|#(?=\d)|\bGH-(?=\d)|:(?=//)|\bwww(?=\.)|^/", re.IGNORECASE)
_COMMAND_LINE = re.compile(r"^(?=[^\S\n]*/mikado)", re.IGNORECASE | re.MULTILINE)
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def clip(text: str, size: int) -> str:
    """At most about `size` bytes of it."""
    raw = text.encode()
    return text if len(raw) <= size else raw[:size].decode(errors="ignore") + "…"


def clip_middle(text: str, size: int) -> str:
    raw = text.encode()
    if len(raw) <= size:
        return text
    head, tail = (part.decode(errors="ignore") for part in (raw[: size // 2], raw[-size // 2 :]))
    return f"{head}\n[… cut …]\n{tail}"


def _safe(value: object) -> str:
    """No control characters, and nothing that a script could take for a marker."""
    return _UNPRINTABLE.sub("", str(value)).replace("<!--", "<!\u200b--")


def _line(value: object, size: int = LINE_BYTES) -> str:
    return clip(" ".join(_safe(value).split()), size)


def text(value: object, size: int = LINE_BYTES) -> Markup:
    """One line of prose that formats, links and pings nothing. Its `code` stays code."""
    if isinstance(value, Markup):
        return value
    line = _line(value, size)
    paired = "``" not in line and line.count("`") % 2 == 0
    pieces = _CODE_SPAN.split(line) if paired else [line]
    return Markup("".join(piece if at % 2 else _inert(piece) for at, piece in enumerate(pieces)))


def _inert(prose: str) -> str:
    prose = _LIST_NUMBER.sub(r"\1\\\2", _ACTIVE.sub(r"\\\g<0>", prose))
    prose = prose.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _REFERENCE.sub(r"\g<0>&#8203;", prose)


def _fence_for(content: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", content))])


def code(value: object, size: int = LINE_BYTES) -> Markup:
    line = re.sub("`{9,}", "`" * 8, _line(value, size)) or " "
    fence, pad = _fence_for(line, 1), " " * ("`" in line)
    return Markup(f"{fence}{pad}{line}{pad}{fence}")


def block(value: object, size: int, language: str = "text") -> Markup:
    """Lines in a fence that they cannot close. None starts with a command, even unfenced."""
    content = re.sub("`{40,}", "`" * 39, clip_middle(_safe(value).strip("\n"), size))
    content = _COMMAND_LINE.sub("» ", content)
    fence = _fence_for(content, 3)
    return Markup(f"{fence}{language}\n{content}\n{fence}")


def link(name: str, url: str) -> Markup:
    """Anyone's address, so only one of the web's, and with nothing in it that ends a link."""
    if not re.match(r"https?://[^\s/]", url) or len(url) > 1000:
        return code(name, 200)
    return Markup(f"[{text(name, 200)}]({quote(url, safe=':/?#&=%', errors='replace')})")
