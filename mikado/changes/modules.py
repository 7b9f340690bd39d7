"""How each language maps files to the modules that code imports."""

import posixpath
import re
import sys
from collections.abc import Collection
from functools import lru_cache

from mikado.syntax.outline import Declaration, Form, Import, Language, language_of

_BY_FOLDER = (Language.GO, Language.JAVA)
_INDEX = re.compile(r"(?:^|/)(?:__init__|index|mod|lib|main)$")
_SUFFIX = re.compile(r"(?:\.d)?\.(?:pyi?|[cm]?[jt]sx?|rs)$")
_SOURCE_ROOT = re.compile(r"^(?:.*/)?(?:src/(?:\w+/java/)?|java/)|^(?:lib|tests?)/(?=.*\.java$)")


@lru_cache(maxsize=4096)
def module_of(path: str) -> str:
    """What files that share a namespace have in common: a folder, or the file without suffix."""
    if language_of(path) in _BY_FOLDER:
        rooted = _SOURCE_ROOT.sub("", path) if path.endswith(".java") else path
        return posixpath.dirname(rooted)
    return _INDEX.sub("", _SUFFIX.sub("", path))


def is_by_folder(path: str) -> bool:
    return language_of(path) in _BY_FOLDER


def is_index(path: str) -> bool:
    """Whether the file speaks for its folder."""
    return not is_by_folder(path) and bool(_INDEX.search(_SUFFIX.sub("", path)))


def short_name(path: str) -> str:
    """The word by which code qualifies the module's names."""
    return posixpath.basename(module_of(path))


def spelling(declaration: Declaration) -> str:
    """The word that code writes for it."""
    is_module = declaration.form is Form.MODULE
    return short_name(declaration.path).partition(".")[0] if is_module else declaration.used_as


def full_name(path: str, files: Collection[str]) -> str:
    """The module as its programmers would call it."""
    module = module_of(path)
    match language_of(path):
        case Language.PYTHON:
            folders = module.split("/")
            packages = (n for n in range(len(folders)) if _is_package(folders[: n + 1], files))
            top = next(packages, None)
            return ".".join(
                _SOURCE_ROOT.sub("", module).split("/") if top is None else folders[top:]
            )
        case Language.RUST:
            return "::".join(["crate", *_SOURCE_ROOT.sub("", f"{module}/").split("/")[:-1]])
        case Language.JAVA:
            return module.replace("/", ".") or "the default package"
        case Language.GO:
            return f"package {module}" if module else "the root package"
    return path


def _is_package(folders: list[str], files: Collection[str]) -> bool:
    return "/".join([*folders, "__init__.py"]) in files


@lru_cache(maxsize=4096)
def target(module: str, importer: str) -> str:
    """An imported module as a path without suffix. Only its end is known, unless it is relative."""
    folder = posixpath.dirname(importer)
    match language_of(importer):
        case Language.PYTHON:
            name = module.lstrip(".")
            path, dots = name.replace(".", "/"), len(module) - len(name)
            return _joined(folder, "../" * (dots - 1) + path) if dots else path
        case Language.TYPESCRIPT:
            path = _joined(folder, module) if module.startswith(".") else module
            return _INDEX.sub("", _SUFFIX.sub("", re.sub(r"^[@~#]/?", "", path)))
        case Language.RUST:
            return _rust_target(module.split("::"), importer)
        case Language.JAVA:
            return module.replace(".", "/")
    return module


def _rust_target(path: list[str], importer: str) -> str:
    if path[0] in ("self", "super"):
        steps = ({"self": ".", "super": ".."}.get(step, step) for step in path)
        return _joined(module_of(importer), "/".join(steps))
    return "/".join(["src", *path[1:]]) if path[0] == "crate" else "/".join(path)


def _joined(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path)).removesuffix(".")


def is_from(module: str, importer: str, path: str) -> bool:
    """Whether `module`, as the importer writes it, means the file at `path`."""
    wanted, actual = f"/{target(module, importer)}", f"/{module_of(path)}"
    match language_of(importer):
        case Language.GO:  # it starts with the module's name, which is all that the root has
            return wanted.endswith(actual) or (actual == "/" and _may_be_go_root(module))
        case Language.RUST:  # it may start with the crate's name
            inner = "/".join(module.split("::")[1:])
            is_rooted = module.partition(":")[0] in ("std", "core", "crate", "self", "super")
            return actual.endswith(wanted) or (
                not is_rooted and actual.endswith(f"/src/{inner}".rstrip("/"))
            )
        case Language.PYTHON if module.partition(".")[0] in sys.stdlib_module_names:
            return False
    return actual == wanted if module.startswith(".") else actual.endswith(wanted)


def _may_be_go_root(module: str) -> bool:
    return "." in module.partition("/")[0] and re.sub(r"/v\d+$", "", module).count("/") <= 2


def imported_module(line: Import, importer: str) -> str:
    """The module that an import names, if what it takes from its package is one."""
    separator = "::" if importer.endswith(".rs") else "." * (not line.module.endswith("."))
    takes_modules = language_of(importer) in (Language.PYTHON, Language.RUST)
    return f"{line.module}{separator}{line.name}" if line.name and takes_modules else line.module
