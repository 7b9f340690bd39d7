"""The folder that a task runner means by the name of a package."""

import json
import posixpath
from functools import cached_property, lru_cache

from mikado.diagnostics.paths import parents
from mikado.diagnostics.values import Project

_MOST_MANIFESTS = 2000


class Packages:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.folder = lru_cache(maxsize=5000)(self._look_up)

    def named(self, name: str) -> str | None:
        """The package's folder, which is empty for the root."""
        return self._by_name.get(name)

    def _look_up(self, printed: str) -> str | None:
        """The project's folder for a path: relative, absolute, or shortened as pnpm does."""
        root = self._project.root.rstrip("/")
        path = posixpath.normpath(printed)
        if path in (".", root):
            return ""
        path = path.removeprefix(f"{root}/")
        if self._project.files is None:
            return None if path.startswith(("/", "..")) else path
        if path.startswith("/"):  # the log comes from another checkout
            endings = (folder for folder in self._folders if path.endswith(f"/{folder}"))
            return max(endings, key=len, default=None)
        if path.startswith(".../"):
            found = [folder for folder in self._folders if folder.endswith(path[3:])]
            return found[0] if len(found) == 1 else None
        return path if path in self._folders else None

    @cached_property
    def _folders(self) -> set[str]:
        return parents(self._project.files or ())

    @cached_property
    def _by_name(self) -> dict[str, str]:
        manifests = [
            path
            for path in self._project.files or ()
            if path.rpartition("/")[2] in ("package.json", "project.json")  # the second is Nx's
            and "node_modules/" not in path
        ]
        # A fixture or a template may reuse a name, and lies deeper than the package itself.
        manifests.sort(key=lambda path: (path.count("/"), path))
        folders: dict[str, str] = {}
        for path in manifests[:_MOST_MANIFESTS]:
            try:
                folders.setdefault(
                    json.loads(self._project.read(path) or "")["name"], posixpath.dirname(path)
                )
            except (ValueError, LookupError, TypeError, RecursionError):
                continue
        return folders
