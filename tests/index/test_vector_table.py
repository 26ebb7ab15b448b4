"""The in-memory sketches, against a plain dictionary."""

from hypothesis import given
from hypothesis import strategies as st

from memd.index.vectors.store import Sketch
from memd.index.vectors.table import Table, nearest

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
    found = nearest([(table, table.only(distances, None))], 8)
    assert [min(apart[key]) for key in found] == sorted(map(min, apart.values()))
    halves = [(table, table.only(distances, among)) for among in ([1, 2], [], [3])]
    assert set(nearest(halves, 8)) == held.keys() & {1, 2, 3}
    for key, each in apart.items():
        number = each.index(min(each))
        assert table.passages(distances, key, 1) == {number: key * 10 + number}
