"""What each exact step writes, and that the last leaves no shim."""

import pytest

from bot.project_folder import ProjectFolder
from mikado.codemods.draft import NotExact
from mikado.codemods.shims import without_shims
from mikado.codemods.steps import Attempt
from mikado.planning.node import EXPAND, MIGRATE, Mark
from mikado.planning.tree import Tree
from tests.mikado.planning.samples import Workshop, parse_here


class Steps:
    """An attempt, and a second copy of the project on which its steps are done."""

    def __init__(self, folder, files, attempt):
        (folder / "tried").mkdir()
        (folder / "reverted").mkdir()
        self._tried, self._reverted = (
            Workshop(folder / name, files) for name in ("tried", "reverted")
        )
        self._edits = attempt
        self._tried.write(attempt)
        self._attempt = Attempt("goal", self._tried.diff(), self._tree(self._tried))

    def do(self, role, names, part="", others=()):
        step = self._attempt.step(
            Mark.of(role, names, part), [Mark.of(role, names, o) for o in others]
        )
        self._reverted.write({path: self._edits[path] for path in step.paths})
        texts = step.edit(self._tree(self._reverted))
        self._reverted.write(texts)
        return texts

    def read(self, path):
        return (self._reverted.root / path).read_text()

    @staticmethod
    def _tree(workshop):
        folder = ProjectFolder(workshop.root)
        return Tree(folder.files, folder.read, folder.search, parse_here)


def test_a_python_name_is_replaced_wherever_it_means_that_function(tmp_path):
    tax = "@cache\ndef tax(cents):\n    return cents\n"
    files = {
        "shop/__init__.py": 'from .prices import tax as tax\n\n__all__ = ["tax"]\n',
        "shop/prices.py": tax,
        "shop/a.py": 'import shop\n\nlabel = "é tax"; due = shop.tax(order.tax)\n',
        "shop/b.py": "def f(tax):\n    return tax\n",
        "tests/test_a.py": 'from shop.prices import tax as t\n\npatch("shop.prices.tax")\n',
    }
    steps = Steps(tmp_path, files, {"shop/prices.py": tax.replace("tax", "levy")})

    (room,) = steps.do(EXPAND, ["levy"]).values()
    assert room == tax.replace("tax", "levy") + "\n\ntax = levy  # mikado: until goal\n"
    assert without_shims(room, "goal") == tax.replace("tax", "levy")
    assert steps.do(MIGRATE, ["levy"]) == {
        "shop/__init__.py": "from .prices import levy as levy\n\n"
        'tax = levy  # mikado: until goal\n\n__all__ = ["levy"]\n',
        "shop/a.py": 'import shop\n\nlabel = "é tax"; due = shop.levy(order.tax)\n',
        "tests/test_a.py": 'from shop.prices import levy as t\n\npatch("shop.prices.levy")\n',
    }


def test_a_typescript_name_is_followed_through_a_file_that_passes_it_on(tmp_path):
    tax = "export function tax(n: number) {\n  return n && tax(n - 1)\n}\n"
    files = {
        "src/tax.ts": "import 'x'\nimport { y } from './y'\n" + tax,
        "src/all.ts": "export { tax } from './tax'\n",
        "src/a.ts": "import { tax } from './all'\nexport const due = tax(1)\n",
    }
    steps = Steps(tmp_path, files, {"src/tax.ts": files["src/tax.ts"].replace("n tax", "n levy")})

    (room,) = steps.do(EXPAND, ["levy"]).values()
    assert room.endswith(
        tax.replace("tax", "levy") + "\nexport { levy as tax } // mikado: until goal\n"
    )
    assert steps.do(MIGRATE, ["levy"]) == {
        "src/all.ts": "export { levy } from './tax'\n"
        "export { levy as tax } from './tax' // mikado: until goal\n",
        "src/a.ts": "import { levy } from './all'\nexport const due = levy(1)\n",
    }


