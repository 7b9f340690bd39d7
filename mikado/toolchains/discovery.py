"""Finding a repository's projects: every ecosystem at its root, and those in subfolders."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from mikado.toolchains import cargo, go, jvm, make
from mikado.toolchains.node import project as node
from mikado.toolchains.project import Project
from mikado.toolchains.python import project as python
from mikado.toolchains.tree import Tree
from mikado.toolchains.workflows import Job, read_jobs

MAX_FOLDERS = 30  # that are read, for each ecosystem

Finder = Callable[[Tree, Sequence[Job]], Project | None]

_ECOSYSTEMS: dict[Finder, str] = {
    python.project: r"pyproject\.toml|setup\.py|manage\.py|requirements\.txt",
    node.project: r"package\.json",
    go.project: r"go\.mod",
    cargo.project: r"Cargo\.toml",
    jvm.maven_project: r"pom\.xml",
    jvm.gradle_project: r"(build|settings)\.gradle(\.kts)?",
}
_NOT_THE_PRODUCT = re.compile(
    r"(^|/)([._][^/]*|docs?|website|examples?|samples?|demos?|bench\w*|vendor\w*|third.?party|extern\w*"
    r"|node_modules|tests?|testdata|fixtures?|e2e|templates?|playground|fuzz|[^/]*[{$][^/]*)(/|$)"
)


def projects_in(tree: Tree) -> list[Project]:
    """The main one first: that with the most tests."""
    jobs = read_jobs(tree)
    found = [project for finder in _ECOSYSTEMS for project in _projects(tree, jobs, finder)]
    found.sort(key=lambda project: -project.tests)
    if any(project.tests for project in found):
        # Without tests, Python's project files mostly serve another language's tools.
        return [one for one in found if one.build and (one.tests or not _is_python(one))]
    built = [one for one in found if one.build and not _is_python(one)]
    others = [make.project(tree) if make.tests_target(tree) else None, python.loose_tests(tree)]
    if built:  # a package.json for assets must not hide the tests
        return [*filter(None, others)][:1] * all(map(_is_node, built)) + built
    fallback = [others[0], *filter(_is_python, found), make.project(tree), others[1], *found]
    return [*filter(None, fallback)][:1]


def _is_python(project: Project) -> bool:
    return project.image.startswith("python:")


def _is_node(project: Project) -> bool:
    return project.image.startswith("node:")


def _projects(tree: Tree, jobs: Sequence[Job], finder: Finder) -> Iterator[Project]:
    manifests = tree.matching(rf"([^/]+/){{1,3}}({_ECOSYSTEMS[finder]})")
    folders = {path.rpartition("/")[0] for path in manifests}
    folders = {folder for folder in folders if not _NOT_THE_PRODUCT.search(folder)}
    root = finder(tree, jobs)
    if root and finder is python.project and not _is_pythons_home(tree, folders, root):
        root = None
    if root:
        yield root
    covered = ["", *node.members(tree)] if root and root.build else []
    for folder in sorted(folders, key=lambda one: (one.count("/"), one))[:MAX_FOLDERS]:
        # A nested Go module or npm package stands alone. The other tools reach into subfolders.
        stands_alone = finder is go.project or (finder is node.project and folder not in covered)
        if not stands_alone and any(not one or folder.startswith(f"{one}/") for one in covered):
            continue
        inner = tree.within(folder)
        if (project := finder(inner, jobs)) and project.tests:
            covered += [folder, *map(inner.path, node.members(inner))]
            yield replace(project, folder=folder, sources=tuple(map(inner.path, project.sources)))


def _is_pythons_home(tree: Tree, folders: set[str], root: Project) -> bool:
    """False if the root only holds settings, and every test belongs to a project below it."""
    prefixes = tuple(f"{folder}/" for folder in folders)
    tests = tree.matching(python.TEST_FILE)
    installs_something = any(re.search(r" -[er] |sync|poetry", line) for line in root.setup)
    return installs_something or not tests or not all(t.startswith(prefixes) for t in tests)
