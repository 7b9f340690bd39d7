import pytest

from mikado.diagnostics.analysis import analyse
from mikado.diagnostics.values import Reading
from tests.mikado.diagnostics.builds import edit, explain, project, pytest_failure, titles

SERVICE = "src/BillingService.ts"
FILES = {
    SERVICE: "",
    "src/container.ts": "const billing = wrap(new BillingService(repo(), smtp));",
    "src/mail.ts": "send(\n  format(to),\n  body,\n  extra,\n);",
    "tests/billing.test.ts": "const service = new BillingService(repo, smtp);",
}
NO_FIELD = (
    f"{SERVICE}(20,16): error TS2339: Property 'gateway' does not exist on type 'BillingService'.\n"
)
NO_MODULE = f"{SERVICE}(4,37): error TS2307: Cannot find module './NotificationGateway.js'.\n"
TOO_FEW = (
    "src/container.ts(1,22): error TS2554: Expected 3 arguments, but got 2.\n"
    "tests/billing.test.ts(1,17): error TS2554: Expected 3 arguments, but got 2.\n"
)
NEW_PARAMETER = edit(SERVICE, "  ) {}", "    private gateway: NotificationGateway) {}", line=9)


def test_a_missing_field_is_a_task_that_suggests_a_port():
    analysis = explain(NO_FIELD, FILES, edit(SERVICE, "this.smtp.send()", "this.gateway.f()", 20))
    (cause,) = analysis.causes
    assert cause.title == "Add gateway to BillingService"
    assert cause.error.startswith(f"{SERVICE}:20: TS2339: Property 'gateway'")
    assert analysis.pattern.name == "ports and adapters"


@pytest.mark.parametrize(
    ("use", "advice"),
    [("let to: SmtpGateway;", "as an interface"), ("to = new SmtpGateway(smtp);", "as an adapter")],
)
def test_a_gateway_that_the_attempt_constructs_is_the_adapter(use, advice):
    log = "a.ts(1,9): error TS2304: Cannot find name 'SmtpGateway'.\n"
    assert advice in explain(log, diff=edit("a.ts", "", use)).pattern.why


def test_callers_in_tests_and_in_production_wait_for_the_new_type():
    causes = explain(NO_MODULE + TOO_FEW, FILES, NEW_PARAMETER).causes
    assert [(cause.title, cause.requires) for cause in causes] == [
        ("Create NotificationGateway", ()),
        ("Pass the new argument of BillingService in src/container.ts", (0,)),
        ("Pass the new argument of BillingService in tests", (0,)),
    ]


def test_unrelated_causes_get_no_order_and_no_pattern():
    log = "a.ts(1,1): error TS2304: Cannot find name 'Clock'.\n"
    log += "b.ts(1,1): error TS2339: Property 'total' does not exist on type 'Report'.\n"
    analysis = explain(log)
    assert [cause.requires for cause in analysis.causes] == [(), ()]
    assert analysis.pattern is None


def test_an_adapter_waits_for_its_interface():
    log = "src/container.ts(1,1): error TS2304: Cannot find name 'SmtpNotificationGateway'.\n"
    assert [cause.requires for cause in explain(log + NO_MODULE).causes] == [(1,), ()]


def test_too_few_and_too_many_arguments_share_a_code_but_not_a_cause():
    log = TOO_FEW + "src/mail.ts(4,3): error TS2554: Expected 2 arguments, but got 3.\n"
    assert (
        titles(log, FILES, NEW_PARAMETER)[2] == "Drop the removed argument of send in src/mail.ts"
    )


def test_echoes_of_a_missing_module_fold_into_it():
    echo = f"{SERVICE}(9,1): error TS7006: Parameter 'x' implicitly has an 'any' type.\n"
    assert [cause.count for cause in explain(echo + NO_MODULE).causes] == [2]


def test_the_same_member_missing_from_two_types_is_two_causes():
    log = "a.ts(1,1): error TS2339: Property 'id' does not exist on type 'User'.\n"
    log += "a.ts(2,1): error TS2339: Property 'id' does not exist on type 'Order'.\n"
    assert titles(log) == ["Add id to User", "Add id to Order"]


@pytest.mark.parametrize(
    ("error", "title"),
    [
        ("AttributeError: 'Billing' object has no attribute 'gateway'", "Add gateway to Billing"),
        ("ModuleNotFoundError: No module named 'app.notifier'", "Create notifier"),
        ("ImportError: cannot import name 'Notifier' from 'app.mail'", "Create Notifier"),
        (
            "TypeError: Billing.__init__() missing 1 required positional argument: 'gateway'",
            "Pass the new argument of Billing in app/shop.py",
        ),
    ],
)
def test_python_errors_read_alike_under_pytest_and_unittest(error, title):
    unittest = f"{'=' * 70}\nERROR: test_a (T.test_a)\n{'-' * 70}\n"
    unittest += f'Traceback (most recent call last):\n  File "app/shop.py", line 7, in f\n{error}\n'
    for log in (unittest, "=== FAILURES ===\n" + pytest_failure("t", "app/shop.py:7", error)):
        (cause,) = explain(log).causes
        assert (cause.title, cause.error) == (title, f"app/shop.py:7: {error}")


