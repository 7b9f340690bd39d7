"""Writing and rewriting import statements, in the style of those that a file has."""

import posixpath
import re
from collections.abc import Collection, Sequence

from mikado.changes.modules import full_name, is_index, module_of
from mikado.codemods.draft import Draft, NotExact
from mikado.syntax.outline import Import, Outline

_ONE_LINE = re.compile(
    r"(?P<head>from \S+ import |import (?:type )?\{ )(?P<names>[\w$, ]+?)(?P<tail> \} from \S+)?"
)


def specifier(path: str, importer: str, like: str, files: Collection[str]) -> str:
    """How `importer` names the file at `path`, if it named another one `like` that."""
    relative = posixpath.relpath(f"/{module_of(path)}", f"/{posixpath.dirname(importer)}")
    steps = [step for step in relative.split("/") if step != "."]
    if path.endswith((".py", ".pyi")):
        name, up = full_name(path, files), steps.count("..")
        is_in_reach = up < full_name(importer, files).count(".") + is_index(importer)
        return (
            "." * (up + 1) + ".".join(steps[up:]) if like.startswith(".") and is_in_reach else name
        )
    suffix = re.search(r"\.[cm]?[jt]sx?$", like)
    if suffix and is_index(path):
        steps.append("index")
    return "/".join(steps if steps[:1] == [".."] else [".", *steps]) + (suffix[0] if suffix else "")


def usual_specifier(path: str, importer: str, outline: Outline, files: Collection[str]) -> str:
    """The same, in the way that the file with that outline names its neighbours."""
    like = next((each.module for each in outline.imports if each.module.startswith(".")), "")
    return specifier(path, importer, like, files)


def importing(draft: Draft, keyword: str, names: Sequence[str], module: str) -> str:
    """`keyword` is TypeScript's, such as `import type` or `export`. No names means all."""
    if draft.is_python:
        return f"from {module} import {', '.join(names) or '*'}"
    quote, end = _style(draft.original)
    listed = f"{{ {', '.join(names)} }}" if names else "*"
    return f"{keyword} {listed} from {quote}{module}{quote}{end}"


def terminated(draft: Draft, code: str) -> str:
    return code + _style(draft.original)[1]


def _style(text: str) -> tuple[str, str]:
    found = re.search(r"""from (['"])[^'"\n]+\1(;?)""", text)
    return (found[1], found[2]) if found else ('"', ";")


def end_of_imports(draft: Draft, outline: Outline) -> int:
    """The line below which another import goes."""
    first_code = min((each.first for each in outline.declarations), default=1 << 30)
    leading = (each.statement for each in outline.imports if each.line < first_code)
    unindented = [
        lines[-1] for lines in leading if not draft.line(lines.start).startswith((" ", "\t"))
    ]
    preamble = re.match(r'(?:#.*\n)*(?:(?s:""".*?""")\n)?', draft.original)
    return max(unindented, default=preamble[0].count("\n") if preamble else 0)


def repoint(draft: Draft, line: Import, module: str) -> None:
    """Has the whole statement import from another module."""
    old = re.escape(line.module)
    written = rf"(?<=from ){old}(?= )" if draft.is_python else rf"""(?<=['"]){old}(?=['"])"""
    draft.replace_block(
        line.statement, re.sub(written, lambda _: module, draft.block(line.statement))
    )


def split_off(draft: Draft, lines: Sequence[Import], others: bool, module: str) -> None:
    """Has some names of one statement come from another module. `others` says that some remain."""
    if not others:
        return repoint(draft, lines[0], module)
    statement = lines[0].statement
    text, taken = draft.block(statement), []
    for line in lines:
        text, written = without_name(text, line, is_python=draft.is_python)
        taken.append(written)
    head = re.match(r"(\s*)(\w+(?: type\b)?)", text)
    if head is None:
        raise NotExact
    draft.replace_block(statement, text)
    add_beside(draft, lines[0], head[1] + importing(draft, head[2], taken, module), module)
    return None


def add_beside(draft: Draft, line: Import, statement: str, module: str) -> None:
    """Above or below, as a sorter would have them."""
    text = draft.block(line.statement)
    pair = (statement, text) if module < line.module else (text, statement)
    draft.replace_block(line.statement, "\n".join(filter(None, pair)))


def without_name(text: str, line: Import, *, is_python: bool) -> tuple[str, str]:
    """The statement without that name, and the name as it was written."""
    start = text.find(" import" if is_python else "{") + 1
    name = rf"(?<![\w$])(?<!as )((?:type )?{re.escape(line.name)}(?![\w$])(?: as [\w$]+)?)"
    for pattern in (rf"\n[ \t]*{name},?[ \t]*(?=\n)", rf"{name}, *", rf",\s*{name}"):
        if found := re.compile(pattern).search(text, start):
            return text[: found.start()] + text[found.end() :], found[1]
    raise NotExact


def joined(text: str, names: Collection[str]) -> str:
    """With one-line imports of these names put into an earlier one from the same module."""
    lines: list[str] = []
    firsts: dict[tuple[str, str], tuple[int, str]] = {}  # by what stands around the names
    for line in text.split("\n"):
        if found := _ONE_LINE.fullmatch(line):
            head, listed, tail = (part or "" for part in found.group("head", "names", "tail"))
            at, earlier = firsts.setdefault((head, tail), (len(lines), listed))
            is_ours = any(name in names for name in re.findall(r"[\w$]+", f"{earlier} {listed}"))
            if at < len(lines) and is_ours:
                both = ", ".join(sorted({*earlier.split(", "), *listed.split(", ")}))
                lines[at], firsts[head, tail] = head + both + tail, (at, both)
                continue
        lines.append(line)
    return "\n".join(lines)
