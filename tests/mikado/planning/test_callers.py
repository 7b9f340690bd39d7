"""Callers that the build never reached, and how many of them are divided."""

from tests.mikado.planning.samples import Workshop, titles

HELPERS = "".join(f"def {name}():\n    return {name!r}\n\n\n" for name in ("now", "today", "utc"))
MOVE = {"app/tools.py": "KEPT = 1\n", "app/clock.py": HELPERS}
BASE = {"app/__init__.py": "", "app/tools.py": HELPERS + "KEPT = 1\n"}
IMPORT = "Import now, today and utc from app.clock"
SPELLINGS = [
    "from app.tools import now",
    "from app.tools import (\n    KEPT,\n    today,\n)",
    "from .tools import utc as zone",
    "from app import tools\n\ntools.now()",
    "import app.tools\n\napp.tools.today()",
    "import app.tools as t\n\nt.utc()",
    "def late():\n    from app.tools import now",
    "from unittest.mock import patch\n\npatch('app.tools.now')",
]
BYSTANDERS = [
    "from datetime import datetime\n\ndatetime.now()",
    "from app.tools import KEPT\n\n\ndef today():\n    return today",
    "from app.clock import now\n\nnow()",
    "# now, today or utc",
]


def stopped_at(path):
    return (
        f'Traceback (most recent call last):\n  File "{path}", line 1, in <module>\n'
        "ImportError: cannot import name 'now' from 'app.tools' (app/tools.py)\n"
    )


def importers(*folders, each):
    text = "from app.tools import now, today, utc\n"
    return {f"{folder}/m{n}.py": text for folder in folders for n in range(each)}


def test_three_helpers_in_eight_files_are_one_plan_though_python_stopped_at_the_first(tmp_path):
    users = {f"app/user{n}.py": f"{text}\n" for n, text in enumerate(SPELLINGS)}
    others = {f"app/other{n}.py": f"{text}\n" for n, text in enumerate(BYSTANDERS)}

    planned = Workshop(tmp_path, BASE | users | others).write(MOVE).plan(stopped_at("app/user0.py"))

    assert planned.summary == "You moved 3 names to `app.clock`."
    assert titles(planned) == [
        "Move now, today and utc to app.clock, re-exported from app.tools",
        f"{IMPORT} in all its users",
    ]
    assert {place.path for place in planned.nodes[1].places} == set(users)


def test_many_callers_are_divided_by_package(tmp_path):
    users = importers("app/api", "app/jobs", "tests", each=9) | importers("app/a", "app/b", each=1)

    planned = Workshop(tmp_path, BASE | users).write(MOVE).plan(stopped_at("app/api/m0.py"))

    parts = ["in app/api", "in app/jobs", "in the remaining code", "in tests"]
    assert titles(planned)[1:] == [f"{IMPORT} {where}" for where in parts]
    assert [planned.requirements(node) for node in planned.nodes] == [[], [0], [0], [0], [0]]
    assert {place.path for node in planned.nodes[1:] for place in node.places} == set(users)


def test_code_owners_come_before_packages_and_are_not_called(tmp_path):
    owners = "# Teams\r\n* @acme/core\r\n/app/api/ @acme/web @ada\r\nviews/ @acme/web\r\n"
    users = importers("app/api", "app/jobs", "app/shop/views", each=6)
    workshop = Workshop(tmp_path, BASE | users | {".github/CODEOWNERS": owners}).write(MOVE)

    _, core, web = workshop.plan(stopped_at("app/api/m0.py")).nodes

    assert (core.title, len(core.places)) == (f"{IMPORT} in the code of acme/core", 6)
    assert (web.title, len(web.places)) == (f"{IMPORT} in the code of acme/web", 12)
