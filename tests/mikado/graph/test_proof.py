from hypothesis import given, settings
from hypothesis import strategies as st

from mikado.commands import commands_in
from mikado.graph import edit, proof
from mikado.graph.reader import parse
from mikado.model.commands import Prove

GRAPH = edit.new("work", "Anyone can pay", orphan=True)
PIECES = ["`", "``", "  ", "'", '"', "[ ] {N1} ", "requires: {N2}", "Goal: ", "│ ", "a", "\\", "!"]
commands = st.lists(st.sampled_from(PIECES), max_size=6).map(lambda parts: f"x{''.join(parts)}y")


@settings(derandomize=True, database=None, deadline=None)
@given(commands, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"]), st.booleans())
def test_any_command_is_kept_as_typed_and_changes_nothing_else(command, end, bom, is_bare):
    text = "[ ] Goal: Anyone can pay\n" if is_bare else GRAPH.text
    graph = parse(bom + text.replace("\n", end))
    assert commands_in(f"/mikado prove {command} {end}Thanks") == (Prove(command),)
    written = proof.write(proof.write(graph, "first"), command)
    assert (proof.read(written), written.problems) == (command, ())
    assert proof.write(written, "").text == graph.text


def test_a_command_may_be_typed_as_code():
    assert commands_in("/mikado prove `! grep -r 'a  b' .`") == (Prove("! grep -r 'a  b' ."),)
