"""Adding to the data directory's `.env`, all at once and for its owner alone."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from dotenv import set_key

from worker.settings import read_env_file


def store(file: Path, values: Mapping[str, str]) -> None:
    """Workers read the file at any moment, and see either none of the values or all of them."""
    file = file.resolve()  # a link stays a link
    with tempfile.TemporaryDirectory(prefix=".setup-", dir=file.parent) as folder:
        draft = Path(folder, file.name)
        draft.write_text(read_env_file(file), encoding="utf-8")
        for name, value in values.items():
            set_key(draft, name, value)
        draft.chmod(0o600)
        _flush(draft)
        draft.replace(file)
    _flush(file.parent)


def _flush(path: Path) -> None:
    """GitHub hands the key over once, so it must outlive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
