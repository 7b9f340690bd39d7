"""Reading `.github/mikado.yml` as people write it, with YAML's pitfalls named."""

import difflib
import re
import shlex
from collections.abc import Collection

import yaml
from pydantic import (
    ValidationError,
)

from mikado.config import CONFIG_PATH, EXPECTED, Config
from mikado.config_values import (
    shown_key,
)

MAX_BYTES = 64 * 1024
MAX_DEPTH = 8

_TEXT = "tag:yaml.org,2002:str"
_NEAR_MISS = re.compile(
    r"(?:\.?github/)?\.?mikado(?:[-_]?bot)?\.ya?ml(?:\.txt|\.ya?ml| )?"
    r"|\.github/(?:mikado\.(?:json|toml)|mikado/config\.ya?ml)",
    re.IGNORECASE,
)
# A line break that is not plainly within one command: beside an operator, or before an option.
_JOINED_LINES = re.compile(r"\\[ \t]*[\r\n]|[^\s&|;][ \t]*[\r\n]\s*(?![\s&|]|-\S)")


class ConfigError(ValueError):
    """The file cannot be used. The message names the key and the fix."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


def parse_config(source: bytes | None) -> Config:
    """Read the file's bytes. No file, or an empty one, gives the defaults."""
    if source is None:
        return Config()
    if len(source) > MAX_BYTES:
        raise ConfigError(f"{CONFIG_PATH} is over 64 KB. Move long commands into a script.")
    try:
        _refuse_bombs(source)
        document = yaml.compose(source, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise ConfigError(
            f"{CONFIG_PATH} is not valid YAML: {error.problem}. Indent with spaces, not tabs, "
            "and quote values that hold `: ` or start with a symbol.",
            line,
        ) from None
    except yaml.YAMLError:
        raise ConfigError(f"{CONFIG_PATH} is not plain text. Save it as UTF-8.") from None
    values, lines = _entries(document)
    try:
        config = Config.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        key = str(fault["loc"][0])
        reason = fault.get("ctx", {}).get("error") or f"must be {EXPECTED[key]}"
        if fault["type"] == "extra_forbidden":
            reason = f"has no key `{shown_key(str(fault['loc'][-1]))}`, and {reason}"
        raise _wrong(key, str(reason), lines[key]) from None
    if config.build == ():
        raise _wrong("build", "needs at least one command", lines["build"])
    return config


def _wrong(key: str, reason: str, line: int) -> ConfigError:
    examples = Config.model_fields[key].examples or [""]
    example = yaml.safe_dump(examples[:1], default_flow_style=True, sort_keys=False).strip()[1:-1]
    example = example.strip("'")
    return ConfigError(f"`{key}` in {CONFIG_PATH} {reason}. For example: `{key}: {example}`.", line)


def _refuse_bombs(source: bytes) -> None:
    """Aliases and nesting are how a small file grows huge, and no key needs either."""
    depth = 0
    key = ""
    for event in yaml.parse(source, yaml.SafeLoader):
        mark = event.start_mark
        if isinstance(event, yaml.ScalarEvent) and depth == 1 and mark and mark.column == 0:
            key = f" at `{shown_key(event.value)}`"
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent) or depth > MAX_DEPTH:
            fault = "is nested too deeply" if depth > MAX_DEPTH else "uses a YAML alias"
            raise ConfigError(
                f"{CONFIG_PATH} {fault}{key}. Write the value out as text or a flat list, "
                "in quotes if it starts with `*`.",
                mark.line + 1 if mark else None,
            )


