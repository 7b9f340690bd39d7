"""What runs of setup made, kept where no build can reach it."""

import fcntl
import json
import shutil
import stat
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from worker.builds.checkout import Checkout
from worker.builds.disk import EXCLUSIVE_OR_FAIL, discard, locked, remove
from worker.builds.errors import Checkpoint
from worker.builds.inputs import Inputs

KEPT_PER_REPOSITORY = 8


@dataclass(frozen=True)
class Layer:
    """What one run made. Paths are relative to a slot's root."""

    name: str = ""
    files: Iterable[str] = ()
    folders: Iterable[str] = ()
    removed: Iterable[str] = ()  # tracked files and folders that setup deleted or replaced


class Layers:
    """One repository's layers for one `recipe`: a digest of the commands and the toolchain."""

    def __init__(self, builds: Path, recipe: str, checkpoint: Checkpoint) -> None:
        self._folder = builds / "layers"
        self._recipe = recipe
        self._checkpoint = checkpoint

    def new_name(self) -> str:
        return f"{self._recipe}-{uuid.uuid4().hex[:12]}"

    @contextmanager
    def matching(self, checkout: Checkout) -> Iterator[Layer | None]:
        """Find the layer that setup would make for this commit, and keep eviction from it."""
        for path in self._newest_first(f"{self._recipe}-" + "?" * 12):
            with ExitStack() as held:
                try:
                    held.enter_context(locked(path, fcntl.LOCK_SH | fcntl.LOCK_NB))
                    fingerprint, everything, *sets = json.loads((path / "inputs").read_bytes())
                    inputs = Inputs(everything, *map(frozenset, sets))
                    if inputs.fingerprint(checkout) != fingerprint:
                        continue
                    layer = Layer(**json.loads((path / "contents").read_bytes()))
                except (BlockingIOError, FileNotFoundError, ValueError):
                    continue  # not shared, being evicted, or torn by a power cut
                path.touch()
                yield layer
                return
        yield None

    def copy_out(self, layer: Layer, paths: Iterable[str], root: Path) -> None:
        stored = self._folder / layer.name
        try:
            self._copy(paths, stored / "files", root)
        except FileNotFoundError:
            (stored / "inputs").unlink(missing_ok=True)  # damaged: the next build runs setup
            raise

    def store(self, layer: Layer, inputs: Inputs, checkout: Checkout, root: Path) -> None:
        """No other build finds the layer until it is shared."""
        draft = root / "layer"  # beside the folders that sandboxes see; swept up after a crash
        remove([draft])
        (draft / "files").mkdir(parents=True)
        for folder in {path.rpartition("/")[0] for path in layer.files}:
            (draft / "files" / folder).mkdir(parents=True, exist_ok=True)
        self._copy(layer.files, root, draft / "files")
        record = [inputs.fingerprint(checkout), *asdict(inputs).values()]
        (draft / "unshared").write_text(json.dumps(record, default=list))
        (draft / "contents").write_text(json.dumps(vars(layer), default=list))
        self._folder.mkdir(exist_ok=True)
        draft.rename(self._folder / layer.name)
        for old in self._newest_first("*")[KEPT_PER_REPOSITORY:]:
            with suppress(BlockingIOError, FileNotFoundError), locked(old, EXCLUSIVE_OR_FAIL):
                discard(old)

    def share(self, layer: Layer) -> None:
        with suppress(FileNotFoundError):  # evicted already
            (self._folder / layer.name / "unshared").rename(self._folder / layer.name / "inputs")

    def _copy(self, paths: Iterable[str], source: Path, target: Path) -> None:
        for path in paths:
            self._checkpoint()
            copy = target / path
            shutil.copy2(source / path, copy, follow_symlinks=False)
            # A root worker must not come to own a set-uid file of a build's making.
            if (mode := copy.lstat().st_mode) & (stat.S_ISUID | stat.S_ISGID):
                copy.chmod(mode & 0o777)

    def _newest_first(self, pattern: str) -> list[Path]:
        used = {}
        for path in self._folder.glob(pattern):
            with suppress(FileNotFoundError):
                used[path] = path.stat().st_mtime
        return sorted(used, key=used.__getitem__, reverse=True)
