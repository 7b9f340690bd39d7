"""What a package's scripts run, part by part."""

import re
from collections.abc import Iterator

from mikado.toolchains.tree import Table, table

_RUNNER = (
    r"(?<![\w.-])(?:_?mocha|jest|vitest|ava|tape?|uvu|jasmine|qunit|lab|borp|bnt"
    r"|(?:node|tsx) .*--test|bun test|react-scripts test)(?:\.js)?(?=\s|$)"
)
_CALL = re.compile(
    r"(?:npm|pnpm|yarn|bun|node --run)(?: -s| --silent)?(?: run(?:-script)?)?(?: -s| --silent)?"
    r" ([\w:.-]+)(?: -s| --silent)?"
)
_CALLS = re.compile(r"(?:npm-run-all2?|run-[sp]|concurrently|pnpm(?: run)?) (.*)")
_NO_TEST = re.compile(
    r"(npx |\S*/\.bin/)?(eslint|xo|standard|semistandard|prettier|biome|oxlint|oxfmt|tslint|jshint"
    r"|jscs|eclint|tsd|dtslint|attw|publint|size-limit|cspell|knip|evalmd|markdownlint\S*|stylelint"
    r"|tsc|tstyche|(c8|nyc|istanbul) (check-coverage|report))(\s|$)"
)
ONLINE = re.compile(
    r"(npx )?(aud|codecov|coveralls|snyk)(\s|$)|(npx|p?npm|yarn) (.* )?audit(\s|$)|.*\| *coveralls"
    r"|(npx|pnpm dlx|yarn dlx) (-\S+ )*\S+@"  # a version of its own is downloaded
)
BROWSER = re.compile(
    r"(npx |cross-env \S+ )?(karma|playwright|cypress|wdio|web-test-runner|testem|zuul|airtap)\s"
)
_COVERAGE_TOOL = re.compile(rf"(?<!\S)(?:c8|nyc) (?:\S+ )*?(?={_RUNNER}|node |npm |cross-env )")
_COVERAGE_OPTION = re.compile(r" --(?:coverage(?: \d+)?|watch|watchAll|bail)(?=\s|$)")


def scripts_of(package: Table) -> dict[str, str]:
    return {
        name: script.replace("\0", "")[:4000]
        for name, script in table(package, "scripts").items()
        if isinstance(script, str) and "no test specified" not in script.lower()
    }


def parts_of(scripts: dict[str, str], name: str, depth: int = 0) -> Iterator[str]:
    """What a script runs, with its hooks and the scripts that it calls."""
    for script in filter(None, map(scripts.get, (f"pre{name}", name, f"post{name}"))):
        is_whole = re.search(
            r"""["'(][^"')]*&&|\|\||;|(^|&& *)(cd|export) """,
            re.sub(r"(['\"])[^&'\"]*\1", "", script),
        )
        pieces = [script] if is_whole else script.split("&&")
        for part in map(str.strip, pieces if len(pieces) <= 12 else [script]):
            called = [one for one in _called(part, scripts) if one != name] if depth < 3 else []
            if not called:
                yield part
            for one in called:
                yield from parts_of(scripts, one, depth + 1)


def tests_among(parts: list[str]) -> list[str]:
    """Those that call a known test runner, or else all that are not known to be something else."""
    others = [part for part in parts if not _NO_TEST.match(part)]
    return [part for part in others if re.search(_RUNNER, part)] or others


def without_coverage(part: str) -> str:
    """Its thresholds hold only on the team's version of Node, and with all their tests."""
    return _COVERAGE_OPTION.sub("", _COVERAGE_TOOL.sub("", part))


def _called(part: str, scripts: dict[str, str]) -> list[str]:
    if (call := _CALL.fullmatch(part)) and call[1] in scripts:
        return [call[1]]
    calls = _CALLS.fullmatch(part)
    words = [word.strip("'\"") for word in calls[1].split() if word[0] != "-"] if calls else []
    named = [[name for name in scripts if _is_meant(word, name)] for word in words]
    called = [name for names in named for name in names]
    return called if all(named) and len(called) <= 12 else []


def _is_meant(word: str, name: str) -> bool:
    """As by npm-run-all's `test:*`, concurrently's `npm:test:*` or pnpm's `/^test:/`."""
    if start := re.fullmatch(r"/\^([\w:-]+)(?:\.[*+])?/", word):
        return name.startswith(start[1])
    prefix, star, rest = re.sub(r"^(p?npm|yarn):", "", word).partition("*")
    if not star:
        return name == prefix
    is_deep = ":" in name.removeprefix(prefix)
    return name.startswith(prefix) and (rest == "*" or not (rest or is_deep))
