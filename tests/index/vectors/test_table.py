"""The in-memory sketches, against a plain dictionary."""

from hypothesis import given
from hypothesis import strategies as st

from memd.index.vectors.store import Sketch
from memd.index.vectors.table import SketchTable, nearest_positions

SIGNS = st.binary(min_size=16, max_size=16)
STEPS = st.lists(st.tuples(st.integers(1, 8), st.lists(SIGNS, min_size=1, max_size=3)), max_size=30)


@given(STEPS, SIGNS)
def test_the_nearest_passages_survive_any_additions_and_removals(steps, query):
    table, held = SketchTable(), {}
    for key, passages in steps:
        if held.pop(key, None):
            table.remove([key])
        else:
            held[key] = passages
            table.add({key: [Sketch(key * 10 + n, signs) for n, signs in enumerate(passages)]})

    apart = {
        key: [(int.from_bytes(signs) ^ int.from_bytes(query)).bit_count() for signs in passages]
        for key, passages in held.items()
    }
    view = table.view()
    distances = view.distances(query)
    nearest_passages = set(view.nearest_passages(distances, range(10), 1))
    table.remove(held)  # a view keeps what the table had when it was taken
    near = nearest_positions(distances, 100, view.allowed)
    assert distances[near].tolist() == sorted(n for each in apart.values() for n in each)
    narrow = view.narrowed([1, 2, 3], without=[2])
    assert set(narrow.keys[narrow.allowed]) == held.keys() & {1, 3}
    assert nearest_passages == {
        (key, n := each.index(min(each)), key * 10 + n) for key, each in apart.items()
    }
