"""What the bot can say. Each message is worded by the macro of its name, given its fields."""

import re
from enum import Enum
from typing import ClassVar, Literal

from mikado.model.value import Value

Kind = Literal["status", "goal", "nodes", "green", "level", "leaf", "finished", "problem", "reply"]


class Reply(Value):
    kind: ClassVar[Kind] = "reply"


class Problem(Reply):
    """A refusal, a failure, or anything else that needs a person."""

    kind: ClassVar[Kind] = "problem"


class Plain(Enum):
    """Messages without fields."""


Message = Reply | Plain


def name_of(message: Message | type[Reply]) -> str:
    if isinstance(message, Plain):
        return message.name.lower()
    name = message.__name__ if isinstance(message, type) else type(message).__name__
    return re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower()


def facts_of(message: Message) -> dict[str, object]:
    return {} if isinstance(message, Plain) else vars(message)
