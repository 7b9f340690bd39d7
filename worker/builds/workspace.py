"""A commit, checked out with its setup done, in which commands can be run."""

import hashlib
import io
import re
import stat
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import structlog

from mikado.diagnostics.paths import parents
from mikado.graph.model import SUFFIX
from mikado.model.verdict import BuildResult, Plan
from worker.builds import dependencies, evidence, services
from worker.builds.checkout import Checkout, Source
from worker.builds.disk import builds_folder, remove
from worker.builds.errors import Unbuildable, worker_faults
from worker.builds.flakes import Proven
from worker.builds.git_folder import GitFolder, is_own
from worker.builds.inputs import Watch
from worker.builds.layers import Layer, Layers
from worker.builds.runner import Access, Runner
from worker.builds.script import environment
from worker.builds.settings import MEGABYTE
from worker.builds.shell import strict
from worker.builds.slot import HOME, TMP, TREE, Slot
from worker.builds.supervision import explanation
from worker.builds.verdict import Judge

log = structlog.get_logger()

OUTPUT_BYTES = 4 * MEGABYTE
MAX_GAPS = 1000
NO_ACCESS = Access()
SNAPSHOT_BYTES = 100 * MEGABYTE
_IN_TREE = f"{TREE}/"
_INDEX = f"{TREE}/.git/index"
_NEVER_SAVED = {".git", "__pycache__", ".pytest_cache", "node_modules"}
# Maven and Gradle must be told to go on past errors, as a project's own modules are in no registry.
_FAILED_DOWNLOAD = re.compile(r"Could not (transfer|GET|HEAD) ")
_WANTS_DOWNLOAD = re.compile(r"(in|available for) offline mode")


@dataclass(frozen=True)
class Ran:
    status: int | None  # None if it was killed at a limit
    output: str
    limit: str | None  # time, output, memory, processes or disk


def _in_tree(paths: Iterable[str]) -> list[str]:
    return [path.removeprefix(_IN_TREE) for path in paths if path.startswith(_IN_TREE)]


def _is_kept(path: str) -> bool:
    """Of what setup made."""
    return not is_own(path.removeprefix(_IN_TREE))


