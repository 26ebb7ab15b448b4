"""The in-memory sketches, against a plain dictionary."""

from hypothesis import given
from hypothesis import strategies as st

from memd.search.meaning.store import Sketch
from memd.search.meaning.table import Table

SIGNS = st.binary(min_size=16, max_size=16)
STEPS = st.lists(st.tuples(st.integers(1, 8), st.lists(SIGNS, min_size=1, max_size=3)), max_size=30)


@given(STEPS, SIGNS)
def test_the_nearest_passages_survive_any_additions_and_removals(steps, query):
    table, held = Table(), {}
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
    distances = table.distances(query)
    assert table.nearest(distances, 8, None) == {key: min(each) for key, each in apart.items()}
    assert table.nearest(distances, 8, among=[1, 2]).keys() == held.keys() & {1, 2}
    for key, each in apart.items():
        number = each.index(min(each))
        assert table.passages(distances, key, 1) == {number: key * 10 + number}
