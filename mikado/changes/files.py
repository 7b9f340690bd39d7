"""Files and packages that an attempt moved or deleted."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from mikado.changes.change import Change, Difference, Kind, lone
from mikado.changes.modules import full_name, is_by_folder, module_of
from mikado.changes.versions import Edit
from mikado.syntax.outline import Declaration, Form, Language, Outline, language_of


def moved_files(edits: Sequence[Edit], files: Collection[str]) -> dict[str, str]:
    """Old paths of whole modules, with their new ones. A diff need not call them renamed."""
    created = {_contents(edit.after): edit.after.path for edit in edits if not edit.before.path}
    moved = {}
    for edit in edits:
        old, contents = edit.before.path, _contents(edit.before)
        new = edit.after.path or (created.get(contents) if contents else None)
        elsewhere = (other for other in edits if other.after.path not in (old, new))
        if old and new and module_of(old) != module_of(new) and _is_gone(old, files):
            left = contents - _contents(edit.after) if edit.after.path else frozenset()
            if left and any(left & _contents(o.after) - _contents(o.before) for o in elsewhere):
                continue  # it was split, and git follows the largest part
            moved[old] = new
    return moved


def _contents(outline: Outline) -> frozenset[str]:
    return frozenset(each.name for each in outline.declarations if not each.owner)


def _is_gone(path: str, files: Collection[str]) -> bool:
    """Go's modules are folders. In Java it is classes that move, whatever their files do."""
    if language_of(path) is Language.GO:
        return not _has_sources(posixpath.dirname(path), files, nested=False)
    return not is_by_folder(path)


def _has_sources(folder: str, files: Collection[str], *, nested: bool) -> bool:
    inside = (path for path in files if path.startswith(folder) and language_of(path))
    if nested:
        return any(path.startswith(f"{folder}/") for path in inside)
    return any(posixpath.dirname(path) == folder for path in inside)


def module_moves(moved: Mapping[str, str], files: Collection[str]) -> Iterator[Change]:
    """A change for each moved file. Those that left with their whole folder are named after it."""
    old_files = {*files, *moved}
    by_folders = defaultdict(list)
    for old, new in moved.items():
        by_folders[_differing_folders(old, new)].append((old, new))
    for (source, destination), moves in by_folders.items():
        is_whole = len(moves) > 1 and source and not _has_sources(source, files, nested=True)
        for old, new in moves:
            if is_whole and not is_by_folder(old):
                names = _package(source, old, old_files), _package(destination, new, files)
            else:
                names = full_name(old, old_files), full_name(new, files)
            before, after = map(_module, (old, new), names)
            is_together = len(moves) > 1 and source != destination and not is_by_folder(old)
            place = _package(destination, new, files) if is_together else after.name
            yield Change(before, after, (Difference(Kind.MOVED, place),))


def _differing_folders(old: str, new: str) -> tuple[str, str]:
    """`a/b` and `c/b` for `a/b/x/y.py` and `c/b/x/y.py`."""
    ours, theirs = old.split("/")[:-1], new.split("/")[:-1]
    while len(ours) > 1 and len(theirs) > 1 and ours[-2:] == theirs[-2:] and ours != theirs:
        del ours[-1], theirs[-1]
    return "/".join(ours), "/".join(theirs)


def _package(folder: str, member: str, files: Collection[str]) -> str:
    if language_of(member) is Language.TYPESCRIPT:
        return folder
    return full_name(folder + posixpath.splitext(member)[1], files)


def module_removal(edit: Edit, files: Collection[str]) -> Change | None:
    path = edit.before.path
    is_kept = edit.after.path and module_of(edit.after.path) == module_of(path)
    if not path or is_kept or not _is_gone(path, files):
        return None
    return lone(Kind.REMOVED, _module(path, full_name(path, files)))


def _module(path: str, name: str) -> Declaration:
    return Declaration(name, Form.MODULE, path, 1, 1_000_000, text="")
