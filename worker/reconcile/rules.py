"""A repository's rules: its configuration, and the commands that build it."""

from base64 import b64decode
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

from mikado.config import CONFIG_PATH, Config
from mikado.config_file import ConfigError, misplaced_config, parse_config
from mikado.history import Sha
from mikado.model.verdict import Plan
from mikado.toolchains.plan import plan_for
from worker.git.facts import facts
from worker.git.fetched import Fetched
from worker.git.objects import Objects


class Rules(NamedTuple):
    config: Config
    fault: str  # if set, `config` holds the defaults
    plan: Plan | None


@lru_cache(maxsize=256)
def _config(source: bytes | None) -> tuple[Config, str]:
    try:
        return parse_config(source), ""
    except ConfigError as error:
        return parse_config(None), str(error)


def read(objects: Objects, fetched: Fetched, head: Sha, accepted: str | None = None) -> Rules:
    """The default branch's configuration, or one that an approver has `accepted` in its place."""
    default = fetched.default
    source = objects.read(default, CONFIG_PATH)
    config, fault = _config(source)
    if source is None:
        fault = facts.get(("misplaced", default), lambda: misplaced_config(objects.files(default)))
    if accepted is not None and not fault:
        own, own_fault = _config(b64decode(accepted))
        if not own_fault:  # or a later release refuses it, and `config` must still be heard
            config = own.model_copy(update={"approvers": config.approvers})

    def plan_at(commit: Sha) -> Plan | None:
        read = partial(objects.text, commit)
        key = "plan", commit, config.model_dump_json()
        day = objects.commit(commit).author.day
        return facts.get(key, lambda: plan_for(config, objects.files(commit), read, day))

    # Commands are inferred where the branch leaves its base, so no attempt can change them.
    start = objects.merge_base(head, fetched.base) or fetched.base
    plan = plan_at(start)
    return Rules(config, fault, replace(plan, base=start) if plan else plan_at(head))
