"""A repository's rules: its configuration, and the commands that build it."""

from dataclasses import dataclass
from functools import cached_property

from mikado.builds import Plan
from mikado.config import CONFIG_PATH, Config, ConfigError, parse_config
from mikado.history import Sha
from mikado.toolchains import plan_for
from worker.git.mirror import Fetched
from worker.git.objects import Objects


@dataclass
class Rules:
    objects: Objects
    head: Sha
    base: Sha
    config: Config
    fault: str = ""

    @cached_property
    def plan(self) -> Plan | None:
        """Inferred where the branch leaves its base, so that an attempt cannot change it."""
        if self.config.build:
            return self._plan_at(self.base)
        start = self.objects.merge_base(self.head, self.base) or self.base
        return self._plan_at(start) or self._plan_at(self.head)

    def _plan_at(self, commit: Sha) -> Plan | None:
        def read(path: str) -> str | None:
            content = self.objects.read(commit, path)
            return None if content is None else content.decode("utf-8-sig", "replace")

        return plan_for(self.config, self.objects.files(commit), read)


def read(objects: Objects, fetched: Fetched, head: Sha) -> Rules:
    """The configuration comes from the default branch, never from the pull request."""
    try:
        config, fault = parse_config(objects.read(fetched.default, CONFIG_PATH)), ""
    except ConfigError as error:
        config, fault = parse_config(None), str(error)
    return Rules(objects, head, fetched.base, config, fault)
