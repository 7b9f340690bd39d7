"""The refs that one thread needs, and where a fetch found them."""

from collections.abc import Mapping
from dataclasses import dataclass

from mikado.history import Sha
from worker.git import refs
from worker.hints import Location


@dataclass(frozen=True)
class Fetched:
    head: Sha | None  # None if the branch is gone
    base: Sha
    default: Sha
    state: Sha | None
    kept: Mapping[str, Sha]  # the thread's other refs, by their full names
    shared: Mapping[str, Sha]  # every shared state, by its key


def wanted_refs(location: Location) -> dict[str, str]:
    return {
        "base": f"refs/heads/{location.base_branch}",
        "default": f"refs/heads/{location.default_branch}",
        "mikado/*": f"{refs.namespace(location.number)}/*",
        "shared/*": refs.shared("*"),
    } | ({"head": location.head} if location.head else {})


def as_fetched(number: int, found: Mapping[str, Sha]) -> Fetched:
    return Fetched(
        head=found.get("head"),
        base=found["base"],
        default=found["default"],
        state=found.get("mikado/state"),
        shared=shared_states(found),
        kept={
            refs.namespace(number) + name.removeprefix("mikado"): sha
            for name, sha in found.items()
            if name.startswith(("mikado/saved/", "mikado/scratch/"))
        },
    )


def shared_states(found: Mapping[str, Sha]) -> dict[str, Sha]:
    return {name[7:]: sha for name, sha in found.items() if name.startswith("shared/")}
