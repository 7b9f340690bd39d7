"""The changes that call for one chain of nodes, with all that they break."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from mikado.changes.change import Change, Kind, lone
from mikado.changes.modules import module_of
from mikado.diagnostics.evidence import Error
from mikado.diagnostics.paths import is_test_path
from mikado.planning import implementers
from mikado.planning.blame import is_test_failure
from mikado.planning.calls import demands_more
from mikado.planning.hindsight import as_it_turned_out
from mikado.planning.node import Place
from mikado.planning.resolution import Certainty
from mikado.planning.survey import Survey
from mikado.planning.uses import Use, uses
from mikado.syntax.outline import Declaration, Form, Language, Trait

_MOST_APART = 3  # removals from one place
_WHOLE_PROGRAM = {"tsc", "mypy", "pyright"}


@dataclass(eq=False)
class Impact:
    changes: list[Change] = field(default_factory=list)
    errors: list[Error] = field(default_factory=list)
    uses: list[Place] = field(default_factory=list)
    overriding: list[Declaration] = field(default_factory=list)

    @property
    def change(self) -> Change:
        return self.changes[0]


def impacts(
    changes: Sequence[Change],
    blamed: Mapping[Change, list[Error]],
    survey: Survey,
    errors: Sequence[Error],
    *,
    stopped_early: bool,
) -> list[Impact]:
    checked = {error.file for error in errors if not is_test_failure(error)}
    if any(error.diagnostic.tool == "tsc" for error in errors):  # it goes through all but tests
        checked.update(path for path in survey.outlines if not is_test_path(path))
    may_hide_types = stopped_early and _WHOLE_PROGRAM.isdisjoint(e.diagnostic.tool for e in errors)
    broken = []
    for detected in changes:
        own = list(blamed.get(detected, ()))
        change = as_it_turned_out(detected, own, survey)
        found = list(uses(change, survey))
        if own or _breaks_unseen(change, found, survey, may_hide_types=may_hide_types):
            places = [use.place for use in found if _is_credible(use, checked)]
            broken.append(Impact([change], own, places, implementers.overriding(change, survey)))
    return list(_merged(_without_deleted_modules(broken), survey))


def _breaks_unseen(
    change: Change, found: Sequence[Use], survey: Survey, *, may_hide_types: bool
) -> bool:
    """Whether a change that no error points to breaks something all the same."""
    if change.kind is Kind.MEMBER_REQUIRED:
        return bool(implementers.lacking([change], [], survey))
    if demands_more(change) and implementers.overriding(change, survey):
        return True
    if change.kind is Kind.RAISES:
        is_checked = change.new.language is Language.JAVA and "throws" in change.new.text
        may_hide_types &= (
            is_checked
            or change.old.type != change.new.type
            or ("nothing" in change.old.returns - change.new.returns)
        )
    least = Certainty.LIKELY if may_hide_types else Certainty.SURE
    return any(use.certainty >= least and (use.must_break or may_hide_types) for use in found)


def _is_credible(use: Use, checked: set[str]) -> bool:
    """A compiler that has seen the file knows better than a guess."""
    least = Certainty.SURE if use.place.path in checked else Certainty.LIKELY
    return use.certainty >= least


def _without_deleted_modules(broken: list[Impact]) -> list[Impact]:
    """A deleted module is told by its names that are missed, and by where those went."""
    for module in [each for each in broken if each.change.kind is Kind.REMOVED]:
        old = module.change.old
        contents = [e for e in broken if e is not module and e.change.old.path == old.path]
        if old.form is not Form.MODULE or not contents:
            continue
        broken.remove(module)
        for error in module.errors:
            missed = (each for each in contents if any(use.path == error.file for use in each.uses))
            next(missed, contents[0]).errors.append(error)
        for each in contents:
            if each.change.kind is Kind.REMOVED:
                each.changes = [lone(Kind.REMOVED, each.change.old, old.name)]
    return broken


def _merged(broken: list[Impact], survey: Survey) -> Iterator[Impact]:
    alike: dict[Hashable, list[Impact]] = {}
    for each in broken:
        leaders = (o.change for o in broken if _overrides(each.change, o.change, survey))
        alike.setdefault(_key(next(leaders, each.change)), []).append(each)
    for group in alike.values():
        for part in _parts(group):
            part.sort(key=lambda each: Trait.ABSTRACT not in each.change.old.traits)
            yield Impact(
                [change for each in part for change in each.changes],
                [error for each in part for error in each.errors],
                sorted({place for each in part for place in each.uses}),
                list(dict.fromkeys(method for each in part for method in each.overriding)),
            )


def _overrides(change: Change, other: Change, survey: Survey) -> bool:
    ours, theirs = change.old, other.old
    if (change.kind, ours.name) != (other.kind, theirs.name) or ours.form is not Form.FUNCTION:
        return False
    is_abstract = Trait.ABSTRACT in theirs.traits
    return bool(ours.owner) and (is_abstract or theirs.owner in survey.ancestors(ours.owner))


def _key(change: Change) -> Hashable:
    """Changes with the same key are one piece of work."""
    old, kind = change.old, change.kind
    if kind is Kind.MOVED:
        return kind, change.detail, old.form is Form.MODULE
    if kind is Kind.RENAMED:
        return kind, old.name, change.detail
    if kind in (Kind.MEMBER_REQUIRED, Kind.FIELD_ADDED, Kind.VARIANT_ADDED):
        return kind, old.owner or old.name
    if kind in (Kind.REMOVED, Kind.HIDDEN, Kind.BODY):
        return kind, old.path
    if kind in (Kind.IMPORT_REMOVED, Kind.LIBRARY_REPLACED):
        return kind, change.detail
    return change.differences, module_of(old.path)


def _parts(group: list[Impact]) -> list[list[Impact]]:
    """Removals from one file are separate tasks, unless they are many or it is gone."""
    change = group[0].change
    if change.kind not in (Kind.REMOVED, Kind.HIDDEN) or change.detail or len(group) > _MOST_APART:
        return [group]
    names = dict.fromkeys(each.change.old.name for each in group)
    return [[each for each in group if each.change.old.name == name] for name in names]
