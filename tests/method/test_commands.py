import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mikado.commands import MAX_COMMANDS, VERBS, Command, Malformed, commands_in

seeded = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("body", "meant"),
    [
        ("/mikado", Command("help")),
        ("\ufeff\n  /MIKADO\u00a0OK! \r\nThanks", Command("approve")),
        ("/mikado: approve 1, #3 and 4.", Command("approve", numbers=(1, 3, 4))),
        ("/mikado level\t2", Command("level", numbers=(2,))),
        ("/mikado try `{n1}`", Command("try", ("n1",))),
        ("/mikado start “Pay anyone.”", Command("start", text="Pay anyone.")),
        (
            "/mikado add Look under the hood Under {N2}",
            Command("add", ("N2",), "Look under the hood"),
        ),
        ("/mikado rename 1: Create it", Command("rename", ("1",), "Create it")),
        ("/mikado link N1 requires: goal", Command("link", ("N1", "goal"))),
        ("/mikado add Tidy up under N2.", Command("add", ("N2",), "Tidy up")),
        ("/mikado reject", Command("reject")),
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
    assert found.meant == VERBS[verb]


def test_too_many_commands_run_none():
    assert len(commands_in("/mikado status\n" * MAX_COMMANDS)) == MAX_COMMANDS
    [found] = commands_in("/mikado status\n" * (MAX_COMMANDS + 1))
    assert found.limit


@seeded
@given(st.sampled_from(["", *VERBS]), st.text())
def test_no_text_crashes_the_parser(verb, text):
    assert commands_in(f"/mikado {verb} {text}")


@seeded
@given(st.text(st.characters(categories=["L", "N", "P"]), min_size=1), st.sampled_from(list(VERBS)))
def test_nothing_counts_after_another_line(line, verb):
    assert commands_in(f"x{line}\n/mikado {verb}") == ()


@seeded
@given(st.lists(st.sampled_from(["stop", "approve 2", "try N1", "level 3"]), max_size=5), st.data())
def test_case_spaces_and_line_ends_change_nothing(lines, data):
    def typed(line):
        gap = data.draw(st.sampled_from([" ", "  ", "\t", "\u00a0"]))
        end = data.draw(st.sampled_from(["\n", "\r\n", " \r\n\r\n", "\r"]))
        return f"/Mikado {line.upper()}".replace(" ", gap) + end

    clean = "".join(f"/mikado {line}\n" for line in lines)
    assert commands_in("".join(map(typed, lines))) == commands_in(clean)
