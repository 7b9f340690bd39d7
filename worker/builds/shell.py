"""Making a shell command fail when any part of it fails.

`set -e` is not enough. It overlooks `! grep …`, all but the last command of `a && b`, and all but
the last stage of a pipe. Nor is `pipefail`: Debian 12's `sh` lacks it, and it fails `yes | …`. So
the command is scanned, and checks in plain POSIX shell are inserted. No line changes its number.
"""

import re
from contextlib import suppress

# A pipe's stages write their statuses to descriptor 8. One that died of SIGPIPE has not failed:
# its reader had seen enough.
_PIPE = " ( ( exec 8>&1;"  # BusyBox undoes any other redirection before it runs a trap
_STAGE = " ( trap 'echo $? >&8' EXIT; ( exec 8>&- 9>&-; "
_NEXT = " ); exit $? )"  # a shell may skip the trap if a subshell comes last
_LAST = " ( trap 'echo $? last >&8' EXIT; ( exec >&9 8>&- 9>&-; "
_END = _NEXT + (
    " ) | { r=0; while IFS=' ' read -r s l; do "
    "case $s$l in 0*|141) ;; *) r=$s;; esac; done; exit $r; } ) 9>&1"
)
_CHECK = "; (exit $?)"  # a plain command again, which `set -e` heeds wherever it is in force
_BASH_OR_SH = 'command -v bash >/dev/null && exec bash -c "$0"; exec sh -c "$0"'
_PIPEFAIL = "(set -o pipefail) 2>/dev/null && set -o pipefail; "

# `[ -f x ] && …` and `… && exit 1` are ways to write `if`.
_QUESTION = re.compile(r"(! +)?(\[\[?|test|[ef]?grep|which|type|command -v)\s|\(\(")
_JUMP = re.compile(r"(exit|return|break|continue)\b|\{[^{}]*\bexit\b[^{}]*\}")

_BLANK = re.compile(r"(?:[ \t]|\\\n)*(?:#[^\n]*)?")
_OPERATOR = re.compile(r"&&|\|\||;;&?|;&|\|&?|&(?!>)|[;()\n]")
_REDIRECTION = re.compile(r"<<<|<<-?|[<>]&|>\||&>|[<>](?!\()")
_NAME = re.compile(r"[^\s;&|()<>]+")
_NESTED = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_ARITHMETIC = re.compile(rf"\({_NESTED}\)")
_LITERAL = re.compile(r"\\.|`(?:[^`\\]|\\.)*`", re.DOTALL)
_QUOTED = re.compile(r"'[^']*'|\$'(?:[^'\\]|\\.)*'", re.DOTALL)
_LIST_OR_PATTERN = re.compile(r"[=@?*+!]" + _NESTED)  # bash's a=(b c) and @(b|c)
_CONDITIONAL = re.compile(r"\[\[\s.*?\s\]\]", re.DOTALL)
_FUNCTION = re.compile(r"function\s+[\w:.-]+(\s*\(\s*\))?|[\w:.-]+[ \t]*\([ \t]*\)")
_CLOSERS = {"if": "fi", "{": "}", "(": ")"} | dict.fromkeys(("while", "until", "for"), "done")
_DIVIDERS = {"then", "elif", "else", "do"}
_ENDINGS = {"fi", "done", "esac", "}", ")", ";;", ";&", ";;&", ""}


def strict(command: str) -> list[str]:
    """The arguments that run `command` up to its first failure.

    A block gets bash where there is one, as in a workflow.
    """
    checked = _PIPEFAIL + command
    with suppress(ValueError, RecursionError):  # the shell will say what is wrong
        if re.search(r"\+o pipefail|PIPESTATUS", command):  # these need the pipes as written
            checked = _PIPEFAIL + _Scanner(command, pipes=False).checked()
        else:
            checked = _Scanner(command, pipes=True).checked()
    if "\n" in command:
        return ["sh", "-c", _BASH_OR_SH, f"set -e; {checked}"]
    # A line such as `pytest; [ $? -le 5 ]` judges its own parts.
    return ["sh", "-c", checked if "$?" in command else f"set -e; {checked}"]


