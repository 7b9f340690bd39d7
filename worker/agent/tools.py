"""What the model can do to a work tree.

Every tool is a command in the sandbox, so a path or a symbolic link that leads outside finds
nothing of the worker's. They need only a POSIX shell and its usual programs.
"""

import base64
import time
from collections.abc import Awaitable, Callable

from pydantic_ai import Tool
from pydantic_ai.exceptions import ToolFailed

from worker.agent.prompting import clip
from worker.builds.errors import Unbuildable
from worker.builds.runner import Access
from worker.builds.workspace import Workspace

_MOST_OUTPUT = 16_000  # characters in one result
_MOST_EDITED = 1_000_000  # bytes in a file
_FILE_SECONDS = 60

_FIND = (
    r'find "$1" \( -name .git -o -name node_modules -o -name .venv -o -name __pycache__'
    r" -o -name .mypy_cache -o -name .tox -o -name .gradle -o -path ./target \) -prune -o"
)
_SEARCH = rf"""{_FIND} -type f -exec grep -nHIE -e "$2" {{}} + | awk '
    NR == 101 {{ print "[more matches: narrow the search]" }}
    NR > 100 {{ next }}
    {{ sub(/^\.\//, ""); print substr($0, 1, 240) }}'"""
_READ = f"""if [ -d "$1" ]; then cd "$1" && ls -Ap; else awk -v first="$2" '
    NR < first {{ next }}
    size > {_MOST_OUTPUT - 4000} {{ print "[continues at line " NR "]"; exit }}
    {{ line = NR "\t" substr($0, 1, 2000); size += length(line) + 1; print line }}' <"$1"; fi"""
_FETCH = f"""[ -f "$1" ] || {{ echo "There is no file $1."; exit 1; }}
    [ "$(wc -c <"$1")" -le {_MOST_EDITED} ] || {{ echo "Too large to edit; use run."; exit 1; }}
    base64 <"$1" """
_WRITE = 'mkdir -p "$(dirname "$1")" && cat >"$1"'


class Toolbox:
    """The methods' docstrings are what the model reads.

    They are coroutines that block on purpose: nothing else needs the event loop meanwhile, the
    workspace watches for cancellation itself, and no thread can outlive the conversation.
    """

    def __init__(self, workspace: Workspace, *, seconds: float, command_seconds: float) -> None:
        self._workspace = workspace
        self._deadline = time.monotonic() + seconds
        self._command_seconds = command_seconds

    def tools(self) -> list[Tool[object]]:
        methods = (self.search, self.read, self.edit, self.write, self.delete, self.run)
        return [_in_turn(method) for method in methods]

    async def search(self, pattern: str, path: str = ".") -> str:
        """Find lines in the project's text files, as file:line:text.

        Args:
            pattern: An extended regular expression, as for grep -E.
            path: The file or folder to search.
        """
        return clip(self._script(_SEARCH, path, pattern), _MOST_OUTPUT) or "No matches."

    async def read(self, path: str, first_line: int = 1) -> str:
        """Show a file with line numbers, a few hundred lines at a time, or list a folder."""
        return clip(self._script(_READ, path, str(first_line)), _MOST_OUTPUT) or "Nothing there."

    async def edit(self, path: str, old: str, new: str) -> str:
        """Replace one passage of a file.

        Args:
            path: The file.
            old: The exact text, without line numbers. It must occur exactly once.
            new: What takes its place.
        """
        # As base64, because a command's output is text, and bytes that are not must survive.
        content = base64.b64decode(self._script(_FETCH, path, verbatim=True))
        before, after = old.encode(), new.encode()
        if content.count(b"\r\n") * 2 > content.count(b"\n"):
            before, after = _crlf(before), _crlf(after)
        if not before or before not in content:
            raise ToolFailed(f"That text is not in {path}. Read the file and copy it exactly.")
        if (count := content.count(before)) > 1:
            raise ToolFailed(f"That text occurs {count} times. Include more lines around it.")
        self._script(_WRITE, path, stdin=content.replace(before, after))
        return f"Edited {path}."

    async def write(self, path: str, content: str) -> str:
        """Create a file, with its folders, or replace all of it."""
        self._script(_WRITE, path, stdin=content.encode())
        return f"Wrote {path}."

    async def delete(self, path: str) -> str:
        """Delete a file."""
        self._script('rm "$1"', path)
        return f"Deleted {path}."

    async def run(self, command: str) -> str:
        """Run a shell command at the project's root, without network.

        Each command has a new shell, and its processes end with it. Long output is cut in the
        middle.
        """
        seconds = self._left(self._command_seconds)
        try:
            ran = self._workspace.run(_checked(command), seconds=seconds, with_services=True)
        except Unbuildable as failure:
            if failure.result.outcome != "setup":
                raise
            raise ToolFailed(f"{failure}\n{clip(failure.result.log, 2000)}") from failure
        ending = f"Stopped at its {ran.limit} limit." if ran.limit else f"Exit status {ran.status}."
        return f"{clip(ran.output, _MOST_OUTPUT)}\n{ending}".lstrip("\n")

    def _script(
        self, script: str, path: str, *arguments: str, stdin: bytes = b"", verbatim: bool = False
    ) -> str:
        if not path.startswith((".", "/")):
            path = f"./{path}"  # or a name such as -delete would be an option
        command = ["sh", "-c", script, "sh", *map(_checked, (path, *arguments))]
        seconds, access = self._left(_FILE_SECONDS), Access(stdin=stdin, verbatim=verbatim)
        ran = self._workspace.run(command, seconds=seconds, access=access)
        if ran.limit:
            raise ToolFailed(f"Stopped at its {ran.limit} limit.")
        if ran.status:
            raise ToolFailed(clip(ran.output, 2000))
        return ran.output

    def _left(self, most: float) -> float:
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError
        return min(left, most)


def _in_turn(method: Callable[..., Awaitable[str]]) -> Tool[object]:
    return Tool(method, takes_ctx=False, sequential=True)


def _checked(argument: str) -> str:
    """Refuses what the operating system would, in words that the model can act on."""
    if "\0" in argument or len(argument.encode()) > 100_000:
        raise ToolFailed("An argument holds a NUL or is over 100 kB. Write it to a file instead.")
    return argument


def _crlf(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
