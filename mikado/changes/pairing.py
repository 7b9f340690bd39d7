"""Which old declaration became which new one."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import lru_cache

from mikado.changes.modules import module_of
from mikado.syntax.outline import Declaration, Form, Trait

_TOKEN = re.compile(r"[\w$]+|\S")
_NEAR = 2  # lines
_MOST_COMPARED = 2500  # pairs of one round that share a key
_RENAMED, _MOVED, _MOVED_AND_RENAMED = 0.6, 0.3, 0.8  # the likeness that each needs

Pair = tuple[Declaration, Declaration]
_Key = Callable[[Declaration, str, str], Hashable]  # of a declaration, its module and its owner


class Pairing:
    """Pairs in rounds, from the surest to the most doubtful, and types before their members."""

    def __init__(
        self, old: Iterable[Declaration], new: Iterable[Declaration], moved: Mapping[str, str]
    ) -> None:
        self.pairs: list[Pair] = []
        self.removed, self.added = dict.fromkeys(old), dict.fromkeys(new)
        self._moved_files = moved
        self._types: dict[tuple[str, str], Declaration] = {}
        for is_type in (True, False):
            self._rounds(is_type)
            self._types = {(module_of(a.path), a.name): b for a, b in self.pairs}
        types = ((old.name, new.name) for old, new in self.pairs if old.is_type)
        self.renamed_types = {old: new for old, new in types if old != new}

    def home(self, old: Declaration) -> tuple[str, str]:
        """The module and owner that it has if it only follows its file or its owner."""
        if owner := self._types.get((module_of(old.path), old.owner)):
            return module_of(owner.path), owner.name
        return module_of(self._moved_files.get(old.path, old.path)), old.owner

    def _rounds(self, is_type: bool) -> None:
        rounds: list[tuple[_Key, float]] = [
            (lambda d, module, owner: (module, owner, _name(d), _signature(d)), 0),
            (lambda d, module, owner: (module, owner, _name(d)), 0),
            (lambda d, module, owner: (owner, _name(d)), 0),
            (
                lambda d, module, owner: (
                    module,
                    owner,
                    d.is_callable or Trait.COMPUTED in d.traits,
                ),
                _RENAMED,
            ),
            (lambda d, module, owner: (d.name.strip("_").lower(), d.is_callable), _MOVED),
            (lambda d, module, owner: (d.form, len(d.text) > 80 or d), _MOVED_AND_RENAMED),
        ]
        for key, least in rounds:
            alike: defaultdict[Hashable, tuple[list[Declaration], list[Declaration]]]
            alike = defaultdict(lambda: ([], []))
            for old in self.removed:
                if old.is_type == is_type:
                    alike[key(old, *self.home(old))][0].append(old)
            for new in self.added:
                if new.is_type == is_type:
                    alike[key(new, module_of(new.path), new.owner)][1].append(new)
            for olds, news in alike.values():
                self._pair(olds, news, least)

    def _pair(self, olds: list[Declaration], news: list[Declaration], least: float) -> None:
        if not least and (len(olds) == len(news) == 1 or len(olds) * len(news) > _MOST_COMPARED):
            candidates = list(zip(olds, news, strict=False))
        elif len(olds) * len(news) <= _MOST_COMPARED:
            scored = ((likeness(old, new), old, new) for old in olds for new in news)
            ranked = sorted(scored, key=lambda s: (-s[0], abs(s[1].first - s[2].first)))
            candidates = [(old, new) for score, old, new in ranked if score >= least]
        else:
            return
        for old, new in candidates:
            if old in self.removed and new in self.added:
                del self.removed[old], self.added[new]
                self.pairs.append((old, new))


def _name(declaration: Declaration) -> str:
    return "" if declaration.form is Form.CONSTRUCTOR else declaration.name


def _signature(declaration: Declaration) -> Hashable:
    return declaration.form, tuple(each.type for each in declaration.parameters)


def likeness(old: Declaration, new: Declaration) -> float:
    """From 0 to 1: the share of tokens that they have in common, whatever they are called."""
    if old.name != new.name and (old.form is Form.CONSTRUCTOR) != (new.form is Form.CONSTRUCTOR):
        return 0
    ours, theirs = _tokens(old.text, old.name), _tokens(new.text, new.name)
    shared = 2 * (ours & theirs).total() / (ours.total() + theirs.total() or 1)
    if old.path == new.path and abs(old.first - new.first) <= _NEAR and old.form is new.form:
        return (1 + 2 * shared) / 3  # what takes another's place is likely its successor
    return shared


@lru_cache(maxsize=512)
def _tokens(text: str, name: str) -> Counter[str]:
    """Words weigh more than punctuation, which all code shares."""
    tokens = Counter("_" if token == name else token for token in _TOKEN.findall(text))
    return Counter({token: n * (3 if len(token) > 1 else 1) for token, n in tokens.items()})
