"""What an error message says is wrong, in the same terms for every tool."""

import posixpath
import re
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from mikado.diagnostics.phrases import PHRASES, Kind

CALLS = (Kind.TOO_FEW, Kind.TOO_MANY, Kind.SIGNATURE)
MISSING = (Kind.MODULE, Kind.NAME, Kind.MEMBER)

_QUOTES = str.maketrans(dict.fromkeys('"`‘’“”', "'"))
_BUILT_IN = re.compile(
    r"(?:str|string|String|int|Integer|float|double|number|bool|boolean|bytes|list|dict|tuple|set"
    r"|long|Long|None|undefined|null|void|never|[uif]\d+|u?int\d+|float\d+|[ui]size|error|Vec"
    r"|Promise|Option|Optional|Result|coroutine|generator|Decimal|Literal|List|Array)"
)
_SUGGESTION = re.compile(
    r"(?:[Dd]id you mean(?: to write)?:?|maybe) '(\w+)'|but does have \w+ (\w+)"
)
_FILE_SUFFIX = re.compile(r"(?:/index)?\.(?:[cm]?[jt]sx?|json|h|hpp|hh|c|cc|cpp|o)$")
_CALL = re.compile(r"(?<![\w$])([A-Za-z_$][\w$]*+)(?:<[^()]{0,80}>)?\(")
_KEYWORDS = frozenset({"if", "for", "while", "switch", "return", "function", "async", "catch"})


@dataclass(frozen=True)
class Fault:
    kind: Kind
    name: str = ""  # what is missing, or the function called
    owner: str = ""  # the type or module that lacks it
    types: tuple[str, ...] = ()  # of a mismatch: the one found, then the one expected
    suggestion: str = ""  # the tool's "did you mean"

    @property
    def subject(self) -> str:
        """The name as people say it: a module without its folders."""
        return re.split(r"[/.]|::", self.name)[-1] if self.kind is Kind.MODULE else self.name


@lru_cache(maxsize=4096)
def classify(message: str) -> Fault:
    text = message.translate(_QUOTES)
    for kind, phrase in _phrases():
        if found := phrase.search(text):
            parts = {key.rstrip("2"): value for key, value in found.groupdict().items() if value}
            suggestion = _SUGGESTION.search(text)
            fault = _fault(kind, parts)
            return (
                replace(fault, suggestion=suggestion[1] or suggestion[2]) if suggestion else fault
            )
    return Fault(Kind.OTHER)


def module_path(name: str, importer: str | None) -> str:
    """The same for every way to spell an import of one module."""
    if name.startswith(("./", "../")) and importer:
        return posixpath.normpath(posixpath.join(posixpath.dirname(importer), name))
    return name


def is_built_in(type_name: str) -> bool:
    return bool(_BUILT_IN.fullmatch(type_name))


def shape(message: str) -> str:
    """The message without the values that differ from one test to the next."""
    return re.sub(r"\d+", "0", message)[:200]


def callee(source: str, column: int | None, *, at_argument: bool) -> str:
    """The function whose call starts at the column, or whose arguments hold it."""
    calls = [call for call in _CALL.finditer(source) if call[1] not in _KEYWORDS]
    at = (column or 1) - 1
    if at_argument and column:
        depth = 0
        for index in range(min(at, len(source)) - 1, -1, -1):
            depth += (source[index] == ")") - (source[index] == "(")
            if depth < 0:
                return next((call[1] for call in calls if call.end() == index + 1), "")
        return ""
    return next((call[1] for call in calls if call.end() > at), "")


def _fault(kind: Kind, parts: dict[str, str]) -> Fault:
    name, owner = parts.get("name", ""), parts.get("owner", "")
    if "want" in parts and _arity(parts["got"]) > _arity(parts["want"]):
        kind = Kind.TOO_MANY
    if kind is Kind.MODULE:
        return Fault(kind, _FILE_SUFFIX.sub("", name).removeprefix("crate::"))
    if kind is Kind.LINT:
        return Fault(kind, name)
    if kind is Kind.NAME:
        return Fault(kind, _bare(name), _FILE_SUFFIX.sub("", owner))
    if kind is Kind.MEMBER and is_built_in(_bare(owner)):
        return Fault(Kind.TYPE, types=(_bare(owner),))
    types = tuple(_bare(parts[role]) for role in ("actual", "expected") if role in parts)
    return Fault(kind, _bare(name), _bare(owner), types)


def _bare(name: str) -> str:
    """`Store` for `*store.Store`, `const struct Store`, `Store<T>` or `Store.__init__`."""
    name = re.sub(r"^(?:type\[|typeof )|\.__(?:init|new)__$|\(\.*\)|^\(|\)$", "", name)
    if name.startswith(("{", "struct{")):
        return ""
    name = name.replace("NoneType", "None")
    if absent := re.search(r"\| (undefined|null|None)$", name):
        return absent[1]
    if literal := re.match(r"Literal\[(['\dTF-])", name):
        return {"'": "str", "T": "bool", "F": "bool"}.get(literal[1], "int")
    if name.endswith("[]") or name.startswith("[]"):
        return "list"
    words = re.findall(r"[\w$]+", re.split(r"(?<=\w)[<\[(]| \|", name, maxsplit=1)[0])
    return words[-1] if words else ""


def _arity(arguments: str) -> int:
    if arguments.isdecimal():
        return int(arguments[:9])
    return 0 if arguments == "no arguments" else re.sub(r"<[^>]*>", "", arguments).count(",") + 1


@cache
def _phrases() -> list[tuple[Kind, re.Pattern[str]]]:
    return [(kind, re.compile(phrase)) for kind, phrase in PHRASES]