class _Scanner:
    """Follows just enough of the shell's grammar to find where lists and pipes begin and end."""

    def __init__(self, text: str, *, pipes: bool) -> None:
        self._text, self._pipes = text, pipes
        self._at = 0
        self._documents: list[str] = []  # patterns that end the here-documents of this line
        self._insertions: list[tuple[int, str]] = []

    def checked(self) -> str:
        self._commands()
        self._expect("")
        pieces, start = [], 0
        for place, text in sorted(self._insertions, key=lambda insertion: insertion[0]):
            pieces += [self._text[start:place], text]
            start = place
        return "".join(pieces) + self._text[start:]

    def _take(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self._text, self._at)
        self._at = found.end() if found else self._at
        return found[0] if found else ""

    def _next(self) -> str:
        """Move to the next token, and return as much of it as tells operators and keywords."""
        self._take(_BLANK)
        found = _OPERATOR.match(self._text, self._at) or _NAME.match(self._text, self._at)
        return found[0] if found else self._text[self._at : self._at + 1]

    def _skip(self, *tokens: str) -> bool:
        token = self._next()
        if token not in tokens:
            return False
        self._at += len(token)
        while token == "\n" and self._documents:
            self._take(re.compile(rf"(?ms).*?(^{self._documents.pop(0)}$\n?|\Z)"))
        return True

    def _skip_lines(self) -> None:
        while self._skip("\n"):
            pass

    def _expect(self, token: str) -> None:
        if not self._skip(token):
            raise ValueError(f"expected {token!r}")

    def _commands(self) -> None:
        while self._next() not in _ENDINGS:
            if not self._skip("\n", ";", *_DIVIDERS):
                self._list()

    def _list(self) -> None:
        """Pipes joined by `&&` and `||`."""
        earlier = len(self._insertions)
        hides_failure = False
        while True:
            start = self._at
            negated = self._skip("!")
            end = self._pipe(checked=self._pipes and not negated)
            text = self._text[start:end]
            if self._skip("&&"):
                hides_failure |= not _QUESTION.match(text)
            elif not self._skip("||"):
                break
            self._skip_lines()
        if self._skip("&"):
            del self._insertions[earlier:]  # nothing waits for its status, and `$!` must hold
        elif negated or (hides_failure and not _JUMP.match(text)):
            self._insertions.append((end, _CHECK))

    def _pipe(self, *, checked: bool) -> int:
        """Returns where it ends."""
        stages = []
        while True:
            self._next()
            stages.append((self._at, self._command()))
            if not self._skip("|", "|&"):
                break
            self._skip_lines()
        *feeders, (last, end) = stages
        if feeders and checked:
            self._insertions.append((feeders[0][0], _PIPE))
            for start, stop in feeders:
                self._insertions += [(start, _STAGE), (stop, _NEXT)]
            self._insertions += [(last, _LAST), (end, _END)]
        return end

    def _command(self) -> int:
        """Returns where it ends."""
        start, token = self._at, self._next()
        if self._take(_FUNCTION):
            self._skip_lines()
            return self._command()
        if self._take(_ARITHMETIC) or self._take(_CONDITIONAL):
            pass
        elif self._skip("case"):
            self._case()
        elif self._skip(*_CLOSERS):
            self._commands()
            self._expect(_CLOSERS[token])
        end = self._at
        compound = end > start
        while (token := self._next()) and not _OPERATOR.fullmatch(token):
            if compound and token in _ENDINGS | _DIVIDERS:
                break
            self._argument()
            end = self._at
        if end == start:
            raise ValueError("expected a command")
        return end

    def _case(self) -> None:
        self._argument()
        self._skip_lines()
        self._expect("in")
        self._skip_lines()
        while not self._skip("esac"):
            while not self._skip(")"):
                if not self._skip("(", "|"):
                    self._word()
            self._commands()
            self._skip(";;", ";&", ";;&")
            self._skip_lines()

    def _argument(self) -> None:
        self._next()
        redirection = self._take(_REDIRECTION)
        if redirection in ("<<", "<<-"):
            self._next()
            name = re.escape(re.sub(r"""['"\\]""", "", self._word()))
            self._documents.append(r"\t*" * (redirection == "<<-") + name)
        elif not redirection:
            self._word()

    def _word(self) -> str:
        start = self._at
        while self._at < len(self._text):
            if self._take(_LIST_OR_PATTERN):
                continue
            if self._text.startswith(("<(", ">("), self._at):
                self._substitution()
            elif self._text[self._at] in " \t\n;&|()<>":
                break
            elif not self._take(_QUOTED):
                self._part()
        if self._at == start:
            raise ValueError("expected a word")
        return self._text[start : self._at]

    def _part(self) -> None:
        """One character of a word, or all of a construct that it opens."""
        opening = self._text[self._at : self._at + 2]
        if self._take(_LITERAL):
            return
        if opening == "$(":
            self._substitution()
            return
        self._at += 1
        if closing := "}" if opening == "${" else '"' if opening[0] == '"' else "":
            while not self._text.startswith(closing, self._at):
                if self._at >= len(self._text):
                    raise ValueError(f"expected {closing!r}")
                self._part()
            self._at += 1

    def _substitution(self) -> None:
        self._at += 1
        if not self._take(_ARITHMETIC):
            self._at += 1
            self._commands()
            self._expect(")")
