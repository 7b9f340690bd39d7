"""Uses that no error points to, and names that only look like uses."""

from tests.mikado.planning.samples import Workshop, titles

NO_CLOCK = (
    'app/sign.py:1: error: Cannot find implementation or library stub for module named "app.clock"'
)


def plan(folder, files, path, old, new, log):
    assert old in files[path]
    return Workshop(folder, files).write({path: files[path].replace(old, new)}).plan(log)


def files_of(node):
    return sorted({place.path for place in node.places})


def test_a_class_that_is_handed_on_or_extended_is_called_by_someone(tmp_path):
    imported = "from app.sign import Signer\n"
    files = {
        "app/__init__.py": "",
        "app/sign.py": "class Signer:\n    def __init__(self, key): ...\n",
        "app/alias.py": f"{imported}default = Signer\n",
        "app/child.py": f"{imported}class A(Signer):\n    def __init__(self): "
        "super().__init__(1)\n",
        "app/check.py": f"{imported}def f(x: Signer):\n    return isinstance(x, Signer)\n",
        "tests/test_a.py": f"{imported}make = partial(Signer, key=1)\n",
    }
    new = "from app.clock import Clock\nclass Signer:\n    def __init__(self, key, clock: Clock)"

    *_, code, tests = plan(
        tmp_path, files, "app/sign.py", "class Signer:\n    def __init__(self, key)", new, NO_CLOCK
    ).nodes

    assert (files_of(code), files_of(tests)) == (
        ["app/alias.py", "app/child.py"],
        ["tests/test_a.py"],
    )


def test_a_first_constructor_adds_only_what_it_does_not_pass_on(tmp_path):
    files = {"app/__init__.py": "", "app/sign.py": "class Timed(Signer):\n    pass\nTimed(1)\n"}
    new = (
        "from app.clock import Clock\nclass Timed(Signer):\n"
        "    def __init__(self, key, clock: Clock):\n        super().__init__(key)\n"
    )
    planned = plan(
        tmp_path, files, "app/sign.py", "class Timed(Signer):\n    pass\n", new, NO_CLOCK
    )
    assert titles(planned) == [
        "Create Clock in app.clock",
        "Let Timed accept an optional clock",
        "Pass clock to Timed in app/sign.py",
    ]


def test_implementers_inside_functions_are_placed_where_they_are_declared(tmp_path):
    local = (
        "def test():\n    class Fake(Store):\n        def load(self): ...\n    open_with(Fake)\n"
    )
    files = {
        "app/store.py": "class Store(ABC):\n    @abstractmethod\n    def load(self): ...\n",
        "app/db.py": "def open_with(kind):\n    return kind()\n",
        "tests/test_a.py": local,
        "tests/test_b.py": local,
    }
    log = "app/db.py:2: error: Can't instantiate abstract class Fake with abstract method exists"
    new = "...\n    @abstractmethod\n    def exists(self): ...\n"

    (node,) = plan(tmp_path, files, "app/store.py", "...\n", new, log).nodes

    assert (node.title, files_of(node)) == (
        "Implement exists in Fake",
        ["tests/test_a.py", "tests/test_b.py"],
    )


def test_anonymous_classes_that_javac_never_reached_are_one_node(tmp_path):
    test = "class %s { void t() { new Rule() { public boolean holds() { return true; } }; } }\n"
    files = {
        "src/Rule.java": "interface Rule {\n  boolean holds();\n}\n",
        "src/Not.java": "class Not implements Rule { public boolean holds() { return false; } }\n",
        "test/ATest.java": test % "ATest",
        "test/BTest.java": test % "BTest",
    }
    log = "src/Not.java:1: error: Not is not abstract "
    log += "and does not override abstract method name() in Rule"

    planned = plan(tmp_path, files, "src/Rule.java", "\n}", "\n  String name();\n}", log)

    assert titles(planned) == [
        "Implement name in Not",
        "Implement name in each anonymous Rule in tests",
    ]
    assert files_of(planned.nodes[1]) == ["test/ATest.java", "test/BTest.java"]


def test_a_field_behind_a_new_getter_is_followed_into_the_tests(tmp_path):
    files = {
        "src/Spot.java": "class Spot {\n  public int line;\n}\n",
        "src/Fault.java": "class Fault { int f(Spot spot) { return spot.line; } }\n",
        "test/FaultTest.java": "class FaultTest { Spot at; int t() { return at.line; } }\n",
    }
    new = "private int line;\n  int getLine() { return line; }"
    log = "src/Fault.java:1: error: line has private access in Spot"

    room, callers = plan(tmp_path, files, "src/Spot.java", "public int line;", new, log).nodes

    assert room.title == "Add Spot.getLine beside line"
    assert files_of(callers) == ["src/Fault.java", "test/FaultTest.java"]


