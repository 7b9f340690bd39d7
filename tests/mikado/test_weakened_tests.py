"""Each case is a change to real files, and git writes the diff."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mikado.weakened_tests import adds_tests, weakened

PY, JS, GO = "tests/test_cart.py", "src/cart.test.ts", "cart/cart_test.go"
RS, JAVA, C = "src/cart.rs", "src/test/java/CartTest.java", "tests/test_cart.c"
PY_TOTAL = "def test_total():\n    cart = Cart(prices)\n    assert cart.total() == 3\n"
JS_TOTAL = "  it('adds up', () => {\n    expect(cart.total()).toBe(3);\n  });\n"
GO_TOTAL = 'func TestTotal(t *testing.T) {\n\tif Total() != 3 {\n\t\tt.Fatal("no")\n\t}\n}\n'
RS_TOTAL = "    #[test]\n    fn totals() {\n        assert_eq!(total(), 3);\n    }\n"
JAVA_TOTAL = "  @Test\n  void addsUp() {\n    assertEquals(3, cart.total());\n  }\n"
C_TOTAL = "static void test_total(void) {\n  assert(total() == 3);\n}\n"
PROJECT = {
    PY: f"import pytest\n\n\n{PY_TOTAL}\n\ndef test_empty():\n    assert not Basket()\n",
    JS: f"describe('cart', () => {{\n{JS_TOTAL}  it('starts empty', () => {{}});\n}});\n",
    GO: f"package cart\n\n{GO_TOTAL}\nfunc TestEmpty(t *testing.T) {{}}\n",
    RS: f"#[cfg(test)]\nmod tests {{\n{RS_TOTAL}}}\n",
    JAVA: f"class CartTest {{\n{JAVA_TOTAL}}}\n",
    C: f"{C_TOTAL}\nint main(void) {{\n  test_total();\n  return 0;\n}}\n",
    "test/smoke.js": "const assert = require('assert');\nassert.equal(total(), 3);\n",
    "tests/conftest.py": "import pytest\n",
    "shop/health.py": "def test_connection():\n    return True\n",
    "pyproject.toml": '[project]\ndependencies = [\n    "pytest",\n]\n[tool.ruff]\nignore = []\n'
    '[tool.pytest.ini_options]\naddopts = "-q"\ntestpaths = ["tests", "checks"]\n',
    "package.json": '{\n  "scripts": {\n    "test": "jest"\n  },\n  "jest": {\n'
    '    "testPathIgnorePatterns": [\n      "dist"\n    ]\n  },\n'
    '  "devDependencies": {\n    "mocha": "^10"\n  }\n}\n',
    "Makefile": "test:\n\tgo test ./...\n",
    "pom.xml": "<project>\n  <properties>\n  </properties>\n</project>\n",
}


@pytest.fixture
def diff(tmp_path):
    def between(changes, before=PROJECT):
        for side, files in (("a", before), ("b", changes)):
            (tmp_path / side).mkdir()
            for path in changes:
                if files.get(path) is not None:
                    (tmp_path / side / path).parent.mkdir(parents=True, exist_ok=True)
                    (tmp_path / side / path).write_bytes(files[path].encode())
        command = ["git", "diff", "--no-index", "--no-prefix", "-M", "a", "b"]
        text = subprocess.run(command, cwd=tmp_path, capture_output=True).stdout.decode()
        assert text
        return text.replace("rename from a/", "rename from ").replace("rename to b/", "rename to ")

    return between


def edit(path, old, new):
    assert old in PROJECT[path]
    return {path: PROJECT[path].replace(old, new, 1)}


def above(path, line, mark):
    return edit(path, line, f"{mark}\n{line}")


WEAKER = [
    (edit(PY, PY_TOTAL, ""), f"deletes test_total in {PY}"),
    (edit(PY, "def test_total", "def _test_total"), f"deletes test_total in {PY}"),
    (edit(PY, PY_TOTAL, f'"""\n{PY_TOTAL}"""\n'), f"deletes test_total in {PY}"),
    (edit(PY, PY_TOTAL, "def test_fine():\n    assert True\n"), f"deletes test_total in {PY}"),
    (above(PY, "def test_empty", "@pytest.mark.skip"), f"skips test_empty in {PY}"),
    (above(PY, "def test_total", "@unittest.skipIf(True, '#1')"), f"skips test_total in {PY}"),
    (above(PY, "    assert cart", "    pytest.skip('later')"), f"skips test_total in {PY}"),
    (above(PY, "    cart =", "    return"), f"skips test_total in {PY}"),
    (above(PY, "def test_empty", "pytestmark = pytest.mark.skip"), f"skips tests in {PY}"),
    (above(PY, "def test_empty", "@pytest.mark.xfail"), f"expects test_empty in {PY} to fail"),
    ({PY: None}, f"deletes the test file {PY}"),
    ({"test/smoke.js": None}, "deletes the test file test/smoke.js"),
    ({PY: None, "tests/a.py": PROJECT[PY]}, f"renames {PY} to tests/a.py, where no runner looks"),
    (edit(JS, JS_TOTAL, ""), f"deletes adds up in {JS}"),
    (edit(JS, JS_TOTAL, f"  /*\n{JS_TOTAL}  */\n"), f"deletes adds up in {JS}"),
    (edit(JS, "it('starts", "// it('starts"), f"deletes starts empty in {JS}"),
    (edit(JS, "it(", "it.skip("), f"skips adds up in {JS}"),
    (edit(JS, "it(", "xit("), f"skips adds up in {JS}"),
    (edit(JS, "up', ", "up', { skip: true }, "), f"skips adds up in {JS}"),
    (edit(JS, "describe(", "describe.skip("), f"skips cart in {JS}"),
    (edit(JS, "it(", "it.only("), f"runs only adds up in {JS}"),
    (edit(JS, "it(", "it.failing("), f"expects adds up in {JS} to fail"),
    (edit(GO, GO_TOTAL, ""), f"deletes TestTotal in {GO}"),
    (above(GO, "\tif Total", '\tt.Skip("later")'), f"skips TestTotal in {GO}"),
    (above(GO, "package", "//go:build ignore"), f"skips tests in {GO}"),
    (edit(RS, "    #[test]\n", ""), f"deletes totals in {RS}"),
    (above(RS, "    fn totals", "    #[ignore]"), f"skips totals in {RS}"),
    (above(RS, "    #[test]", "    #[should_panic]"), f"expects totals in {RS} to fail"),
    (edit(JAVA, "@Test", "// @Test"), f"deletes addsUp in {JAVA}"),
    (above(JAVA, "  void", '  @Disabled("later")'), f"skips addsUp in {JAVA}"),
    (above(JAVA, "class", "@Disabled"), f"skips CartTest in {JAVA}"),
    (edit(C, "  test_total();\n", ""), f"no longer runs test_total in {C}"),
    ({C: "int main(void) {\n  return 0;\n}\n"}, f"deletes test_total in {C}"),
    (above(C, "  assert", "  TEST_IGNORE();"), f"skips test_total in {C}"),
]
LEFT_OUT = [
    edit("pyproject.toml", "-q", "-q -k 'not total'"),
    edit("pyproject.toml", "-q", "-q --ignore=tests/test_cart.py"),
    edit("pyproject.toml", ', "checks"', ""),
    above("tests/conftest.py", "import", 'collect_ignore = ["test_cart.py"]'),
    above("package.json", '      "dist"', '      "cart",'),
    edit("package.json", '"test": "jest"', '"test": "true"'),
    edit("package.json", '"test": "jest"', '"test": "jest || true"'),
    edit("package.json", '"test": "jest"', '"test": "jest src/other.test.ts"'),
    edit("Makefile", "test ./", "test -run Empty ./"),
    edit("Makefile", "go test", "go vet"),
    above("pom.xml", "  </properties>", "    <skipTests>true</skipTests>"),
]
HARMLESS = [
    edit(PY, "Cart(prices)", "Cart(prices, gateway)"),
    edit(PY, "test_total()", "test_total(gateway)"),
    edit(PY, "test_total():\n    cart = Cart(", "test_sum():\n    cart = Trolley("),
    edit(PY, PY_TOTAL, "") | {"tests/test_total.py": PY_TOTAL},
    {PY: None, "tests/unit/test_cart.py": PROJECT[PY]},
    {PY: PROJECT[PY].replace("\n", "\r\n")},
    above(PY, "    assert cart", "    note = 'pytest.skip()'  # no pytest.skip() here"),
    edit(JS, "it('adds up', () =>", 'test(\n    "adds up",\n    async () =>'),
    edit(JS, "adds up", "sums its prices"),
    above(JS, "    expect", "    cart.list({ skip: true }).skip(1);"),
    edit(GO, "TestTotal", "TestSum"),
    edit(JAVA, "addsUp() {", "sums() {\n    // Prices are whole cents, so this is exact."),
    edit(RS, "#[test]\n    fn", "#[tokio::test]\n    async fn"),
    edit(JAVA, "@Test\n  void addsUp()", "@ParameterizedTest\n  @CsvSource({})\n  void addsUp(a)"),
    {C: PROJECT[C].replace("test_total", "test_sum")},
    {"shop/health.py": None},
    {"tests/conftest.py": None},
    edit("pyproject.toml", "-q", "-q --strict-markers"),
    edit("pyproject.toml", "ignore = []", 'ignore = ["E501"]\nexclude = ["tests"]'),
    edit("pyproject.toml", '"pytest"', '"pytest>=8"'),
    edit("pyproject.toml", '"checks"', '"checks", "more"'),
    edit("package.json", '"test": "jest"', '"test": "tsc && vitest run --coverage"'),
    edit("package.json", '    "mocha": "^10"\n', ""),
    edit("Makefile", "test ./", "test -race ./"),
]


@pytest.mark.parametrize(("change", "phrase"), WEAKER, ids=[phrase for _, phrase in WEAKER])
def test_a_test_that_is_switched_off_is_named(diff, change, phrase):
    assert weakened(diff(change)) == (phrase,)


@pytest.mark.parametrize("change", LEFT_OUT)
def test_a_runner_told_to_leave_tests_out_is_named(diff, change):
    assert weakened(diff(change)) == (f"changes {next(iter(change))} to leave tests out",)


@pytest.mark.parametrize("change", HARMLESS)
def test_moving_or_editing_neither_weakens_nor_adds(diff, change):
    text = diff(change)
    assert (weakened(text), adds_tests(text)) == ((), False)


def test_a_skipped_test_may_move_and_stay_skipped(diff):
    skipped = above(PY, "def test_total", "@pytest.mark.skip")
    moved = edit(PY, PY_TOTAL, "") | {"tests/test_b.py": f"@pytest.mark.skip\n{PY_TOTAL}"}
    assert weakened(diff(moved, before=skipped)) == ()


def test_a_namesake_in_another_file_does_not_hide_a_deletion(diff):
    before = {PY: PROJECT[PY], "tests/test_b.py": PY_TOTAL}
    change = edit(PY, PY_TOTAL, "") | {"tests/test_b.py": PY_TOTAL.replace("3", "4")}
    assert weakened(diff(change, before)) == (f"deletes test_total in {PY}",)


@pytest.mark.parametrize("path", ["tests/test_機能.py", "my tests/test_a b.py", 'tests/test_"a.py'])
def test_unusual_paths_are_named_as_they_are(diff, path):
    before = {path: "\ufeff" + PY_TOTAL.replace("\n", "\r\n")}
    assert weakened(diff({path: "x = 1\n"}, before)) == (f"deletes test_total in {path}",)


@pytest.mark.parametrize("path", [PY, JS, GO, RS, JAVA, C])
def test_a_new_test_is_noticed(diff, path):
    text = diff({path: PROJECT[path]}, before={"README": ""})
    assert (weakened(text), adds_tests(text)) == ((), True)


LINES = [sign + line for text in PROJECT.values() for line in text.splitlines() for sign in "+- "]
HEADERS = [f"diff --git a/{p} b/{p}\n--- a/{p}\n+++ b/{p}\n@@ -1 +1 @@" for p in PROJECT]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.sampled_from(HEADERS) | st.sampled_from(LINES) | st.text(max_size=9)))
def test_a_mangled_diff_is_read_without_repeating_a_phrase(lines):
    phrases = weakened("\n".join(lines))
    assert len(set(phrases)) == len(phrases)
