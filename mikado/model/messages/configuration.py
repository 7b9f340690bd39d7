"""About a branch's own configuration."""

from mikado.model.messages import Problem, Reply


class ConfigDiffers(Reply):
    text: str | None  # None if the branch has removed the file
    fault: str
    replaces_accepted: bool
    asks_for_approvers: bool


class ConfigAccepted(Reply):
    is_default: bool


class ConfigNotSeen(Problem):
    differs: ConfigDiffers


class ConfigUnusable(Problem):
    fault: str


class ConfigUnchanged(Problem):
    is_accepted: bool


class ConfigTooEarly(Problem): ...
