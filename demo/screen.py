"""How the demo looks in a terminal."""

import html
import re
from collections.abc import Sequence

from rich.console import Console, RenderableType
from rich.markdown import Markdown
from rich.padding import Padding
from rich.panel import Panel
from rich.syntax import Syntax
from rich.text import Text

_HEADINGS = {
    "goal": ("gate 1: the goal", "cyan"),
    "nodes": ("gate 2: the nodes", "cyan"),
    "level": ("gate 3: the level", "cyan"),
    "green": ("a green attempt", "green"),
    "leaf": ("a leaf to review", "cyan"),
    "finished": ("finished", "green"),
    "problem": ("needs a person", "yellow"),
    "status": ("status", "blue"),
}
_SUBJECT_STYLES = {"mikado-graph:": "cyan", "revert:": "yellow"}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_FENCE = r"^(?P<fence>`{3,})(?P<language>[^`\n]*)\n.*?^(?P=fence)`*$"
# A fence is matched first and whole, so that nothing inside it is taken for markup.
_PIECES = re.compile(
    rf"{_FENCE}|<details>\s*<summary>(?P<summary>.*?)</summary>|(?P<end></details>)",
    re.DOTALL | re.MULTILINE,
)
_LINK = re.compile(r"\[((?:\\.|[^\]\\\n])*)\]\(http://127\.0\.0\.1[^)\s]*\)")


def readable(body: str) -> str:
    """A comment's Markdown as it first looks on GitHub, less what a terminal cannot show."""
    kept, depth, position = [], 0, 0
    for piece in _PIECES.finditer(body):
        if not depth:
            kept.append(_LINK.sub(r"\1", body[position : piece.start()]))
            if piece["summary"] is not None:
                kept.append(f"*▸ {html.unescape(re.sub('<[^>]*>', '', piece['summary']))}*\n")
            elif piece["fence"] and piece["language"] != "mermaid":
                kept.append(piece[0])
        depth = max(0, depth + (piece["summary"] is not None) - bool(piece["end"]))
        position = piece.end()
    return "".join([*kept, _LINK.sub(r"\1", body[position:])]).strip()


def _plain(text: str) -> str:
    """Text from a repository or a build must not steer the terminal."""
    return _CONTROL.sub("", text).replace("\u200b", "").replace("&#8203;", "")


class Screen:
    def __init__(self, console: Console | None = None) -> None:
        self._console = console or Console(highlight=False)
        self._console.width = min(self._console.width, 100)

    def chapter(self, title: str, explanation: str = "") -> None:
        self._console.print()
        self._console.rule(Text(title, "bold"), align="left", style="dim")
        if explanation:
            self.note(explanation)

    def note(self, text: str) -> None:
        self._console.print(Text(_plain(text), "italic"))

    def command_line(self, text: str) -> None:
        """Never wrapped, so that it can be copied."""
        self._console.print(Text(f"  {_plain(text)}", "bold"), soft_wrap=True)

    def said(self, body: str, by: str = "you") -> None:
        lines = _plain(body).replace("\n", "\n      ")
        self._console.print(Text.assemble("\n", (f"{by} › ", "bold magenta"), (lines, "bold")))

    def answered(self, kind: str, body: str) -> None:
        heading, colour = _HEADINGS.get(kind, ("", "bright_black"))
        title = Text.assemble(("mikado-bot", "bold"), heading and f" · {heading}")
        content = Markdown(readable(_plain(body)), code_theme="ansi_dark", hyperlinks=False)
        self._console.print(Panel(content, title=title, title_align="left", border_style=colour))

    def pushed(self, commits: Sequence[str], *, by_bot: bool) -> None:
        self.deed("the bot pushes" if by_bot else "you push", by_bot)
        self.log(commits)

    def rewritten(self, *, by_bot: bool) -> None:
        self.deed("the bot rewrites the branch" if by_bot else "you rewrite the branch", by_bot)

    def log(self, commits: Sequence[str]) -> None:
        """Each commit is its short sha and its subject."""
        for commit in commits:
            sha, _, subject = _plain(commit).partition(" ")
            style = _SUBJECT_STYLES.get(subject.partition(" ")[0], "")
            self._indented(Text.assemble((sha, "dim"), " ", (subject, style)))

    def checked(self, name: str, conclusion: str, sha: str, title: str) -> None:
        mark = ("✓", "green") if conclusion == "success" else ("✗", "red")
        self._indented(Text.assemble(mark, (f" {name} on {sha[:7]}: {_plain(title)}", "dim")))

    def diff(self, patch: str) -> None:
        lines = [line for line in patch.splitlines() if re.match(r"(?!---)[-+]", line)]
        shown = "\n".join(lines).replace("+++ b/", "@@ ")
        self._indented(Syntax(shown, "diff", theme="ansi_dark", word_wrap=True))

    def graph(self, outline: str) -> None:
        for line in _plain(outline).splitlines():
            text = Text(line)
            text.highlight_regex(r"\[x\].*", "green")
            self._indented(text)

    def deed(self, words: str, by_bot: bool) -> None:
        words = _plain(words)
        self._console.print(Text(words, "bold") if by_bot else Text(f"\n{words}", "bold magenta"))

    def _indented(self, content: RenderableType) -> None:
        self._console.print(Padding(content, (0, 0, 0, 2), expand=False))
