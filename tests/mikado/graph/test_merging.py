import itertools
import random
from contextlib import suppress

import pytest

from mikado.graph import edit, merging
from mikado.graph.difference import difference
from mikado.graph.reader import parse


def add(graph, id, title, parent="goal", error="anticipated by ada"):
    return edit.add(graph, id, title, parent=parent, discovered_by="abcdef1", error=error)


BASE = add(add(add(edit.new("pay", "Anyone can pay"), "N1", "One"), "N2", "Two"), "N3", "Three")


def merge(ours, theirs, ancestor=BASE):
    return merging.merge(ancestor, ours, theirs, (f"N{n}" for n in itertools.count(50)))


def test_one_id_for_two_causes_becomes_two():
    merged = merge(edit.link(add(BASE, "N4", "Ours"), "N1", "N4"), add(BASE, "N4", "Theirs"))
    assert merged.renamed == {"N4": "N50"}
    assert merged.graph.nodes["N1"].requires == ("N50",)


def test_one_cause_on_a_line_that_moved_becomes_one_node():
    ours = add(BASE, "N5", "Add a port", "N1", "a.py:3: no port")
    merged = merge(ours, add(BASE, "N4", "Create the port", "N2", "a.py:9: no port"))
    assert (merged.renamed, merged.graph.nodes["N1"].requires) == ({"N5": "N4"}, ("N4",))


def test_what_has_landed_stays_done_and_what_was_found_for_it_stays_too():
    merged = merge(edit.link(add(BASE, "N4", "More", "N1"), "N1", "N2"), edit.tick(BASE, "N1"))
    assert merged.graph.valid and merged.graph.nodes["N4"].parent == "goal"
    assert (merged.graph.done, merged.overruled) == ({"N1"}, ("N1",))


def test_a_cycle_is_left_out_and_an_early_tick_is_named():
    merged = merge(edit.link(BASE, "N1", "N2"), edit.link(BASE, "N2", "N1"))
    assert merged.graph.valid and merged.overruled == ("N1",)
    assert merge(edit.tick(BASE, "N2"), edit.link(BASE, "N2", "N1")).early == {"N2": ("N1",)}


def test_prose_is_kept_or_the_merge_is_refused():
    ours, theirs = parse(f"{BASE.text}\nOur note\n"), parse(f"Their note\n\n{BASE.text}")
    assert merge(ours, theirs).graph.text == f"Their note\n\n{BASE.text}\nOur note\n"
    with pytest.raises(merging.Unmergeable):
        merge(ours, parse(f"{BASE.text}\nTheir note\n"))


def edited(rng, side):
    graph = BASE
    for number in range(rng.randint(1, 5)):
        one, other = rng.choices(list(graph.nodes), k=2)
        change, *arguments = rng.choice(
            [
                (add, next(graph.fresh_ids()), f"{side} {number}", one),
                (edit.rename, one, f"{side} says {number}"),
                *((verb, one, other) for verb in (edit.move, edit.link, edit.unlink)),
                *((verb, one) for verb in (edit.drop, edit.tick)),
            ]
        )
        with suppress(edit.EditRefused):
            graph = change(graph, *arguments)
    return graph


def test_any_two_edited_graphs_merge_and_lose_no_new_node_and_no_landed_tick():
    for seed in range(300):
        rng = random.Random(seed)
        ours, theirs = edited(rng, "We"), edited(rng, "They")
        alone = merge(ours, BASE).graph
        assert not difference(ours, alone) and alone.done == ours.done, seed
        merged = merge(ours, theirs)
        graph = merged.graph
        assert graph.valid or merged.early, seed
        assert theirs.done <= graph.done, seed
        new = {n.title for g in (ours, theirs) for n in g.nodes.values() if n.id not in BASE.nodes}
        assert new <= {node.title for node in graph.nodes.values()}, seed
