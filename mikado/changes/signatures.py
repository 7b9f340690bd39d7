"""How two versions of a declaration differ for the code that uses it."""

import re
from collections.abc import Iterable, Iterator

from mikado.changes.change import Difference, Kind
from mikado.diagnostics.titles import listed
from mikado.syntax.outline import UNKNOWN, Declaration, Form, Language, Parameter, Trait

_LONGEST_TYPE = 40
_UNTELLING = re.compile(r"[\s,;'\"]|\b\w++(?:\.(?!\.)|::)")
_AWAITED = re.compile(r"^Promise<(.*)>$")


def differences(old: Declaration, new: Declaration) -> Iterator[Difference]:
    gained = new.traits - old.traits
    if Trait.PRIVATE in gained or (Trait.RESTRICTED in gained and Trait.PRIVATE not in old.traits):
        yield Difference(Kind.HIDDEN)
    if form := _new_form(old, new):
        yield Difference(Kind.REFORMED, form)
    elif old.is_callable:
        yield from _calling(old, new)
    else:
        yield from _data(old, new)
    if gained & {Trait.ABSTRACT, Trait.REQUIRED} and not new.is_type:
        kind = Kind.FIELD_ADDED if Trait.REQUIRED in gained else Kind.MEMBER_REQUIRED
        yield Difference(kind, new.name)


def _new_form(old: Declaration, new: Declaration) -> str:
    """What it has become, if it is now used with another syntax."""
    changed = old.traits ^ new.traits
    if old.is_callable != new.is_callable and not old.is_type:
        if new.is_callable:
            return "a method" if new.owner else "a function"
        return "a property" if new.owner else "a value"
    if Trait.STATIC in changed:
        return "a static member" if Trait.STATIC in new.traits else "an instance member"
    if Trait.DEFAULT_EXPORT in changed:
        return "the default export" if Trait.DEFAULT_EXPORT in new.traits else "a named export"
    if Trait.ASYNC in changed and Trait.ASYNC in old.traits:
        return "a synchronous function"
    return ""


def _calling(old: Declaration, new: Declaration) -> Iterator[Difference]:
    is_async = Trait.ASYNC in new.traits - old.traits
    if is_async:
        yield Difference(Kind.MADE_ASYNC)
    yield from _parameters(old, new)
    if old.receiver != new.receiver:
        yield Difference(Kind.RECEIVER, new.receiver or "a value receiver")
    result = _result(old, new, _AWAITED.sub(r"\1", new.type) if is_async else new.type)
    raised = listed(sorted(new.raises - old.raises))
    if raised and (result is None or _only_drops_absence(old, new)):
        yield Difference(Kind.RAISES, raised)
    elif result is not None:
        yield Difference(Kind.RESULT, _described(result))


def _result(old: Declaration, new: Declaration, annotation: str) -> str | None:
    """What the function returns now, if that is something else; empty if it is not evident."""
    if Trait.GENERATOR in new.traits - old.traits:
        return "a generator"
    is_typed = old.language not in (Language.PYTHON, Language.TYPESCRIPT)
    if is_typed or (old.type and new.type):
        return None if _same(old.type, annotation) else annotation or "nothing"
    if Trait.GENERATOR in old.traits - new.traits:
        return annotation or "a list"
    return annotation or new_shapes(old, new) if new.returns - old.returns - {UNKNOWN} else None


def new_shapes(old: Declaration, new: Declaration) -> str:
    """What a function without types has come to return, if every new `return` shows it."""
    gained = new.returns - old.returns
    if gained == {"nothing"} and len(new.returns) > 1:
        return "nothing at times" if old.returns < new.returns else ""
    return "" if UNKNOWN in gained else " or ".join(sorted(gained))


def _only_drops_absence(old: Declaration, new: Declaration) -> bool:
    """Whether the new result is the old one without its None, its Optional or its false."""
    before, after = (set(re.findall(r"\w+", each.type)) for each in (old, new))
    return after - {"None", "void"} <= before and new.returns <= {*old.returns, UNKNOWN}


