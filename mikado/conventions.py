"""A repository's habits that the bot's commits and graph have to fit."""

import re

from mikado.history import History, Sha

SUBJECTS_READ = 20

_CONVENTIONAL = re.compile(
    r"(?:build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(?:\(.+\))?!?: "
)
_COMMITLINT = re.compile(r"\.commitlintrc(?:\.\w+)?|commitlint\.config\.\w+")


def commitlint(history: History, commit: Sha) -> str | None:
    """The file that sets commitlint up, if there is one."""
    if found := sorted(filter(_COMMITLINT.fullmatch, history.files(commit))):
        return found[0]
    return "package.json" if "commitlint" in (history.text(commit, "package.json") or "") else None


def uses_conventional_commits(history: History, sha: Sha) -> bool:
    subjects: list[str] = []
    commit = history.commit(sha)
    while commit.parents and len(subjects) < SUBJECTS_READ:
        commit_of_subject = history.commit(commit.parents[-1]) if commit.is_merge else commit
        subjects.append(commit_of_subject.subject)
        commit = history.commit(commit.parents[0])
    is_usual = 2 * len(list(filter(_CONVENTIONAL.match, subjects))) > len(subjects)
    return is_usual or commitlint(history, sha) is not None


def conventional(subject: str) -> str:
    """As a Conventional Commit. A leaf changes no behaviour, unless its author says so."""
    if _CONVENTIONAL.match(subject):
        return subject
    is_capitalised = re.match(r"[A-Z][a-z]*(?: |$)", subject)  # and not a name such as HTTPClient
    return f"refactor: {subject[0].lower() + subject[1:] if is_capitalised else subject}"


def is_sphinx_source(history: History, commit: Sha, path: str) -> bool:
    """Whether Sphinx would read a file there, and warn that no toctree has it."""
    folders = (path[: at + 1] for at, mark in enumerate(path) if mark == "/")
    return any(not history.is_free(commit, f"{folder}conf.py") for folder in folders)