class Workspace:
    def __init__(
        self, source: Source, plan: Plan, slot: Slot, runner: Runner, toolchain: str, *, fresh: bool
    ) -> None:
        """Check out and set up. Raises Unbuildable."""
        self._plan, self._slot, self._runner = plan, slot, runner
        self._toolchain = toolchain
        self._settings = settings = runner.settings
        places = runner.sandbox.places(slot.root)
        self.inbox = places.inbox
        self._checkout = Checkout(source, slot.tree, slot.path / "index", runner.checkpoint)
        self._git_folder = GitFolder(self._checkout, slot.tree, slot.root)
        self.doubts_setup = False  # it passed, though a download may have failed
        proven = Proven(builds_folder(settings, source.repository_id))
        self._judge = Judge(plan, self._checkout, runner, proven, self._is_edited)
        access = Access(settings.setup_network, variables=settings.setup_environment)
        commands = [strict(command) for command in plan.setup]
        given = access, settings.setup_hosts, environment(places), self._git_folder.tag, plan.env
        self._compiling = dependencies.for_cargo(plan.build), dependencies.for_go(plan.build)
        recipe = ascii((commands, toolchain, given, self._compiling))
        self._layers = Layers(
            builds_folder(settings, source.repository_id),
            hashlib.sha256(recipe.encode()).hexdigest()[:24],
            runner.checkpoint,
        )
        with nullcontext() if fresh else self._layers.matching(self._checkout) as layer:
            self._restore(layer or Layer())
        if (plan.setup or any(self._compiling)) and layer is None:
            self._set_up(access)

    def build(self) -> BuildResult:
        versions = self._versions()
        ignored = "" if self._runner.sandbox.runs_images else self._plan.image or ""
        result = replace(self._judge.build(), toolchain=self._toolchain, ignored_image=ignored)
        gaps = tuple(self._checkout.supplement.refused.items())[:MAX_GAPS]
        result = replace(result, versions=versions, gaps=gaps)
        if self.doubts_setup and result.green:
            self._layers.share(self._layer)
        elif self.doubts_setup and result.outcome == "red" and _WANTS_DOWNLOAD.search(result.log):
            reason = "Setup could not download all that the build needs. Retry."
            return replace(result, outcome="setup", reason=reason)
        return result

    def run(
        self,
        command: str | Sequence[str],
        *,
        seconds: float,
        access: Access = NO_ACCESS,
        with_services: bool = False,
    ) -> Ran:
        """Run a shell line or arguments. The files of `access` are in `inbox` for this run only."""
        # Python's bytecode would miss an edit that an agent makes within the same second.
        access = replace(access, variables={"PYTHONDONTWRITEBYTECODE": "1", **access.variables})
        wanted = self._plan.services if with_services else ()
        with worker_faults():
            if wanted:  # an earlier run's data may be there
                remove(list((self._slot.root / TMP).iterdir()))
            with (
                services.running(self._runner, wanted, seconds) as session,
                self._runner.log.open("wb") as output,
            ):
                ending = session.runner.run(command, seconds, access, output)
            status, limit = ending.status, ending.limit
            if self._runner.log.stat().st_size > OUTPUT_BYTES:
                return Ran(status, evidence.excerpt(self._runner.log, OUTPUT_BYTES), limit)
            return Ran(status, self._runner.log.read_bytes().decode(errors="replace"), limit)

    def snapshot(self) -> str:
        """Write the work tree into the mirror, and return the tree's id."""
        with worker_faults():
            fetched = self._checkout.supplement.entries  # no change to these is the commit's
            tracked = self._checkout.files.keys() - fetched.keys()
            touched, strays = self._slot.changes(self._files)
            walked = self._slot.walk(path for path in strays if path.startswith(_IN_TREE))
            sizes = {
                path.removeprefix(_IN_TREE): status.st_size
                for path, status in walked
                if not stat.S_ISDIR(status.st_mode)
            }
            foreign = {*_in_tree([*self._layer.files, *self._layer.folders])}
            foreign.update(self._checkout.submodules, fetched)
            new = {path for path in sizes if path not in tracked and self._is_work(path, foreign)}
            changed = (new - self._checkout.ignored(new)) | (sizes.keys() & tracked)
            if sum(sizes[path] for path in changed) > SNAPSHOT_BYTES:
                reason = "The changed files hold more than 100 MB. Ignore what the build writes."
                raise Unbuildable(BuildResult("limit", reason))
            removed = [path for path in _in_tree(touched) if path in tracked and path not in sizes]
            return self._checkout.tree_with(changed=changed, removed=removed)

    def _versions(self) -> tuple[str, ...]:
        if not self._plan.versions:
            return ()
        script = "".join(f"{{ {one}; }} 2>/dev/null | head -n 1\n" for one in self._plan.versions)
        lines = self.run(script, seconds=60).output.splitlines()
        return tuple(dict.fromkeys(line[:80] for line in lines[: len(self._plan.versions)]))

    def _is_edited(self) -> bool:
        touched = _in_tree(self._slot.changes(self._files)[0])
        return not self._checkout.files.keys().isdisjoint(touched)

    def _is_work(self, path: str, foreign: set[str]) -> bool:
        return (
            not path.endswith(SUFFIX)
            and _NEVER_SAVED.isdisjoint(path.lower().split("/"))
            and foreign.isdisjoint({path, *parents([path])})
            and not any(fnmatchcase(path, report) for report in self._plan.reports)
        )

    def _restore(self, layer: Layer) -> None:
        """Make the slot hold exactly the checkout, with the layer on top."""
        checkout = self._checkout
        files = {_IN_TREE + path: e + checkout.attributes for path, e in checkout.files.items()}
        folders = {TREE, HOME, TMP, *(_IN_TREE + folder for folder in checkout.folders)}
        files |= {_IN_TREE + path: origin for path, origin in self._git_folder.files.items()}
        folders |= {_IN_TREE + folder for folder in self._git_folder.folders}
        for path in layer.removed:
            files.pop(path, None)
            folders.discard(path)
        files.update(dict.fromkeys(layer.files, layer.name))
        folders.update(layer.folders)
        missing = {path: files[path] for path in self._slot.clear(files, folders)}
        fresh = _in_tree(path for path, origin in missing.items() if origin != layer.name)
        if tracked := [path for path in fresh if path in checkout.files]:
            self._refuse_oversize(checkout.size(tracked), "The checkout")
            checkout.write(tracked)
        for path in self._git_folder.write(set(fresh)):
            missing[_IN_TREE + path] = files[_IN_TREE + path]
        made = [path for path, origin in missing.items() if origin == layer.name]
        self._layers.copy_out(layer, made, self._slot.root)
        self._slot.adopt(missing)
        self._layer, self._files, self._folders = layer, files, folders

    def _set_up(self, access: Access) -> None:
        log.info("setting up")
        self._git_folder.refresh()
        self._slot.adopt({_INDEX: "refreshed"})
        with Watch(self._slot.tree, self._checkout) as watch:

            def checkpoint() -> None:
                watch.drain()
                self._runner.checkpoint()

            runner = replace(self._runner, checkpoint=checkpoint)
            step = runner.step(self._plan.setup, self._judge.seconds, access)
            if not step.failed:
                self._compile_dependencies(runner, watch)
        if step.failed:
            raise Unbuildable(self._judge.failed_setup(step))
        touched, strays = self._slot.changes(self._files)
        kept = [path for path in strays if path.startswith((_IN_TREE, f"{HOME}/"))]
        made = {path: status for path, status in self._slot.walk(kept) if _is_kept(path)}
        self._refuse_oversize(sum(status.st_size for status in made.values()), "Setup")
        folders = {path for path, status in made.items() if stat.S_ISDIR(status.st_mode)}
        files = made.keys() - folders
        removed = [*filter(_is_kept, touched), *(files & self._folders)]
        removed += [f for f in self._folders if not files.isdisjoint(parents([f]))]
        layer = Layer(self._layers.new_name(), files, folders, removed)
        intact = self._checkout.files.keys() - _in_tree(touched)
        inputs = watch.inputs(self._plan.setup, _in_tree([*touched, *kept]), intact)
        self._layers.store(layer, inputs, self._checkout, self._slot.root)
        said = evidence.lines(self._runner.log, self._runner.checkpoint)
        self.doubts_setup = step.unsteady or any(map(_FAILED_DOWNLOAD.search, said))
        if not self.doubts_setup:
            self._layers.share(layer)
        self._slot.adopt(dict.fromkeys(files, layer.name))
        self._restore(layer)  # the first build starts as every later one will

    def _compile_dependencies(self, runner: Runner, watch: Watch) -> None:
        """Whatever fails here is left for the build to compile, or to report."""
        cargo, go = self._compiling
        for commands, watching in ((cargo, nullcontext()), (go, watch.overlooking(".go"))):
            with watching:
                for command in commands:
                    runner.run(command, self._judge.seconds, Access(), io.BytesIO())

    def _refuse_oversize(self, size: int, what: str) -> None:
        if size > self._settings.build_disk_mb * MEGABYTE:
            reason = f"{what} {explanation('disk', self._settings, 0)}"
            raise Unbuildable(BuildResult("limit", reason))
