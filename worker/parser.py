"""Outlines source files in a process of their own, where a grammar may crash or spin."""

import pickle
import resource
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from mikado.syntax.outline import Outline, Source

CPU_SECONDS = 3
SECONDS = 30  # on a busy machine
MEMORY = 1 << 30

# Isolated, so that nothing is imported from the working directory, which may be a user's project.
_PROGRAM = "import sys; sys.path += sys.argv[1:]; from worker.parser import serve; serve()"


def parse(sources: Sequence[Source]) -> list[Outline | None]:
    """An outline for each source. If the process fails, there is none for any."""
    if not sources:
        return []
    paths = [str(Path(__file__).parents[1]), *(p for p in sys.path if "-packages" in p)]
    try:
        answer = subprocess.run(
            [sys.executable, "-I", "-c", _PROGRAM, *paths],
            input=pickle.dumps(sources),
            capture_output=True,
            check=True,
            timeout=SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return [None] * len(sources)
    outlines: list[Outline | None] = pickle.loads(answer.stdout)
    return outlines


def serve() -> None:
    from mikado.syntax.parsing import outline

    limits = {resource.RLIMIT_CPU: CPU_SECONDS, resource.RLIMIT_AS: MEMORY, resource.RLIMIT_CORE: 0}
    for kind, most in limits.items():
        resource.setrlimit(kind, (most, most))
    pickle.dump([outline(source) for source in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