def test_a_typescript_method_keeps_its_old_name_as_a_getter(tmp_path):
    till = "export class Till {\n  ring(n: number) {\n    return n;\n  }\n}\n"
    files = {"till.ts": till, "a.ts": "const till = new Till();\ntill.ring(1);\nBell.ring();\n"}
    steps = Steps(tmp_path, files, {"till.ts": till.replace("ring", "charge")})

    assert "\n  get ring() { return this.charge; } //" in steps.do(EXPAND, ["charge"])["till.ts"]
    assert steps.do(MIGRATE, ["charge"]) == {
        "a.ts": files["a.ts"].replace("l.ring(1", "l.charge(1")
    }


def test_moved_names_are_imported_in_each_files_own_style(tmp_path):
    now, kept = "def now():\n    return 1\n", "def later():\n    return now() + 1\n"
    files = {
        "app/__init__.py": "",
        "app/tools.py": f"import sys\n\n\n{now}\n\n{kept}",
        "app/a.py": "from .tools import (\n    later,\n    now as at,\n)\n",
        "app/b.py": '"""B."""\nimport app.tools\n\napp.tools.now()\n',
        "app/c.py": "def f():\n    from app.tools import later, now\n",
    }
    steps = Steps(tmp_path, files, {"app/tools.py": f"import sys\n\n\n{kept}", "app/clock.py": now})

    steps.do(EXPAND, ["now", "app.clock"])

    assert steps.do(MIGRATE, ["now", "app.clock"]) == {
        "app/tools.py": f"import sys\nfrom app.clock import now\n\n\n{kept}",
        "app/a.py": "from .clock import now as at\nfrom .tools import (\n    later,\n)\n",
        "app/b.py": '"""B."""\nimport app.tools\nfrom app.clock import now\n\nnow()\n',
        "app/c.py": "def f():\n    from app.clock import now\n    from app.tools import later\n",
    }


def test_a_moved_file_finds_its_neighbours_again_and_its_shim_goes_whole(tmp_path):
    errors = 'import { log } from "../log.js";\nexport default function die() { log(); }\n'
    files = {
        "src/log.ts": "export function log() {}\n",
        "src/util/errors.ts": errors,
        "src/util/a.ts": 'import die from "./errors.js";\n',
    }
    steps = Steps(tmp_path, files, {"src/util/errors.ts": None, "src/errors.ts": errors})

    room = steps.do(EXPAND, ["src/errors.ts"])

    assert room["src/errors.ts"] == errors.replace("../", "./")
    assert 'export { default } from "../errors.js";' in room["src/util/errors.ts"]
    assert without_shims(room["src/util/errors.ts"], "goal") is None
    assert steps.do(MIGRATE, ["src/errors.ts"]) == {
        "src/util/a.ts": 'import die from "../errors.js";\n'
    }


def test_each_part_of_the_callers_takes_only_its_own_files(tmp_path):
    user = "from app.tools import now\n"
    users = ["app/api/a.py", "app/jobs/a.py", "app/api/test_a.py"]
    files = {
        "app/__init__.py": "",
        "app/tools.py": "def now(): ...\n",
        **dict.fromkeys(users, user),
    }
    steps = Steps(tmp_path, files, {"app/tools.py": "def today(): ...\n"})
    steps.do(EXPAND, ["today"])
    parts = ["in app/api", "in the remaining code", "in tests"]

    for part, path in zip(parts, users, strict=True):
        assert list(steps.do(MIGRATE, ["today"], part, parts)) == [path]


def test_what_the_attempt_created_or_listed_is_taken_from_it(tmp_path):
    attempt = {"clock.py": "class Clock: ...\n", "requirements.txt": "pendulum==3\n"}
    steps = Steps(tmp_path, {"requirements.txt": "\n"}, attempt)
    steps.do(EXPAND, ["Clock"])
    steps.do(EXPAND, ["pendulum"])
    assert {path: steps.read(path) for path in attempt} == attempt


@pytest.mark.parametrize(
    "code",
    [
        "class A:\n    def __init__(self):\n        self.old = 1\n",
        "class A:\n    def old(self): ...\n\n\nclass B(A):\n    def old(self): ...\n",
    ],
    ids=["a field", "an overridden method"],
)
def test_two_things_that_must_stay_in_step_are_left_to_people(tmp_path, code):
    steps = Steps(tmp_path, {"a.py": code}, {"a.py": code.replace("old", "new", 1)})
    with pytest.raises(NotExact):
        steps.do(EXPAND, ["new"])
