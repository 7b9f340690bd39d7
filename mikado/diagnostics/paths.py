"""Which of the project's files a path in a log means."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from urllib.parse import unquote

from mikado.diagnostics.findings import Frame
from mikado.diagnostics.values import Project

_TEST_PATH = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|__mocks__|testdata|e2e)/"
    r"|(?:^|/)(?:test_[^/]*|tests?\.\w+|conftest\.py)$"
    r"|(?:[._-](?:tests?|spec)|[a-z0-9](?:Tests?|IT))\.\w+$"
)
_FOREIGN = re.compile(
    r"(?:^|/)(?:node_modules|site-packages|dist-packages|\.?venv|\.tox|\.nox|\.cargo|\.rustup"
    r"|vendor|pkg/mod|lib/python[\d.]+)/|^(?:node:|internal/.*\.js$|/rustc/|/usr/(?:lib|include))"
    r"|/hostedtoolcache/|^library/(?:core|std|alloc)/|^_testmain\.go|[<>]"
)
_RUNNER = re.compile(r"/(?:home/runner/work|Users/runner/work|__w)/([^/]+)/\1/")  # GitHub's
_MOUNT = re.compile(r"/(?:(?:usr/src/|github/)?(?:app|code|src|workspace))/")  # usual in images
_MANIFESTS = ("package.json", "pyproject.toml", "setup.py", "go.mod", "Cargo.toml", "pom.xml")
_COMPILED = re.compile(r"(.*?)\b(?:dist|build|out|lib)[\w-]*/(.+)\.([cm]?)jsx?")


def is_test_path(path: str) -> bool:
    return bool(_TEST_PATH.search(path))


def stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def parents(paths: Iterable[str]) -> set[str]:
    """Every folder that leads to one of the paths."""
    found: set[str] = set()
    for folder in {parent(path) for path in paths}:
        while folder and folder not in found:
            found.add(folder)
            folder = parent(folder)
    return found


class Places:
    """Resolves a tool's paths against the tracked files, or by their looks if those are unknown."""

    def __init__(self, project: Project) -> None:
        self._root = project.root.rstrip("/") + "/"
        self._files = None if project.files is None else frozenset(project.files)
        self._resolve = lru_cache(maxsize=20_000)(self._look_up)

    def locate(self, frame: Frame, directory: str) -> Frame | None:
        """The frame with the project's own path, or None if it is not in the project."""
        path, compiled = self._resolve(frame.path, directory, frame.package)
        if path is None:
            return None
        if compiled:  # the line is that of the compiler's output
            return Frame(path, None, frame.column, frame.source)
        return frame if path == frame.path else Frame(path, *frame[1:])

    def package_of(self, path: str) -> str:
        """The folder of the package that holds a file, such as a report."""
        folder, files = path.removeprefix(self._root), self._files or ()
        while folder := folder.rpartition("/")[0]:
            if any(f"{folder}/{manifest}" in files for manifest in _MANIFESTS):
                break
        return folder

    def relative(self, text: str) -> str:
        """The text without the build's directory, which differs from one build to the next."""
        if self._root == "/" or self._root not in text:
            return text
        return re.sub(rf"(?<![\w./-])(?:file://)?{re.escape(self._root)}", "", text)

    def _look_up(self, printed: str, directory: str, package: str) -> tuple[str | None, bool]:
        if printed.startswith("file://"):
            printed = unquote(printed.removeprefix("file://")).partition("?")[0]
        if printed.startswith("node:"):
            return None, False
        path = posixpath.normpath(posixpath.join(self._root, directory, printed))
        path = path.removeprefix(self._root)
        if checkout := _RUNNER.match(path):
            path = path[checkout.end() :]
        if self._files is not None and not package:
            # Some runners enter a package's folder, and still print paths from the root.
            for candidate in (path, posixpath.normpath(printed)):
                if candidate in self._files:
                    return candidate, False
        if _FOREIGN.search(path):
            return self._installed_from(path), False
        if self._files is None:
            return (None if path.startswith("/") else path), False
        if not printed.startswith("/") and (found := self._ending_in(printed, directory, package)):
            return found, False
        if path.startswith("/"):
            return self._in_another_checkout(path, self._files), False
        return self._source_of(path, self._files), True

    def _installed_from(self, path: str) -> str | None:
        """tox and `pip install .` test a copy of the project's own package."""
        _, found, module = path.rpartition("/site-packages/")
        if not (found and "/" in module):
            return None
        package = module.partition("/")[0]
        same = self._by_name[posixpath.basename(module)]
        own = [p for p in same if p == module or f"/{p}".endswith(f"/src/{module}")]
        return own[0] if len(own) == 1 and not is_test_path(f"{package}/") else None

    def _ending_in(self, printed: str, directory: str, package: str) -> str | None:
        ending = "/" + re.sub(r"^(?:\.\.?/)+", "", printed)
        found = [p for p in self._by_name[posixpath.basename(ending)] if f"/{p}".endswith(ending)]
        if package:
            shared = {path: _shared_folders(path, package) for path in found}
            if printed.endswith(".go"):  # an import path starts with the module's own name
                best = max(shared.values(), default=0)
                found = [path for path in found if shared[path] == best]
                found = [path for path in found if "/" not in path] or found if not best else found
            else:
                whole = package.count("/") + 1
                found = [p for p in found if shared[p] == whole or "/" not in p]
        found = [path for path in found if path.startswith(f"{directory}/")] or found
        return found[0] if len(found) == 1 else None

    @staticmethod
    def _in_another_checkout(path: str, files: frozenset[str]) -> str | None:
        parts = path.split("/")
        endings = ["/".join(parts[start:]) for start in range(1, len(parts) - 1)]
        if mount := _MOUNT.match(path):  # elsewhere, a file's name alone proves too little
            endings.append(path[mount.end() :])
        return next((ending for ending in endings if ending in files), None)

    @staticmethod
    def _source_of(path: str, files: frozenset[str]) -> str | None:
        if not (compiled := _COMPILED.fullmatch(path)):
            return None
        package, name, flavour = compiled.groups()
        sources = (
            f"{package}{folder}{name}.{suffix}"
            for folder in ("", "src/")
            for suffix in (f"{flavour}ts", "tsx", f"{flavour}js", "jsx")
        )
        return next((source for source in sources if source in files), None)

    @cached_property
    def _by_name(self) -> defaultdict[str, list[str]]:
        index = defaultdict(list)
        for path in self._files or ():
            index[posixpath.basename(path)].append(path)
        return index


def _shared_folders(path: str, package: str) -> int:
    """How many of the file's innermost folders are also the package's."""
    return len(posixpath.commonprefix([path.split("/")[-2::-1], package.split("/")[::-1]]))
