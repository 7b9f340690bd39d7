import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mikado.commands import MAX_COMMANDS, commands_in
from mikado.gates.verbs import VERBS
from mikado.model.commands import (
    Add,
    Approve,
    Command,
    Help,
    Level,
    Link,
    Reject,
    Rename,
    Start,
    Try,
    Unlink,
)
from mikado.model.messages.refusals import Malformed

NAMES = [verb.name for verb in VERBS]
seeded = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("body", "meant"),
    [
        ("/mikado", Help()),
        ("\ufeff\n  /MIKADO\u00a0OK! \r\nThanks", Approve()),
        ("/mikado: approve 1, #3 and 4.", Approve((1, 3, 4))),
        ("/mikado level\t2", Level(2)),
        ("/mikado try `{n1}`", Try("n1")),
        ("/mikado start “Pay anyone.”", Start("Pay anyone.")),
        (
            "/mikado add Look under the hood Under {N2}",
            Add("Look under the hood", "N2", "Look under the hood Under {N2}"),
        ),
        ("/mikado rename 1: Create it", Rename("1", "Create it")),
        ("/mikado link N1 requires: goal", Link("N1", "goal")),
        ("/mikado add Tidy up under N2.", Add("Tidy up", "N2", "Tidy up under N2.")),
        ("/mikado reject", Reject()),
    ],
)
def test_commands_as_people_type_them(body, meant):
    assert commands_in(body) == (meant,)


@pytest.mark.parametrize(
    ("body", "verb"),
    [
        ("/mikado approve if the tests pass", "approve"),
        ("/mikado start", "start"),
        ("/mikado level", "level"),
        ("/mikado stop nagging", "stop"),
        ("/mikado discrad", "discard"),
    ],
)
def test_an_ambiguous_line_is_no_command_and_names_what_was_meant(body, verb):
    [found] = commands_in(body)
    assert isinstance(found, Malformed)
    assert found.meant == verb


def test_too_many_commands_run_none():
    assert len(commands_in("/mikado status\n" * MAX_COMMANDS)) == MAX_COMMANDS
    [found] = commands_in("/mikado status\n" * (MAX_COMMANDS + 1))
    assert found.limit


@seeded
@given(st.sampled_from(["", *NAMES]), st.text())
def test_no_text_crashes_the_parser(verb, text):
    assert commands_in(f"/mikado {verb} {text}")


@seeded
@given(st.text(st.characters(categories=["L", "N", "P"]), min_size=1), st.sampled_from(NAMES))
def test_nothing_counts_after_another_line(line, verb):
    assert not [one for one in commands_in(f"x{line}\n/mikado {verb}") if isinstance(one, Command)]


@seeded
@given(st.lists(st.sampled_from(["stop", "approve 2", "try N1", "level 3"]), max_size=5), st.data())
def test_case_spaces_and_line_ends_change_nothing(lines, data):
    def typed(line):
        gap = data.draw(st.sampled_from([" ", "  ", "\t", "\u00a0"]))
        end = data.draw(st.sampled_from(["\n", "\r\n", " \r\n\r\n", "\r"]))
        return f"/Mikado {line.upper()}".replace(" ", gap) + end

    clean = "".join(f"/mikado {line}\n" for line in lines)
    assert commands_in("".join(map(typed, lines))) == commands_in(clean)


@pytest.mark.parametrize(
    "body",
    [
        "Looks right.\n/mikado approve",
        "Looks right.\r\n\r\n/Mikado ok\r\n\r\nThanks",
        "Looks right. /mikado approve",
        "Fine by me, /mikado approve 1, 3. Thanks!",
        "LGTM /mikado approve, thanks",
        "@mikado-bot **/mikado approve**",
        "> Shall I?\n\n/mikado approve",
        "```\nlog\n```\n/mikado approve",
        "Well\n/mikado aprove the first",
        "Yes.\n/mikado approve\n\nOn Tue, Ann <ann@example.com> wrote:\n> Hello",
    ],
)
def test_a_command_after_prose_does_not_run_and_is_pointed_out(body):
    [found] = commands_in(body)
    assert (found.misplaced, found.meant) == (True, "approve")


@pytest.mark.parametrize(
    "body",
    [
        "It says\n> /mikado approve",
        "> It says\n/mikado approve",
        "- > /mikado approve",
        "Say `/mikado approve`",
        "Say `x\n/mikado approve`",
        "Say\n~~~\n/mikado approve\n~~~",
        "Say\n\n    /mikado approve",
        "Say <code>/mikado approve</code>",
        "<blockquote>\n\n/mikado approve\n\n</blockquote>",
        "Hm <!-- /mikado approve -->",
        "You can say /mikado approve to go on.",
        "See docs/mikado status",
        "It is under /mikado",
        "thanks\n\nOn Tue, 1 Dec, mikado[bot] <\nnotifications@github.com> wrote:\n\n/mikado ok",
        "danke\n\nAm 1.12. schrieb mikado[bot] <notifications@github.com>:\n\n/mikado approve",
        "thanks\n\n-----Original Message-----\nNext: say /mikado approve.",
        "thanks\n\nFrom: mikado[bot] <notifications@github.com>\nNext: say /mikado approve.",
        "thanks\n\nNext: say /mikado approve.\n\nReply to this email directly, or view it.",
        'thanks\n\nNext: say /mikado approve.\n\n<!-- mikado {"kind": "nodes"} -->',
    ],
)
def test_quotes_code_mail_and_talk_about_commands_are_nothing(body):
    assert commands_in(body) == ()


@pytest.mark.parametrize(("verb", "kind"), [("link", Link), ("unlink", Unlink)])
@pytest.mark.parametrize(
    ("typed", "edges"),
    [
        ("1, 3, 4 requires 2", "1>2 3>2 4>2"),
        ("#1,3 AND `{N4}` require 2.", "1>2 3>2 N4>2"),
        ("1 requires 2, and 3", "1>2 1>3"),
        ("1 2 1 requires: 3 & goal", "1>3 1>goal 2>3 2>goal"),
        ("android requires and-more", "android>and-more"),
    ],
)
def test_one_line_may_name_several_edges(verb, kind, typed, edges):
    meant = tuple(kind(*edge.split(">")) for edge in edges.split())
    assert commands_in(f"/mikado {verb} {typed}") == meant


@pytest.mark.parametrize(
    "typed", ["1, requires 2", "1 and requires 2", "1 requires 2 requires 3", "1 " * 140]
)
def test_an_unclear_list_links_nothing(typed):
    [found] = commands_in(f"/mikado link {typed}")
    assert (type(found), found.meant) == (Malformed, "link")


def test_edges_count_towards_the_limit_of_commands():
    [found] = commands_in("/mikado link 1 2 3 4 5 6 7 8 requires a b c d e f g")
    assert found.limit


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("/mikado reject\r\n\r\nUse an `adapter`,\r\nplease", "Use an `adapter`, please"),
        ("/mikado reject Too big.\n> import x\n\nDrop that", "Too big. > import x Drop that"),
        ("/mikado reject\nToo big\n\nOn Tue, Ann wrote:\n" + "Gate " * 900, "Too big"),
        ("/mikado reject\nToo big\n\n" + "> Gate\n" * 900, "Too big"),
    ],
    ids=["below", "both", "mail", "quoted mail"],
)
def test_a_reason_may_stand_below_reject(body, reason):
    assert commands_in(body) == (Reject(reason),)


def test_a_reason_is_never_cut():
    [found] = commands_in("/mikado reject\n" + "x" * 2001)
    assert "2000" in found.limit
