"""What inference finds: one ecosystem in one folder."""

from dataclasses import dataclass, field

from mikado.model.verdict import Extra, Fallback, Omission
from mikado.toolchains.workflows import Job


@dataclass(frozen=True)
class Project:
    """Its commands run in its own folder."""

    sources: tuple[str, ...]  # the files that gave the commands, the project file first
    image: str
    setup: tuple[str, ...] = ()
    build: tuple[str, ...] = ()
    extras: tuple[Extra, ...] = ()  # among those commands
    fallbacks: tuple[Fallback, ...] = ()
    tests: int = 0  # files, to tell the main project from the others
    version: str = ""  # a command that prints the toolchain's
    reports: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    job: Job | None = None  # that tests it
    scripts: tuple[str, ...] = ()  # that its commands run in turn
    passed_over: tuple[Omission, ...] = ()
    folder: str = ""
