"""Choosing a toolchain's version within the range that a project states."""

import re
from collections.abc import Callable, Collection

from packaging.specifiers import InvalidSpecifier, SpecifierSet

# The default, then newer ones, then older ones. Only Node's even versions have long-term support.
_PYTHONS = [f"3.{minor}" for minor in (*range(12, 30), *range(11, 5, -1))]
_NODES = [str(major) for major in (*range(22, 50, 2), *range(20, 8, -2))]

_LATEST = 999  # an image's tag stands for the latest release of its series
_VERSION = r"\d{1,4}(?:\.\d{1,4}){0,2}"
_BOUND = re.compile(rf"([<>!]=|[<>^~]|) ?v?({_VERSION})")


def python_within(wanted: str) -> str:
    return _first(_PYTHONS, wanted, _pip_allows)


def allows_python(wanted: str, series: str) -> bool:
    return _pip_allows(wanted, f"{series}.{_LATEST}")


def node_within(wanted: str) -> str:
    return _first(_NODES, wanted, _npm_allows)


def nearest(wanted: str, tested: Collection[str]) -> str:
    """Of the versions that a project tests, the first from `wanted` on, or else the newest."""
    ordered = sorted(tested, key=_numbers) or [wanted]
    return next((one for one in ordered if _numbers(one) >= _numbers(wanted)), ordered[-1])


def _first(series: list[str], wanted: str, allows: Callable[[str, str], bool]) -> str:
    """The first series that fits. A range too narrow for any gets the version that it names."""
    fitting = (one for one in series if allows(wanted, one + f".{_LATEST}" * (2 - one.count("."))))
    named = re.search(_VERSION, wanted)
    return next(fitting, named[0] if named else series[0])


def _pip_allows(wanted: str, version: str) -> bool:
    try:
        return version in SpecifierSet(wanted)
    except InvalidSpecifier:  # Poetry also has npm's `^`, `~` and `||`
        return _npm_allows(wanted, version)


def _npm_allows(wanted: str, version: str) -> bool:
    choices = re.sub(r"(\S+) - ", r">=\1 <=", " ".join(wanted[:200].split())).split("||")
    return any(
        all(_meets(_numbers(version), sign, _numbers(bound)) for sign, bound in _BOUND.findall(one))
        for one in choices
    )


def _meets(version: list[int], sign: str, bound: list[int]) -> bool:
    cut = version[: len(bound)]  # `20` stands for every 20.x
    return {
        "": cut == bound,
        "!=": cut != bound,
        "<": cut < bound,
        "<=": cut <= bound,
        ">": cut > bound,
        ">=": cut >= bound,
        "^": cut >= bound and cut[:1] == bound[:1],
        "~": cut >= bound and cut[:2] == bound[:2],
    }[sign]


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