def _entries(document: yaml.Node | None) -> tuple[dict[str, object], dict[str, int]]:
    if document is None or document.tag.endswith(":null"):
        return {}, {}
    if not isinstance(document, yaml.MappingNode):
        raise ConfigError(
            f"{CONFIG_PATH} must hold `key: value` lines, such as `build: npm test`.",
            document.start_mark.line + 1,
        )
    values: dict[str, object] = {}
    lines: dict[str, int] = {}
    for key_node, value_node in document.value:
        key = key_node.value if isinstance(key_node, yaml.ScalarNode) else "?"
        line = key_node.start_mark.line + 1
        if key not in Config.model_fields:
            raise ConfigError(
                f"`{shown_key(key)}` is not a key of {CONFIG_PATH}. {_hint(key)}", line
            )
        if key in lines:
            raise ConfigError(
                f"`{key}` is in {CONFIG_PATH} twice, first on line {lines[key]}. Keep one.", line
            )
        lines[key] = line
        if key in ("setup", "build"):
            _keep_commands_as_written(key, value_node)
        elif key == "env":
            _keep_values_as_written(key, value_node)
        elif key == "services" and isinstance(value_node, yaml.SequenceNode):
            for name, node in (pair for item in value_node.value for pair in _pairs(key, item)):
                if name == "run":
                    _keep_commands_as_written(key, node)
                elif name == "env":
                    _keep_values_as_written(key, node)
        try:
            value = yaml.constructor.SafeConstructor().construct_document(value_node)
        except (yaml.YAMLError, ValueError, LookupError, AttributeError):
            # PyYAML lets Python's own errors through for `!!int x` or a 13th month.
            raise _wrong(key, f"must be {EXPECTED[key]}", line) from None
        if value is not None:
            values[key] = value
    return values, lines


def _pairs(key: str, node: yaml.Node) -> list[tuple[str, yaml.Node]]:
    """A nested mapping's entries. YAML would let the last of two equal keys win in silence."""
    pairs: dict[str, yaml.Node] = {}
    for name, value in node.value if isinstance(node, yaml.MappingNode) else ():
        if isinstance(name, yaml.ScalarNode):
            if name.value in pairs:
                raise _wrong(key, f"has `{shown_key(name.value)}` twice", name.start_mark.line + 1)
            name.tag, pairs[name.value] = _TEXT, value
    return list(pairs.items())


def _keep_values_as_written(key: str, env: yaml.Node) -> None:
    """A variable is text: `3.10` is not 3.1, and `no` is not false."""
    for _, value in _pairs(key, env):
        if isinstance(value, yaml.ScalarNode) and value.tag.startswith("tag:yaml.org"):
            value.tag = _TEXT


def _keep_commands_as_written(key: str, node: yaml.Node) -> None:
    """Shell has its own meaning for much of YAML's syntax. Restore a `!`, and refuse the rest."""
    start, end = node.start_mark, node.end_mark
    text = start.buffer or ""
    written, after = text[start.pointer : end.pointer], text[end.pointer :]
    is_plain = isinstance(node, yaml.ScalarNode) and node.style is None
    fault = ""
    if is_plain and re.match(r"![ \t]+[^\s&]", written):
        node.tag, node.value = _TEXT, f"! {node.value}"
    elif re.match(r"&|!(?!!(?:str|seq)\s)", written):
        fault = f"begins with `{written[0]}`, which YAML takes for its own and drops"
    elif re.match(r"\[\s+[-!][^,]*\]", written):
        fault = "is in brackets, which YAML reads as a list"
    if is_plain and _JOINED_LINES.search(written):
        fault = "has several lines, which YAML joins into one command"
    if is_plain and re.match(r"[ \t]+#", after) and _is_cut_in_quotes(node.value):
        fault = "is cut off at ` #`, where YAML begins a comment"
    if fault:
        raise ConfigError(
            f"A command under `{key}` in {CONFIG_PATH} {fault}. Put `|` in its place and write "
            "the command below it, indented: YAML leaves such a block as it is.",
            start.line + 1,
        )
    for item in node.value if isinstance(node, yaml.SequenceNode) else ():
        _keep_commands_as_written(key, item)


def _is_cut_in_quotes(command: str) -> bool:
    try:
        shlex.split(command)
    except ValueError:
        return True
    return False


def misplaced_config(paths: Collection[str]) -> str:
    """For a tree in which no configuration could be read: why that looks like a mistake."""
    if CONFIG_PATH in paths or any(path.startswith(f"{CONFIG_PATH}/") for path in paths):
        return f"{CONFIG_PATH} is a link or a folder. Make it a regular file."
    if near := min(filter(_NEAR_MISS.fullmatch, paths), default=None):
        return (
            f"`{near}` is not read. Rename it to {CONFIG_PATH}, or add that file, "
            "even empty, if this one serves something else."
        )
    return ""


def _hint(key: str) -> str:
    if close := difflib.get_close_matches(key[:40].lower(), Config.model_fields, n=1):
        return f"Did you mean `{close[0]}`?"
    return f"The keys are {', '.join(Config.model_fields)}."