def test_a_local_of_the_same_name_is_no_use(tmp_path):
    files = {
        "a.go": "package a\n\nvar prefix = 1\n",
        "b.go": "package a\n\nfunc B() int { return prefix }\n",
        "c_test.go": "package a\n\nfunc C(prefix int) int { return prefix }\n",
        "d_test.go": "package a\n\nfunc D() int {\n\tprefix, _ := f()\n\treturn prefix\n}\n",
    }
    log = "./b.go:3:23: undefined: prefix"
    (node,) = plan(tmp_path, files, "a.go", "var prefix = 1\n", "", log).nodes
    assert files_of(node) == ["b.go"]


def test_what_is_nested_in_a_moved_class_is_not_to_be_created(tmp_path):
    stream = "public class Stream { public interface Kind {} }\n"
    workshop = Workshop(
        tmp_path,
        {
            "src/a/Stream.java": f"package a;\n{stream}",
            "src/b/Lexer.java": "package b;\nimport a.Stream.Kind;\nclass Lexer { Kind kind; }\n",
        },
    )
    (tmp_path / "src/a/Stream.java").unlink()
    workshop.write({"src/c/Stream.java": f"package c;\n{stream}"})
    log = (
        "src/b/Lexer.java:2: error: package a.Stream does not exist\n"
        "src/b/Lexer.java:3: error: cannot find symbol\n"
        "class Lexer { Kind kind; }\n              ^\n"
        "  symbol:   class Kind\n  location: class Lexer\n"
    )
    assert titles(workshop.plan(log)) == [
        "Move Stream to c, leaving a forwarder behind",
        "Import Stream from c in src/b/Lexer.java",
    ]


def test_code_that_still_imports_a_dropped_library_moves_to_the_new_one(tmp_path):
    files = {
        "package.json": '{\n  "dependencies": {\n    "moment": "2"\n  }\n}\n',
        "src/a.ts": 'import moment from "moment";\nexport const a = moment();\n',
        "src/b.ts": 'import moment from "moment";\nexport const b = moment();\n',
    }
    attempt = {
        name: files[name].replace("moment", "dayjs") for name in ("package.json", "src/a.ts")
    }
    log = "src/b.ts(1,20): error TS2307: Cannot find module 'moment'.\n"

    planned = Workshop(tmp_path, files).write(attempt).plan(log)

    assert titles(planned) == [
        "Add dayjs to the dependencies",
        "Replace moment with dayjs in src/b.ts",
    ]
    assert planned.requirements(planned.nodes[1]) == [0]


def test_a_moved_module_is_followed_into_paths_that_no_import_shows(tmp_path):
    short = "pub struct Short;\n"
    workshop = Workshop(
        tmp_path,
        {
            "Cargo.toml": '[package]\nname = "tiny-json"\n',
            "src/lib.rs": "pub mod short;\npub mod value;\n",
            "src/short.rs": short,
            "src/value.rs": "use crate::short::Short;\n",
            "tests/a.rs": "fn a() { tiny_json::short::Short; }\n",
            "tests/b.rs": "fn b() { std::ffi::short::Other; }\n",
        },
    )
    (tmp_path / "src/short.rs").unlink()
    workshop.write({"src/small.rs": short, "src/lib.rs": "pub mod small;\npub mod value;\n"})

    _, users = workshop.plan(
        "error[E0432]: unresolved import `crate::short`\n --> src/value.rs:1:5\n"
    ).nodes

    assert files_of(users) == ["src/value.rs", "tests/a.rs"]


def test_a_result_is_described_only_as_far_as_its_returns_show_it(tmp_path):
    body = "def find(x):\n    if x:\n        return look(x){}\n    return None{}\n"
    files = {"a.py": body.format("", ", None"), "b.py": "from a import find\n_, y = find(1)\n"}
    log = 'Traceback (most recent call last):\n  File "b.py", line 2, in <module>\n'
    log += "TypeError: cannot unpack non-iterable NoneType object\n"

    planned = Workshop(tmp_path, files).write({"a.py": body.format("[1]", "")}).plan(log)

    assert titles(planned)[0] == "Add a variant of find with the new result"


def test_a_type_that_is_lifted_out_is_followed_where_its_old_owner_is_named(tmp_path):
    kind = "enum Kind { LOW, HIGH }"
    user = "class %s { Object kind = Range.Kind.LOW; }\n"
    files = {"src/Range.java": f"class Range {{\n  {kind}\n}}\n", "src/A.java": user % "A"}
    workshop = Workshop(tmp_path, files | {"test/ATest.java": user % "ATest"})
    workshop.write({"src/Range.java": "class Range {\n}\n", "src/Kind.java": f"{kind}\n"})
    log = "src/A.java:1: error: cannot find symbol\n"
    log += "  symbol: variable Kind\n  location: class Range\n"

    assert files_of(workshop.plan(log).nodes[1]) == ["src/A.java", "test/ATest.java"]
