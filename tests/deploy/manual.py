"""The commands that the docs give, so that the tests run those very words."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def commands(page, heading, block=0):
    text = (DOCS / f"{page}.md").read_text()
    text = text[re.search(rf"^#+ {re.escape(heading)}$", text, re.M).end() :]
    return re.findall(r"```sh\n(.*?)```", text, re.S)[block]


def upkeep(way, step):
    return commands("operating", way, ["Back up", "Restore", "Upgrade"].index(step))
