"""Telling a library from a module that the project has yet to write."""

import posixpath
import re
import sys
from functools import cached_property

from mikado.changes.modules import full_name, module_of
from mikado.diagnostics.change import Change
from mikado.planning.tree import Tree
from mikado.syntax.outline import Language, language_of

_MANIFEST = re.compile(
    r"(?:^|/)(?:pyproject\.toml|setup\.(?:py|cfg)|Pipfile|[\w-]*requirements[\w/-]*\.(?:txt|in)"
    r"|package\.json|go\.mod|Cargo\.toml|pom\.xml|build\.gradle(?:\.kts)?|libs\.versions\.toml)$"
)
_MOST_MANIFESTS = 50
_RUST_ROOTS = {"crate", "self", "super", "std", "core", "alloc"}


def is_manifest(path: str) -> bool:
    return bool(_MANIFEST.search(path))


def is_lock_file(path: str) -> bool:
    return path.endswith((".lock", "-lock.json", "-lock.yaml", "go.sum"))


def is_added(library: str, diff: Change) -> bool:
    """Whether an attempt has written it into a manifest."""
    manifests = (file for file in diff.files if is_manifest(file.new))
    return any(_is_listed(library, line) for file in manifests for line in file.added.values())


def _is_listed(library: str, manifests: str) -> bool:
    return library.lower().replace("-", "_") in manifests.lower().replace("-", "_")


class Libraries:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def providing(self, module: str, importer: str) -> str:
        """The library that an import names. Empty for the project's own and the standard one."""
        match language_of(importer):
            case Language.PYTHON:
                return self._python(module.partition(".")[0], importer)
            case Language.TYPESCRIPT:
                name = "/".join(module.split("/")[: 1 + module.startswith("@")])
                is_own = bool(re.match(r"[.~#/]|@/|node:", module)) or self._has_folder(name)
                return "" if is_own or f'"name": "{name}"' in self._manifests else name
            case Language.GO:
                own = re.findall(r"^module (\S+)", self._manifests, re.MULTILINE)
                is_own = any(f"{module}/".startswith(f"{name}/") for name in own)
                return module if "." in module.partition("/")[0] and not is_own else ""
            case Language.RUST:
                name = module.partition("::")[0]
                is_own = name in _RUST_ROOTS or not name.islower() or any(self._modules(name))
                return "" if is_own or self.is_own_crate(name) else name
            case Language.JAVA:
                vendor = "/".join(module.split(".")[:2])
                is_own = f"{vendor}/".startswith("/".join(module_of(importer).split("/")[:2]) + "/")
                return "" if is_own or module.startswith("java.") else module
        return ""

    def is_own_crate(self, name: str) -> bool:
        return name in self._crates

    def is_declared(self, library: str) -> bool:
        return _is_listed(library, self._manifests)

    def _python(self, name: str, importer: str) -> str:
        if not name or name in sys.stdlib_module_names:
            return ""
        files = self._tree.files
        if any(full_name(path, files).partition(".")[0] == name for path in self._modules(name)):
            return ""
        # Scripts that lie side by side import each other by their bare names.
        is_a_script = not self._manifests and "." not in full_name(importer, files)
        return "" if is_a_script and not self._has_packages else name

    def _modules(self, name: str) -> list[str]:
        """Source files that are called so, or lie in a folder that is."""
        near = (path for path in self._tree.files if name in path and language_of(path))
        return [path for path in near if name in posixpath.splitext(path)[0].split("/")]

    def _has_folder(self, name: str) -> bool:
        return any(path.startswith((f"{name}/", f"src/{name}/")) for path in self._tree.files)

    @cached_property
    def _crates(self) -> set[str]:
        sections = self._manifests.split("[package]")[1:]
        named = (name for text in sections for name in re.findall(r'\bname *= *"(.+?)"', text)[:1])
        return {"crate", *(name.replace("-", "_") for name in named)}

    @cached_property
    def _has_packages(self) -> bool:
        return any(path.endswith("/__init__.py") for path in self._tree.files)

    @cached_property
    def _manifests(self) -> str:
        paths = sorted(filter(is_manifest, self._tree.files), key=lambda p: (p.count("/"), p))
        return "\n".join(self._tree.read(path) or "" for path in paths[:_MOST_MANIFESTS])
