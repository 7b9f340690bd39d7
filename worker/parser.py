"""Outlines source files in a process of their own, where a grammar may crash or spin."""

import math
import pickle
import resource
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mikado.syntax.outline import Outline, Source

CPU_SECONDS = 3
SECONDS = 30  # on a busy machine
IDLE_SECONDS = 3600  # for which a process is kept, since starting one takes longer than its work
MEMORY = 1 << 30

# Isolated, so that nothing is imported from the working directory, which may be a user's project.
_PROGRAM = "import sys; sys.path += sys.argv[1:]; from worker.parser import serve; serve()"
_idle: deque[subprocess.Popen[bytes]] = deque()


def parse(sources: Sequence[Source]) -> list[Outline | None]:
    """An outline for each source. If a new process fails, there is none for any."""
    if not sources:
        return []
    for process in (_idle.pop, _start):
        with suppress(IndexError, OSError, EOFError, pickle.UnpicklingError):
            return _ask(process(), sources)
    return [None] * len(sources)


def _start() -> subprocess.Popen[bytes]:
    paths = [str(Path(__file__).parents[1]), *(p for p in sys.path if "-packages" in p)]
    command = [sys.executable, "-I", "-c", _PROGRAM, *paths]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)


def _ask(process: subprocess.Popen[bytes], sources: Sequence[Source]) -> list[Outline | None]:
    assert process.stdin and process.stdout
    try:
        pickle.dump(sources, process.stdin)
        process.stdin.flush()
        outlines: list[Outline | None] = pickle.load(process.stdout)
    except BaseException:
        with process:
            process.kill()
        raise
    _idle.append(process)
    return outlines


def serve() -> None:
    """Each limit ends the process by a signal, which a grammar cannot hold off."""
    from mikado.syntax.parsing import outline

    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    while True:
        signal.alarm(IDLE_SECONDS)
        sources = pickle.load(sys.stdin.buffer)
        signal.alarm(SECONDS)
        allowed = math.ceil(time.process_time()) + CPU_SECONDS
        resource.setrlimit(
            resource.RLIMIT_CPU, (allowed, resource.getrlimit(resource.RLIMIT_CPU)[1])
        )
        pickle.dump([outline(source) for source in sources], sys.stdout.buffer)
        sys.stdout.flush()
