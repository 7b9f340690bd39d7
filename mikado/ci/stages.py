"""How far a failed job got: did the project's code run at all?"""

import re
from collections.abc import Sequence

from mikado.model.ci import Failure, Stage

# The runner, its service or its account gave out: the words of a log's error, or of an annotation.
RUNNER_FAULT = re.compile(
    r"lost communication with the server|received a shutdown signal|The operation was canceled"
    r"|was not (?:acquired|started)|exceeded the maximum execution time|has timed out after"
    r"|No space left on device|Failed to (?:download|resolve) action|Unable to resolve action"
    r"|Process completed with exit code 1(?:37|43)|internal error when running your job",
    re.IGNORECASE,
)
_RUNNERS_STEP = re.compile(r"(?:Set up (?:job|runner)|\w+ containers|Complete job)$|Post Run ")
_PREPARING_STEP = re.compile(
    r"(?:install|set ?up|check ?out|restore|cache|log ?in|download|fetch|pull|upload|bootstrap)\b"
    r"(?!.*(?:\band\b|&|\+).*\b(?:test|build|compile|lint|check|run))",
    re.IGNORECASE,
)
_ACTION = re.compile(r"[\w.-]+/[\w./-]+@[\w./-]+|\./\.github/[\w./-]+")
_PREPARING_ACTION = re.compile(
    r"checkout|cache|artifact|setup|install|toolchain|login|auth|cred|upload|codecov|coveralls"
)
_INSTALLING = re.compile(
    r"(?:sudo )?(?:python[\d.]* -m |uv )?(?:pip3?|pipx|npm|pnpm|yarn|bun|poetry|pdm|pipenv|bundle|"
    r"gem|composer|brew|choco|conda|apt|apt-get|apk|dnf|yum|rustup|uv|dotnet|cargo|go|docker|"
    r"npx playwright|git(?: submodule| lfs)?) +(?:-\S+ +)*"
    r"(?:install|ci$|ci |sync|update|add|restore|fetch|mod download|pull|login|toolchain|clone)"
    r"|(?:python[\d.]* -m|uv) venv|corepack |yarn(?: --[\w-]+)*$|(?:curl|wget) "
)
_NEUTRAL = re.compile(r"(?:cd|echo|export|set|mkdir|(?:source|\.) \S*activate)\b|#|fi$")
_GUARD = re.compile(r"^(?:if \[.*|then |else\b ?)")
# An installer's last words, where one step both installs and tests.
_NOT_INSTALLED = re.compile(
    r"ERROR: (?:No matching distribution|Could not (?:find a version|install packages))"
    r"|npm (?:ERR!|error) (?:code E(?!LIFECYCLE|NOENT)|network)|ERR_PNPM_(?:\w*FETCH|\w*LOCKFILE)"
    r"|E: (?:Failed to fetch|Unable to)|Could not (?:transfer artifact|resolve (?:host|all|depend))"
    r"|[Ff]ailed to (?:download|fetch:? `|select a version|get `\S+` as a dependency)"
    r"|\bgo: .*dial tcp|curl: \(\d+\)|fatal: unable to access|Error response from daemon"
    r"|Temporary failure in name|EAI_AGAIN|toomanyrequests|Service Unavailable|Bad Gateway"
)


def prepares(script: Sequence[str]) -> bool:
    """Whether a step only checks out, installs or uploads."""
    if script and _ACTION.fullmatch(script[0]):
        return bool(_PREPARING_ACTION.search(script[0].lower()))
    lines = "\n".join(script).replace("\\\n", " ")
    commands = (_GUARD.sub("", part.strip()) for part in re.split(r"&&|;|\n", lines))
    telling = [command for command in commands if command and not _NEUTRAL.match(command)]
    return bool(telling) and all(map(_INSTALLING.match, telling))


def by_output(failure: Failure) -> Stage:
    """For a step that may run the project's code."""
    if failure.shows_the_code:
        return "project"
    if "No space left on device" in failure.log:
        return "runner"
    return "setup" if _NOT_INSTALLED.search(failure.log) else "project"


def by_steps(failure: Failure, failed: Sequence[str]) -> Stage:
    """With the names of the steps that failed, which are known even without a log."""
    own = [name for name in failed if not _RUNNERS_STEP.match(name)]
    if failure.stage != "project" or not failed or failure.shows_the_code:
        return failure.stage
    if not own:
        return "runner"
    first = own[0]
    # A step without a name is called after its script's first line, which says less than the log.
    is_unread = not failure.command and prepares([first.removeprefix("Run ")])
    return "setup" if is_unread or _PREPARING_STEP.match(first) else "project"
