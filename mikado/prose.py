"""What the author of a comment says in their own words: not what they quote or show as code."""

import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt

# Mail programs often put the text that is replied to below such a line, without quoting it.
_MAIL_HEADER = re.compile(
    r"^(?:On [^\n]{1,200}(?:\n[^\n]{0,200})?\bwrote:|[^\n]{0,200}<\s?[^\s<>@]{1,80}@[^\n]{1,120}:"
    r"|-- ?|-{2,9} ?\w[\w ]{1,40}-{2,9}|_{10,}|\*{0,2}(?:From|Von|De) ?:[^\n]{0,200}@.*)[ \t]*$",
    re.MULTILINE,
)
_ECHO = re.compile(r"<!-- mikado |Reply to this email directly|You are receiving this because")
_HTML = re.compile(
    r"<(code|pre|kbd|samp|tt|blockquote)\b.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE
)
_MAX_PROSE = 5000  # characters that are read closely
_HIDDEN = "\ufffc"  # stands for code within a line


def above_the_mail(text: str) -> str:
    """A mailed reply without what it replies to. If that has no clear beginning, nothing."""
    header = _MAIL_HEADER.search(text)
    own = text[: header.start()] if header else text
    return "" if _ECHO.search(re.sub(r"(?m)^ {0,3}>.*", "", own)) else own


@cache
def _parsers() -> tuple[MarkdownIt, MarkdownIt]:
    """For blocks and for what is in them, which takes much longer."""
    return MarkdownIt("commonmark").disable("inline"), MarkdownIt("commonmark")


def own_lines(text: str, mentioning: str) -> Iterator[str]:
    """The lines of the paragraphs that hold the word, but for one that is a pasted log."""
    (blocks, inlines), quotes, room = _parsers(), 0, _MAX_PROSE
    for block in blocks.parse(_HTML.sub(_HIDDEN, above_the_mail(text))):
        quotes += {"blockquote_open": 1, "blockquote_close": -1}.get(block.type, 0)
        fits = block.type == "inline" and len(block.content) <= room
        if fits and not quotes and mentioning in block.content.lower():
            room -= len(block.content)
            shown = {"softbreak": "\n", "hardbreak": "\n", "code_inline": _HIDDEN}
            pieces = (
                piece.content if piece.type == "text" else shown.get(piece.type, "")
                for piece in inlines.parseInline(block.content)[0].children or ()
            )
            yield from "".join(pieces).split("\n")
