"""The nodes for one impact: make room, then move the implementers and the callers over."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from mikado.changes import Kind
from mikado.changes.change import GONE
from mikado.diagnostics import Cause
from mikado.diagnostics.evidence import Error
from mikado.diagnostics.faults import CALLS
from mikado.diagnostics.titles import listed
from mikado.planning import implementers, parts, recipes, wording
from mikado.planning.blame import is_test_failure
from mikado.planning.impact import Impact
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
from mikado.planning.survey import Survey
from mikado.syntax import Language

_MOST_IMPLEMENTERS = 12  # with a node each
_TESTS_APART = (Kind.PARAMETER_ADDED, Kind.FIELD_ADDED)


class Chain(NamedTuple):
    impact: Impact
    expansion: Node | None
    migrations: list[Node]

    @property
    def nodes(self) -> list[Node]:
        return [self.expansion, *self.migrations] if self.expansion else self.migrations


class Planner:
    def __init__(
        self, impact: Impact, survey: Survey, cause_of: Callable[[Sequence[Error]], Cause | None]
    ) -> None:
        self._impact, self._survey, self._cause_of = impact, survey, cause_of
        self._change, self._recipe = impact.change, recipes.recipe(impact.change)

    def chain(self) -> Chain:
        if self._change.kind is Kind.BODY:
            return Chain(self._impact, None, [self._behaviour()])
        if self._change.kind is Kind.MEMBER_REQUIRED:
            return self._new_members()
        updates = list(self._updates())
        migrations = list(self._migrations())
        expansion = self._expansion(self._expand_title())
        for node in migrations:
            node.require(updates)
        for node in (*updates, *migrations):
            node.require(filter(None, [expansion]))
        return Chain(self._impact, expansion, updates + migrations)

    def _expand_title(self) -> str:
        change = self._change
        if change.kind is Kind.MOVED and change.new.owner:
            declared = (d for edit in self._survey.edits for d in edit.before.declarations)
            if all(each.name != change.new.owner for each in declared):
                hosts = (d for d in self._survey.named(change.new.owner) if d.is_type)
                if any(self._survey.wrote(host.path, host.first) for host in hosts):
                    return recipes.EXTRACT
        return self._recipe.expand

    def _expansion(self, template: str) -> Node | None:
        if not template:
            return None
        impact = self._impact
        places = [self._survey.place(c.new.path, c.new.first) for c in impact.changes]
        inside = [error for error in impact.errors if self._is_inside(error)]
        node = with_evidence(self._title(template), self._mark(EXPAND), inside, places)
        node.reason = reason(inside or impact.errors, impact.uses or places)
        return node

    def _is_inside(self, error: Error) -> bool:
        """Whether it is for the step that makes room to fix. A test's failure never is."""
        at = error.file, error.diagnostic.line
        is_held = any(change.new.holds(*at) for change in self._impact.changes)
        return is_held and bool(self._recipe.expand) and not is_test_failure(error)

    def _updates(self) -> Iterator[Node]:
        """Overriding methods follow a new signature before any caller relies on it."""
        methods = self._impact.overriding
        if methods and self._recipe.clause and self._recipe.expand:
            owners = listed(each.owner for each in methods)
            title = self._title(recipes.UPDATE_IMPLEMENTERS, implementers=owners)
            errors = [error for error in self._impact.errors if self._is_of_overriding(error)]
            places = [self._survey.place(each.path, each.first) for each in methods]
            yield with_evidence(title, self._mark(IMPLEMENT), errors, places)

    def _is_of_overriding(self, error: Error) -> bool:
        methods = self._impact.overriding if self._recipe.clause and self._recipe.expand else []
        at = error.file, error.diagnostic.line
        is_accused = implementers.accused(error, self._survey) in {each.owner for each in methods}
        is_an_adapted_call = error.own and error.fault.kind in CALLS
        return bool(methods) and (
            is_accused or is_an_adapted_call or any(each.holds(*at) for each in methods)
        )

    def _migrations(self) -> Iterator[Node]:
        impact, survey = self._impact, self._survey
        errors = [e for e in impact.errors if not (self._is_inside(e) or self._is_of_overriding(e))]
        at = {survey.place(e.file, e.diagnostic.line) for e in errors if self._is_at_a_user(e)}
        places = sorted({*at, *impact.uses}, key=lambda place: (place.path, place.line or 0))
        if self._change.kind in GONE:
            places += [survey.place(each.path, each.first) for each in impact.overriding]
        if not places and not errors:
            return
        tests_apart = self._change.kind in _TESTS_APART and len(self._change.differences) == 1
        divided = parts.divide(places, survey.tree.read, tests_apart=tests_apart) or {"": []}
        homes = {(place.path, place.line): name for name, part in divided.items() for place in part}
        first = next(iter(divided))
        for name, part in divided.items():
            own = [e for e in errors if homes.get((e.file, e.diagnostic.line), first) == name]
            is_main = name != "in tests" and len(divided.keys() - {"in tests"}) == 1
            label = "" if is_main or (len(divided) == 1 and not tests_apart) else name
            who = name.removeprefix("in ").replace("all its users", "all callers") or "the callers"
            title = self._title(self._migrate_title(part), where=name, who=who)
            node = with_evidence(title, self._mark(MIGRATE, label), own, part)
            node.cause = self._cause_of(own)
            yield node

    def _is_at_a_user(self, error: Error) -> bool:
        """A test may fail far from the code that has to change."""
        if not is_test_failure(error) or not self._impact.uses:
            return bool(error.file)
        changes, line = self._impact.changes, error.diagnostic.line
        is_mentioned = any(self._survey.mentions(error.file, c.old.used_as) for c in changes)
        return is_mentioned and not any(change.new.holds(error.file, line) for change in changes)

    def _migrate_title(self, places: Sequence[Place]) -> str:
        old = self._change.old
        if self._change.kind is Kind.IMPORT_REMOVED and all(
            place.path != old.path for place in places
        ):
            return recipes.RE_EXPORTED
        return self._recipe.migrate

    def _new_members(self) -> Chain:
        impact = self._impact
        found = implementers.lacking(impact.changes, impact.errors, self._survey)
        language = self._change.new.language
        needs_room = language is Language.RUST or not all(each.name for each in found)
        expansion = self._expansion(recipes.DEFAULT_MEMBER.get(language, "") if needs_room else "")
        groups = [[each] for each in found]
        if len(found) > _MOST_IMPLEMENTERS:
            places = [each.place for each in found]
            divided = parts.divide(places, self._survey.tree.read, tests_apart=True)
            groups = [[each for each in found if each.place in part] for part in divided.values()]
        nodes = [self._implementation(group) for group in groups]
        for node in nodes:
            node.require(filter(None, [expansion]))
        return Chain(impact, expansion, nodes)

    def _implementation(self, group: Sequence[implementers.Implementer]) -> Node:
        interface = self._change.new.owner
        names = [each.name or f"the {interface} of {each.place.path}" for each in group]
        who = listed(names) if len(names) <= 3 else f"{len(names)} implementers of {interface}"
        places = [each.place for each in group]
        if len(names) > 3:
            who += f" {parts.where(places, many='such as ' + names[0])}"
        errors = [error for each in group for error in each.errors]
        title = self._title(self._recipe.migrate, where=f"in {who}")
        mark = Mark.of(IMPLEMENT, [*(c.new.name for c in self._impact.changes), names[0]])
        return with_evidence(title, mark, errors, places)

    def _behaviour(self) -> Node:
        errors = self._impact.errors
        tests = [test for error in errors for test in error.diagnostic.tests]
        around = (self._survey.around(error.file, error.diagnostic.line) for error in errors)
        names = tests or [each.name for each in around if each] or [e.file for e in errors]
        title = wording.title(self._recipe.migrate, self._impact, self._survey.tree, names)
        places = [self._survey.place(e.file, e.diagnostic.line) for e in errors if e.file]
        node = with_evidence(title, self._mark(MIGRATE, "its tests"), errors, places)
        node.cause = self._cause_of(errors)
        return node

    def _title(self, template: str, **given: str) -> str:
        return wording.title(template, self._impact, self._survey.tree, (), **given)

    def _mark(self, role: str, part: str = "") -> Mark:
        change = self._change
        names = [each.new.used_as for each in self._impact.changes]
        if change.kind is Kind.FIELD_ADDED:
            names.append(change.new.owner)
        elif change.kind in (Kind.PARAMETER_ADDED, Kind.PARAMETER_REMOVED, Kind.MOVED):
            names.append(change.detail)
        return Mark.of(role, names, part)
