"""The nodes for one impact: make room, then move the implementers and the callers over."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mikado.changes.change import GONE, Kind
from mikado.diagnostics.analysis import causes_of
from mikado.diagnostics.evidence import Error
from mikado.diagnostics.faults import CALLS
from mikado.diagnostics.titles import listed
from mikado.planning import implementers, parts, recipes, wording
from mikado.planning.blame import is_test_failure
from mikado.planning.impact import Impact
from mikado.planning.implementers import Implementer
from mikado.planning.node import (
    EXPAND,
    IMPLEMENT,
    MIGRATE,
    Mark,
    Node,
    Place,
    reason,
    with_evidence,
)
from mikado.planning.parts import IN_TESTS
from mikado.planning.survey import Survey
from mikado.syntax.outline import Declaration, Language, anonymous

_MOST_IMPLEMENTERS = 12  # with a node each


class Chain(NamedTuple):
    impact: Impact
    expansion: Node | None
    migrations: list[Node]

    @property
    def nodes(self) -> list[Node]:
        return [self.expansion, *self.migrations] if self.expansion else self.migrations


def chain(impact: Impact, survey: Survey) -> Chain:
    steps = _Steps(impact, survey)
    match impact.change.kind:
        case Kind.BODY:
            expansion, migrations = None, [steps.keeping_tests()]
        case Kind.MEMBER_REQUIRED:
            found = implementers.lacking(impact.changes, impact.errors, survey)
            expansion, migrations = steps.default_member(found), steps.implementations(found)
        case _:
            overrides, callers = list(steps.overrides()), list(steps.callers())
            for node in callers:
                node.require(overrides)
            expansion, migrations = steps.expansion(), overrides + callers
    for node in migrations if expansion else ():
        node.require(filter(None, [expansion]))
    return Chain(impact, expansion, migrations)


class _Steps:
    def __init__(self, impact: Impact, survey: Survey) -> None:
        self._impact, self._survey = impact, survey
        self._change, self._recipe = impact.change, recipes.recipe(impact.change)
        is_a_variant = self._recipe.clause and self._recipe.expand
        self._overriding = impact.overriding if is_a_variant else []

    # Making room

    def expansion(self) -> Node | None:
        if self._change.kind is Kind.RENAMED and (methods := self._impact.overriding):
            return self._expansion(f"{self._recipe.expand}, also in its implementers", methods)
        return self._expansion(recipes.EXTRACT if self._is_extraction() else self._recipe.expand)

    def default_member(self, found: Sequence[Implementer]) -> Node | None:
        member = self._change.new
        has_literals = any(each.name == anonymous(member.owner) for each in found)
        needs_room = has_literals or (member.language is Language.RUST and not member.is_type)
        return self._expansion(
            recipes.DEFAULT_MEMBER.get(member.language, "") if needs_room else ""
        )

    def _expansion(self, template: str, more: Sequence[Declaration] = ()) -> Node | None:
        if not template:
            return None
        impact = self._impact
        declarations = (*(change.new for change in impact.changes), *more)
        places = [self._survey.place(each.path, each.first) for each in declarations]
        inside = [error for error in impact.errors if self._is_for_the_expansion(error)]
        node = with_evidence(self._title(template), self._mark(EXPAND), inside, places)
        node.reason = reason(inside or impact.errors, impact.uses or places)
        return node

    def _is_extraction(self) -> bool:
        """Whether members moved to a type that the attempt declared for them."""
        host = self._change.new.owner
        if self._change.kind is not Kind.MOVED or not host:
            return False
        before = (each.name for edit in self._survey.edits for each in edit.before.declarations)
        after = (each for edit in self._survey.edits for each in edit.after.declarations)
        return host not in before and any(each.is_type and each.name == host for each in after)

    def _is_inside(self, error: Error) -> bool:
        return any(c.new.holds(error.file, error.diagnostic.line) for c in self._impact.changes)

    def _is_for_the_expansion(self, error: Error) -> bool:
        return bool(self._recipe.expand) and self._is_inside(error) and not is_test_failure(error)

    # Implementers

    def implementations(self, found: Sequence[Implementer]) -> list[Node]:
        if len(found) <= _MOST_IMPLEMENTERS:
            return [self._implementation([each]) for each in found]
        firsts = [each.places[0] for each in found]
        divided = parts.divide(firsts, self._survey, tests_apart=True).values()
        return [self._implementation([e for e in found if e.places[0] in part]) for part in divided]

    def _implementation(self, group: Sequence[Implementer]) -> Node:
        interface, names = self._change.new.owner, [each.name for each in group]
        places = [place for each in group for place in each.places]
        who = listed(names)
        if len(names) > 3:
            who = f"{names[0]} and {len(names) - 1} more implementers of {interface}"
        if len(names) > 3 or anonymous(interface) in names:
            who += f" {parts.where(places, many='')}"
        title = self._title(self._recipe.migrate, where=f"in {who}")
        mark = self._mark(IMPLEMENT, f"in {names[0]}")
        return with_evidence(title, mark, [e for each in group for e in each.errors], places)

    def overrides(self) -> Iterator[Node]:
        """Overriding methods follow a new signature before any caller relies on it."""
        if methods := self._overriding:
            owners = listed(each.owner for each in methods)
            title = self._title(recipes.UPDATE_IMPLEMENTERS, implementers=owners)
            errors = [error for error in self._impact.errors if self._is_of_an_override(error)]
            places = [self._survey.place(each.path, each.first) for each in methods]
            yield with_evidence(title, self._mark(IMPLEMENT), errors, places)

    def _is_of_an_override(self, error: Error) -> bool:
        if not self._overriding:
            return False
        accused, line = implementers.accused(error, self._survey), error.diagnostic.line
        is_an_adapted_call = error.own and error.fault.kind in CALLS
        return is_an_adapted_call or any(
            each.owner == accused or each.holds(error.file, line) for each in self._overriding
        )

    # Callers

    def callers(self) -> Iterator[Node]:
        errors = [
            error
            for error in self._impact.errors
            if not (self._is_for_the_expansion(error) or self._is_of_an_override(error))
        ]
        places = self._places(errors)
        if not places and not errors:
            return
        tests_apart = recipes.only_wants_more(self._change)
        divided = parts.divide(places, self._survey, tests_apart=tests_apart) or {"": []}
        homes = {(place.path, place.line): name for name, part in divided.items() for place in part}
        first = next(iter(divided))
        for where, part in divided.items():
            own = [e for e in errors if homes.get((e.file, e.diagnostic.line), first) == where]
            # A sole part keeps its mark when its files, and so its title, change.
            is_sole = len(divided.keys() - {IN_TESTS}) == 1 and where != IN_TESTS
            label = "" if is_sole or (len(divided) == 1 and not tests_apart) else where
            title = self._title(self._migration(part), where=where, who=parts.who(where))
            yield self._with_cause(with_evidence(title, self._mark(MIGRATE, label), own, part), own)

    def _places(self, errors: Sequence[Error]) -> list[Place]:
        impact, place = self._impact, self._survey.place
        places = {place(e.file, e.diagnostic.line) for e in errors if self._is_at_a_user(e)}
        if self._change.kind in GONE - {Kind.RENAMED}:
            places.update(place(each.path, each.first) for each in impact.overriding)
        return sorted(places.union(impact.uses), key=lambda each: (each.path, each.line or 0))

    def _is_at_a_user(self, error: Error) -> bool:
        """A test may fail far from the code that has to change."""
        if not is_test_failure(error) or not self._impact.uses:
            return bool(error.file)
        mentions = (self._survey.mentions(error.file, c.old.used_as) for c in self._impact.changes)
        return any(mentions) and not self._is_inside(error)

    def _migration(self, places: Sequence[Place]) -> str:
        is_elsewhere = all(place.path != self._change.old.path for place in places)
        was_re_exported = self._change.kind is Kind.IMPORT_REMOVED and is_elsewhere
        return recipes.RE_EXPORTED if was_re_exported else self._recipe.migrate

    def keeping_tests(self) -> Node:
        errors, survey = self._impact.errors, self._survey
        tests = [test for error in errors for test in error.diagnostic.tests]
        around = (survey.around(error.file, error.diagnostic.line) for error in errors)
        names = (
            tests or [each.name for each in around if each] or [e.file for e in errors if e.file]
        )
        title = wording.title(self._recipe.migrate, self._impact, survey.tree, names)
        places = [survey.place(error.file, error.diagnostic.line) for error in errors if error.file]
        mark = self._mark(MIGRATE, "its tests")
        return self._with_cause(with_evidence(title, mark, errors, places), errors)

    # Shared by all steps

    def _title(self, template: str, **given: str) -> str:
        return wording.title(template, self._impact, self._survey.tree, (), **given)

    def _with_cause(self, node: Node, errors: Sequence[Error]) -> Node:
        node.cause = next(iter(causes_of(errors[:20], self._survey.diff)), None)
        return node

    def _mark(self, role: str, part: str = "") -> Mark:
        change = self._change
        is_gone = change.kind in (Kind.REMOVED, Kind.HIDDEN)
        names = [(each.old if is_gone else each.new).used_as for each in self._impact.changes]
        if change.kind is Kind.FIELD_ADDED:
            names = [change.new.owner, *(f"{name}=" for name in names)]
        elif change.kind in (Kind.PARAMETER_ADDED, Kind.PARAMETER_REMOVED):
            names += (f"{name}=" for name in re.split(", | and ", change.detail))
        elif change.kind is Kind.MOVED:
            names.append(change.detail)
        return Mark.of(role, names, part)