def _parameters(old: Declaration, new: Declaration) -> Iterator[Difference]:
    kept, removed, added = _aligned(old, new)
    last_kept = max((new.parameters.index(after) for _, after in kept), default=0)
    added = [p for p in added if not p.optional or removed or _shifts(p, new, last_kept)]
    if added and removed:
        yield Difference(Kind.PARAMETERS_REPLACED, f"{_typed(added)} instead of {_named(removed)}")
    elif added:
        yield Difference(Kind.PARAMETER_ADDED, _named(added))
    elif removed:
        yield Difference(Kind.PARAMETER_REMOVED, _named(removed))
    if renamed := [(a, b) for a, b in kept if a.name != b.name and old.language is Language.PYTHON]:
        before, after = zip(*renamed, strict=True)
        yield Difference(Kind.PARAMETER_RENAMED, f"{_named(after)} instead of {_named(before)}")
    if retyped := [b for a, b in kept if b.type and a.type and not _same(a.type, b.type)]:
        yield Difference(Kind.PARAMETER_RETYPED, _typed(retyped))
    if demanded := [b for a, b in kept if a.optional and not b.optional]:
        yield Difference(Kind.DEFAULT_REMOVED, _named(demanded))
    if by_name := [b for a, b in kept if b.keyword_only and not a.keyword_only]:
        yield Difference(Kind.KEYWORD_ONLY, _named(by_name))
    order = [new.parameters.index(b) for _, b in kept if b.name and not b.keyword_only]
    if order != sorted(order):
        yield Difference(
            Kind.PARAMETERS_REORDERED, f"({', '.join(p.name for p in new.parameters)})"
        )


def _aligned(
    old: Declaration, new: Declaration
) -> tuple[list[tuple[Parameter, Parameter]], list[Parameter], list[Parameter]]:
    """The parameters that both have, by name or else by place and type; the old; the new."""
    kept, removed, added = [], [], list(new.parameters)
    for before in old.parameters:
        same = (p for p in added if p.name == before.name and (p.name or p.type == before.type))
        if after := next(same, None):
            kept.append((before, after))
            added.remove(after)
        else:
            removed.append(before)
    if len(removed) == len(added):
        for before, after in list(zip(removed, added, strict=True)):
            in_place = old.parameters.index(before) == new.parameters.index(after)
            if in_place and before.type == after.type:
                kept.append((before, after))
                removed.remove(before)
                added.remove(after)
    return sorted(kept, key=lambda pair: old.parameters.index(pair[0])), removed, added


def _shifts(parameter: Parameter, function: Declaration, last_kept: int) -> bool:
    return not parameter.keyword_only and function.parameters.index(parameter) < last_kept


def _data(old: Declaration, new: Declaration) -> Iterator[Difference]:
    if old.is_type and old.form is not new.form:
        shape = {Form.CLASS: "a distinct type", Form.INTERFACE: "an interface"}.get(new.form)
        yield Difference(Kind.RETYPED, shape or _described(new.type))
    elif old.generics != new.generics:
        yield Difference(Kind.RETYPED, "a generic type" if new.generics else "a plain type")
    elif _is_made_optional(old, new):
        yield Difference(Kind.MADE_OPTIONAL)
    elif cases := _new_cases(old, new):
        yield Difference(Kind.VARIANT_ADDED, cases)
    elif not _same(old.type, new.type) and (new.type or new.form is not Form.VALUE):
        yield Difference(Kind.RETYPED, _described(new.type))
    elif old.form is Form.ALIAS and ("=" in old.text) != ("=" in new.text):
        yield Difference(Kind.RETYPED, "a distinct type")
    if Trait.IMMUTABLE in new.traits - old.traits:
        yield Difference(Kind.FROZEN)
    if new.form is Form.INTERFACE and (gained := [b for b in new.bases if b not in old.bases]):
        yield Difference(Kind.BASE_ADDED, gained[0])
    if lost := [base for base in old.bases if base not in new.bases]:
        yield Difference(Kind.BASE_REMOVED, listed(lost))


def _is_made_optional(old: Declaration, new: Declaration) -> bool:
    if old.language is Language.TYPESCRIPT and _same(old.type, new.type):
        return Trait.REQUIRED in old.traits - new.traits
    gained = _cases(new.type) - _cases(old.type)
    return _cases(old.type) < _cases(new.type) and gained <= {"None", "null", "undefined"}


def _new_cases(old: Declaration, new: Declaration) -> str:
    before, after = _cases(old.type), _cases(new.type)
    is_wider = old.form is Form.ALIAS and before < after
    return _described(listed(sorted(after - before))) if is_wider else ""


def _cases(union: str) -> set[str]:
    return {case.strip() for case in union.split("|")} - {""}


def _same(one: str, other: str) -> bool:
    """Whatever the layout, and the modules that the types are taken from."""
    return _UNTELLING.sub("", one) == _UNTELLING.sub("", other)


def _described(written: str) -> str:
    written = written.strip("'\"") if written[1:-1].isidentifier() else written
    return written if 0 < len(written) <= _LONGEST_TYPE else ""


def _named(parameters: Iterable[Parameter]) -> str:
    return listed(p.name if p.name.strip("_") else p.type or p.name for p in parameters)


def _typed(parameters: Iterable[Parameter]) -> str:
    return listed(
        f"{p.name} as {p.type}"
        if p.name not in ("", p.type) and 0 < len(p.type) <= _LONGEST_TYPE
        else _named([p])
        for p in parameters
    )
