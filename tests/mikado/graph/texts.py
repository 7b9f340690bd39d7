"""Graph files to test with: one graph, as it is written and as people type it."""

from collections.abc import Callable
from pathlib import Path

from mikado.graph.model import Graph

SAMPLES = Path(__file__).parent / "samples"
SHA = "4be91c0"

PLAIN = """\
# Payments

```text
[ ] Goal: Pay anyone
│ [ ] {N1} Charge through the port
│   [discovered-by: 4be91c0]
│   [parent-error: a.py:1: list[int] is not defined]
│ │ [ ] {N3} Create the port
│ │   [discovered-by: 4be91c0]
│ │   [parent-error: a.py:2: no module]
│ │ │ [x] {N4} Create the package
│ │ │   [discovered-by: 4be91c0]
│ │ │   [parent-error: a.py:3: no package]
│ [ ] {N2} Remove the client
│   requires: {N1}, {N3}
│   [discovered-by: 4be91c0]
│   [parent-error: a.py:4: unused once {N1} is done]
```
"""

_PROSE = """
Notes
=======

- [ ] tell support
- [x] {N4} is with Sam
[x] means done, and this work requires: patience.

| Done | Node |
|------|------|
| [ ] {N2} | later |
| [x] | {N4} |

```yaml
  requires: python
[INFO] {main} started
[x] compiled
```
"""


def _swap(*pairs: str) -> Callable[[str], str]:
    def swapped(text: str) -> str:
        for old, new in zip(pairs[::2], pairs[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        return text

    return swapped


def _unfenced(text: str) -> str:
    return text.partition("```text\n")[2].removesuffix("```\n")


def _branches(tee: str, corner: str, rail: str) -> Callable[[str], str]:
    return _swap(
        *("│ │ │ [", f"{rail}    {corner}[", "│ │ │   ", f"{rail}          "),
        *("│ │ [", f"{rail}{corner}[", "│ │   ", f"{rail}      "),
        *("│ [ ] {N1}", tee + "[ ] {N1}", "│ [ ] {N2}", corner + "[ ] {N2}"),
    )


HABITS: dict[str, Callable[[str], str]] = {
    "as written": str,
    "CRLF": _swap("\n", "\r\n"),
    "CR": _swap("\n", "\r"),
    "BOM": lambda text: "\ufeff" + _unfenced(text),
    "no final newline": lambda text: _unfenced(text).rstrip(),
    "trailing spaces": _swap("\n", " \t\n"),
    "double spaced": _swap("\n", "\n\n"),
    "double spaced, no fence": lambda text: _unfenced(text).replace("\n", "\n\n"),
    "spacer rails": _swap("│ [ ] {N2}", "│\n│ [ ] {N2}"),
    "ASCII rails": _swap("│", "|"),
    "heavy rails": _swap("│", "┃"),
    "tight rails": _swap("│ ", "│"),
    "wide rails": _swap("│ ", "│   "),
    "tabs after rails": _swap("│ ", "│\t"),
    "no-break spaces": _swap(" ", "\xa0"),
    "two spaces for rails": _swap("│", " "),
    "tabs for rails": _swap("│ ", "\t"),
    "tree": _branches("├── ", "└── ", "│   "),
    "ASCII tree": _branches("|-- ", "`-- ", "|   "),
    "indented": _swap("\n", "\n    "),
    "indented, no fence": lambda text: ("\n" + _unfenced(text)).replace("\n", "\n\t"),
    "annotations without rails": _swap("│ │ │   ", "        ", "│ │   ", "      ", "│   ", ""),
    "tildes": _swap("```", "~~~"),
    "unclosed fence": lambda text: text.removesuffix("```\n"),
    "two fences": _swap("│ [ ] {N2}", "```\n\nThen:\n\n```\n│ [ ] {N2}"),
    "prose": lambda text: _PROSE + text + _PROSE,
    "prose, no fence": lambda text: _unfenced(text) + _PROSE,
    "remarks": _swap("│ [ ] {N2}", "# later\n│ [ ] {N2}", "│   req", "│   // see chat\n│   req"),
    "other case": _swap("Goal:", "ROOT :", "requires", "Requires", SHA, SHA.upper(), "[x]", "[X]"),
    "loose boxes": _swap("[ ] ", "[]", "[x]", "[ x ]", "{N3} C", "{ N3 }: C"),
    "bare ids": _swap("{N1}, {N3}", "n1 and N3"),
    "a remark after the ids": _swap("{N1}, {N3}", "{N1} {N3} (see the notes)"),
    "bracketed requires": _swap("requires: {N1}, {N3}", "[requires: {N1}, {N3}]"),
    "two requires": _swap("{N1}, {N3}", "{N1}\n│   requires: {N3}"),
    "wrapped requires": _swap("{N1}, {N3}", "{N1},\n│     {N3}"),
    "requires on the node line": _swap("\n│   requires: {N1}, {N3}", " (requires: {N1}, {N3})"),
    "one line per node": _swap("\n│ │ │   ", " ", "\n│ │   ", " ", "\n│   ", " "),
    "bulleted annotations": _swap("│   ", "│   - "),
    "no brackets": _swap(f"[discovered-by: {SHA}]", f"discovered-by: {SHA}"),
    "wrapped titles": _swap(
        "Pay anyone", "Pay\nanyone", "Create the port", "Create\n│ │  the port"
    ),
    "wrapped errors": _swap("list[int] is", "list[int] is\n│    ", "once {", "once\n│     {"),
}


def meaning(graph: Graph) -> dict[str, tuple[object, ...]]:
    """All that a graph says, without where it says it."""
    return {
        id: (n.title, n.done, n.parent, n.children, set(n.requires), n.discovered_by, n.error)
        for id, n in graph.nodes.items()
    }


def node(id: str, *, depth: int = 1, sha: str = SHA, mark: str = " ", requires: str = "") -> str:
    rails = "│ " * depth
    edges = f"{rails}  requires: {requires}\n" if requires else ""
    return (
        f"{rails}[{mark}] {{{id}}} Do {id}\n{edges}"
        f"{rails}  [discovered-by: {sha}]\n{rails}  [parent-error: a.py:1: broken]\n"
    )


def file(*nodes: str) -> str:
    return "[ ] Goal: Pay anyone\n" + "".join(nodes)
