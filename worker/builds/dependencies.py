"""Compiling a project's dependencies once, as the end of setup.

They then belong to setup's layer, which is put back before each build and which no build can reach.
Cargo goes by files' times, so it compiles none of the project's own code here: a stale copy could
pass for a later commit's.
"""

import re
from collections.abc import Iterator, Sequence

# What comes before the tool in its command, if that only chooses a folder or variables.
_LEAD = r"(?P<lead>(?:(?:cd|export) [^;&|\n]+&& *)*(?:\w+=[^\s;&|]* )*)"
_CARGO = re.compile(rf"{_LEAD}cargo(?: \+\S+)? (?:test|build|nextest run)(?P<options>[^;&|\n]*)")
_GO = re.compile(rf"{_LEAD}go (?:test|build|vet)(?P<options>[^;&|\n]*)")
_CARGO_OPTION = re.compile(
    r" (?:--release|--workspace|--all|--all-features|--no-default-features"
    r"|(?:--features|-F|--profile|--target|--package|-p|--exclude|--manifest-path)"
    r"""[ =](?:"[^"$`]*"|'[^']*'|[\w,./-]+))(?!\S)"""
)
_GO_OPTION = re.compile(r" (?:-race|-trimpath|-gcflags=-e|-tags[ =][\w,.]+)(?!\S)")

# Cargo calls the wrapper for the workspace's own crates alone. It answers questions, and no more.
_REFUSE_OWN = (
    """printf '%s\\n' '#!/bin/sh' 'case "$*" in *--emit=*) exit 1;; esac; exec "$@"' """
    '> "$TMPDIR/refuse" && chmod +x "$TMPDIR/refuse" '
    '&& export RUSTC_WORKSPACE_WRAPPER="$TMPDIR/refuse"'
)
_ALL_ERRORS = " -gcflags=-e"  # applies to the named packages, so never to dependencies
# Go asks git for a version to stamp, and whatever asks git may have read every file.
_WITHOUT_GIT = 'export GOFLAGS="$GOFLAGS -buildvcs=false"'
_FOREIGN = "'{{if not (or .ForTest (and .Module .Module.Main))}}{{.ImportPath}}{{end}}'"


def for_cargo(build: Sequence[str]) -> list[str]:
    """A dependency's build script runs, and may be the commit's: what this reads must count."""
    return [
        f"{_REFUSE_OWN} && {lead}cargo build --offline --all-targets --keep-going{options}"
        for lead, options in _uses(build, _CARGO, _CARGO_OPTION)
    ]


def for_go(build: Sequence[str]) -> list[str]:
    """This compiles and vets every source, but runs none. Go's cache goes by content."""
    return [
        f"{_WITHOUT_GIT}; "
        f'({lead}go list -e -deps -test{options} -f {_FOREIGN} ./...) > "$TMPDIR/imports"; '
        f'({lead}go build{options.replace(_ALL_ERRORS, "")} fmt $(cat "$TMPDIR/imports")); '
        f"{lead}go test -exec=true -count=1{options} ./..."
        for lead, options in _uses(build, _GO, _GO_OPTION)
    ]


def _uses(
    build: Sequence[str], tool: re.Pattern[str], option: re.Pattern[str]
) -> Iterator[tuple[str, str]]:
    calls = (found for command in build if (found := tool.match(command)))
    own = ((call["lead"], call["options"].partition(" -- ")[0]) for call in calls)
    yield from dict.fromkeys((lead, "".join(option.findall(words))) for lead, words in own)