@pytest.mark.parametrize(
    ("after", "title", "pattern"),
    [
        ("    def add(self):", "Replace Stock.put with add in app/shop.py", "parallel change"),
        ("", "Stop using Stock.put in app/shop.py", None),
    ],
)
def test_the_diff_tells_a_rename_from_a_removal(after, title, pattern):
    log = 'app/shop.py:7: error: "Stock" has no attribute "put"  [attr-defined]'
    analysis = explain(log, diff=edit("app/stock.py", "    def put(self):", after))
    assert analysis.causes[0].title == title
    assert (analysis.pattern and analysis.pattern.name) == pattern


def test_a_moved_module_suggests_a_re_export():
    diff = "diff --git a/src/a.ts b/src/core/a.ts\nrename from src/a.ts\nrename to src/core/a.ts\n"
    log = "src/b.ts(1,1): error TS2307: Cannot find module './a'.\n"
    log += "tests/b.ts(1,1): error TS2307: Cannot find module '../src/a.js'.\n"
    analysis = explain(log, diff=diff)
    assert [cause.title for cause in analysis.causes] == ["Import a from src/core/a.ts"]
    assert analysis.pattern.name == "move behind a re-export"


def test_only_a_syntax_error_in_a_changed_file_is_the_attempts_own():
    log = "a.ts(3,1): error TS1005: ',' expected.\nb.ts(1,1): error TS1005: ';' expected."
    analysis = explain(log, diff=edit("a.ts", "f(1)", "f(1", line=2))
    assert [diagnostic.place for diagnostic in analysis.syntax_errors] == ["a.ts:3"]


def test_a_missing_export_is_no_syntax_error_though_node_calls_it_one():
    log = "file:///work-tree/a.js:1\nimport { X } from './b.js';\n         ^\n"
    log += "SyntaxError: The requested module './b.js' does not provide an export named 'X'\n"
    analysis = explain(log, diff=edit("a.js", "", "import { X } from './b.js';"))
    assert (analysis.causes[0].title, analysis.syntax_errors) == ("Create X", ())


def test_a_red_build_with_nothing_recognisable_still_gets_a_node():
    log = "starting\nthe frobnicator failed\nbye"
    (cause,) = analyse(Reading(), project(), command="./check", log=log).causes
    assert (cause.title, cause.error) == ("Make ./check pass again", "the frobnicator failed")


def test_very_many_causes_are_cut_to_a_list_that_loses_no_error():
    log = "".join(f"a.ts({n},1): error TS2304: Cannot find name 'x{n}'.\n" for n in range(1, 101))
    causes = explain(log).causes
    assert (len(causes), sum(cause.count for cause in causes)) == (30, 100)


@pytest.mark.parametrize(
    ("title", "error", "matching"),
    [
        ("Wire it up", "src/container.ts:14:21: TS2554 Expected 3 arguments, but got 2", [1]),
        ("Stub it", "tests/billing.test.ts:30:19: TS2554 Expected 3 arguments, but got 2", [2]),
        ("Other", "src/container.ts:9: TS2554: Expected 3 arguments, but got 2. (calling Pay)", []),
        ("Opposite", "src/container.ts:1: TS2554: Expected 2 arguments, but got 3.", []),
        ("A port", "tests/x.ts:1: TS2307 Cannot find module '../src/NotificationGateway.js'", [0]),
        ("Create NotificationGateway interface with one method", "anticipated", [0]),
        ("Create SmtpNotificationGateway", "anticipated", []),
        ("Add NotificationGateway parameter to BillingService", "anticipated", []),
        (
            "Inject",
            "a.ts:2: TS2339 Property 'gateway' does not exist on type 'BillingService'",
            [3],
        ),
        ("Inject", "a.ts:2: TS2339 Property 'gateway' does not exist on type 'Reminders'", []),
        ("add gateway to  billingservice", "", [3]),
        ("", "", []),
    ],
)
def test_a_cause_is_recognised_in_a_reworded_or_hand_written_node(title, error, matching):
    causes = explain(NO_MODULE + TOO_FEW + NO_FIELD, FILES, NEW_PARAMETER).causes
    assert [n for n, cause in enumerate(causes) if cause.matches(title, error)] == matching


def test_a_field_named_like_a_missing_module_is_its_own_cause_and_waits_for_it():
    log = "a.py:1: error: No module named 'app.notifier'\n"
    log += "b.py:2: error: 'Billing' has no attribute 'notifier'"
    assert [(cause.title, cause.requires) for cause in explain(log).causes] == [
        ("Create notifier", ()),
        ("Add notifier to Billing", (0,)),
    ]
