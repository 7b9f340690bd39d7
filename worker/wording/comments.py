"""Turning the gates' messages into comments. A message's name is a macro in `templates/`."""

import re
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from urllib.parse import quote

import jinja2
from jinja2.runtime import Macro
from markupsafe import Markup

from mikado.config import CONFIG_PATH
from mikado.gates.judge.drafts import number_of
from mikado.gates.verbs import VERBS
from mikado.graph.drawing import mermaid, outline
from mikado.graph.model import Graph
from mikado.graph.wording import counted
from mikado.model.messages import Message, facts_of, name_of
from mikado.model.messages.replies import Answer
from mikado.model.pending import is_green
from mikado.model.snapshot import Post
from mikado.model.verdict import why_not_known
from worker.git import refs
from worker.wording import markdown, markers
from worker.wording.markers import Marker
from worker.wording.standing import Standing

MAX_BYTES = 60_000  # GitHub's limit is 65,536 characters
MAX_LEAVES = 100  # in a marker
_TEMPLATES = Path(__file__).with_name("templates")


def _picture(graph: Graph, size: int) -> Markup | None:
    drawn = mermaid(graph)
    fits = drawn and len(drawn.encode()) <= size
    return markdown.block(drawn, size, "mermaid") if fits else None


def _duration(seconds: float) -> str:
    return counted(round(seconds), "second") if seconds < 90 else f"{seconds / 60:.0f} minutes"


@cache
def environment() -> jinja2.Environment:
    """Whatever a template prints is escaped as Markdown, unless it came from a macro or filter."""
    jinja = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=markdown.text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja.filters |= {
        "text": markdown.text,
        "code": markdown.code,
        "block": markdown.block,
        "linked": markdown.link,
        "picture": _picture,
        "outline": outline,
        "number": number_of,
        "short": lambda sha: sha[:7],
        "duration": _duration,
        "thousands": "{:,}".format,
    }
    jinja.globals |= {
        "verbs": VERBS,
        "config_path": CONFIG_PATH,
        "counted": counted,
        "is_green": is_green,
        "reference": lambda pull: Markup(markers.reference(pull.number, pull.branch)),
        "why_not_known": why_not_known,
    }
    return jinja


def _link(standing: Standing, commit: str, path: str, line: int | None = None) -> Markup:
    anchor = f"#L{line}" if line else ""
    url = f"{standing.web_url}/blob/{commit}/{quote(path, errors='replace')}{anchor}"
    return Markup(f"[{markdown.code(f'{path}:{line}' if line else path)}]({url})")


@cache
def _templates() -> dict[str, jinja2.Template]:
    """By the name of each macro. Those in `parts` are pieces of messages."""
    jinja = environment()
    files = jinja.list_templates(["j2"])
    templates = [
        jinja.get_template(file) for file in files if file not in ("parts.md.j2", "next.md.j2")
    ]
    return {
        name: template
        for template in templates
        for name, exported in vars(template.module).items()
        if isinstance(exported, Macro)
    }


def macro(name: str, context: dict[str, object]) -> Macro:
    found: Macro = getattr(_templates()[name].make_module(context), name)
    return found


def words(message: Message, standing: Standing, room: float = 1, *, last: bool = True) -> str:
    """`room` scales logs, diffs and graphs. Only the last message names the next step."""
    context: dict[str, object] = {
        "now": standing,
        "last": last,
        "room": lambda size: int(size * room),
        "link": partial(_link, standing),
        "saved_ref": partial(refs.saved, standing.thread.number),
        "tell": lambda inner: Markup(words(inner, standing, room)),
    }
    next_steps = partial(environment().get_template("next.md.j2").make_module, context)
    context["next_words"] = lambda: getattr(next_steps(), standing.next_step)()
    return _tidy(str(macro(name_of(message), context)(**facts_of(message))))


def _tidy(text: str) -> str:
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def _fitted(messages: Sequence[Message], standing: Standing) -> str:
    """The next step is always at the end, so that is what survives."""
    for room in (1, 0.3, 0.05):
        parts = [
            words(one, standing, room, last=place == len(messages))
            for place, one in enumerate(messages, 1)
        ]
        if _size(parts) <= MAX_BYTES:
            return "\n\n".join(parts)
    parts = [paragraph for part in parts for paragraph in _paragraphs(part)]
    while _size(parts) > MAX_BYTES:
        parts.remove(max(parts[:-1] or parts, key=len))
    return "\n\n".join(["_Parts of this answer were cut to fit._", *parts])


def _size(parts: Sequence[str]) -> int:
    return sum(len(part.encode()) + 2 for part in parts)


def _paragraphs(text: str) -> list[str]:
    """The prose of a text: without its folds and fences, which cannot be cut in two."""
    prose = re.sub(r"(?ms)^(`{3,}).*?^\1$|^</?details>.*?$", "", text)
    return _tidy(prose).split("\n\n")


def write(post: Post, standing: Standing) -> str:
    marker = Marker(
        kind=post.kind,
        key=post.key,
        question=post.question,
        phase=standing.phase,
        head=standing.head or None,
    )
    return f"{_fitted(post.messages, standing)}\n\n{marker.answering(post.command)}"


def status(standing: Standing) -> str:
    marker = Marker(
        kind="status",
        phase=standing.phase,
        leaves=[leaf for leaf in standing.leaves[:MAX_LEAVES] if len(leaf) <= 32],
    )
    return f"{_fitted([Answer.STATUS], standing)}\n\n{marker}"
