"""Filling a recipe with the names in the attempt."""

import re
from collections.abc import Iterable, Iterator, Sequence

from mikado.changes.change import GONE, Change, Kind
from mikado.changes.modules import full_name
from mikado.diagnostics.titles import LONGEST_TITLE, listed, named_tests
from mikado.planning import recipes
from mikado.planning.additions import Addition
from mikado.planning.impact import Impact
from mikado.planning.tree import Tree
from mikado.syntax.outline import Form

_MOST_NAMES = 6
_MOST_DEEDS = 4
_PROSE = re.compile(r"(?:an?|its|the|nothing|package)\b(?![._])|.* (?:as|instead of|and|or) ")


def title(
    template: str, impact: Impact, tree: Tree, tests: Sequence[str] = (), **given: str
) -> str:
    """With as much of the detail as there is room for."""
    for names in _ever_shorter(impact.changes, tree, tests, given):
        if len(text := template.format(**names).strip().replace(" ,", ",")) <= LONGEST_TITLE:
            break
    return text


def _ever_shorter(
    changes: Sequence[Change], tree: Tree, tests: Sequence[str], given: dict[str, str]
) -> Iterator[dict[str, str]]:
    for most in range(_MOST_NAMES, 0, -1):
        names = _names(changes, tree, most) | given | {"tests": named_tests(tests, min(most, 3))}
        yield names
        if names.get("who", "tests") != "tests":
            yield names | {"who": "callers"}
    yield names | {"clause": next(iter(recipes.clauses(changes[0])), "")}
    yield names | {"clause": "has the new signature"}


def summary(impacts: Sequence[Impact], additions: Sequence[Addition], tree: Tree) -> str:
    """What the attempt did, in a sentence that has its code between backticks."""
    deeds = [_deed(impact, tree) for impact in impacts]
    deeds += (f"imported {_quoted(each.library)}" for each in additions if each.is_brought)
    if not deeds and (lacking := [each.lacking for each in additions if each.lacking]):
        exist = "it exists" if len(set(lacking)) == 1 else "they exist"
        deeds.append(f"used {listed(map(_quoted, lacking))} before {exist}")
    if len(deeds) > _MOST_DEEDS:
        deeds[_MOST_DEEDS - 1 :] = [f"made {len(deeds) - _MOST_DEEDS + 1} more changes"]
    return f"You {listed(deeds, _MOST_DEEDS)}." if deeds else ""


def _deed(impact: Impact, tree: Tree) -> str:
    changes = impact.changes
    names = {key: _quoted(text) for key, text in _names(changes, tree, 2).items()}
    if (count := len({str(change.old) for change in changes})) > 2:
        names["old"] = names["name"] = f"{count} names"
    elif count == 2:
        names["old"] = listed(_quoted(str(change.old)) for change in changes)
    return recipes.recipe(impact.change).did.format(**names)


def _quoted(text: str) -> str:
    return text.replace("`", "'") if _PROSE.match(text) else f"`{text.replace('`', '')}`"


def _names(changes: Sequence[Change], tree: Tree, most: int) -> dict[str, str]:
    first = changes[0]
    if len({change.old.name for change in changes}) == 1 and first.old.name == first.old.used_as:
        changes = changes[:1]  # an interface's member stands for its implementations
    home = first.old.owner or full_name(first.old.path, tree.files)
    detail = first.detail
    if first.kind is Kind.MOVED and Kind.RENAMED in first.kinds and len(changes) == 1:
        return _names([Change(first.old, first.old, first.differences[:1])], tree, most) | {
            "new": str(first.new),
            "new_name": first.new.name,
            "old": f"{first.old} as {first.new.name}",
        }
    old = _qualified((str(change.old) for change in changes), most)
    is_the_constructor = first.old.form is Form.CONSTRUCTOR and first.kind in GONE
    return {
        "old": f"the constructor of {old}" if is_the_constructor else old,
        "new": _qualified((str(change.new) for change in changes), most),
        "name": listed((change.old.used_as for change in changes), most),
        "new_name": listed((change.new.used_as for change in changes), most),
        "home": home,
        "detail": detail,
        "clause": " and ".join(recipes.clauses(first)),
    }


def _qualified(names: Iterable[str], most: int) -> str:
    """`Store.get and put` for two members of one owner."""
    first, *rest = names
    owner = re.sub(r"[\w$#]+$", "", first)
    return listed([first, *(name.removeprefix(owner) for name in rest if name != first)], most)
