"""The result of one check."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "skip", "warn", "FAIL"]
    topic: str
    text: str
    fix: str = ""

    @property
    def failed(self) -> bool:
        return self.level == "FAIL"
