from hypothesis import given
from hypothesis import strategies as st

from memd.entries.citations import Citation, parse_citation
from memd.evidence.pins import compare, pin

# Few different lines, so that look-alikes abound.
lines = st.lists(st.sampled_from([b"", b"}", b"return", b"a = 1", b"b = 2"]), max_size=12)


def text(lines):
    return b"".join(line + b"\n" for line in lines)


@given(old=lines.filter(any), new=lines, data=st.data())
def test_what_is_not_stale_reads_the_same_at_its_place(old, new, data):
    start = data.draw(st.integers(1, len(old)))
    cited = Citation("a.py", start, data.draw(st.integers(start, len(old))))
    drift = compare(pin(cited, "a.py", text(old)), "a.py", text(new))
    if drift and drift.is_stale:
        assert drift.diff.startswith("@@")
    else:
        now = parse_citation(drift.now) if drift else cited
        assert new[now.start - 1 : now.end] == old[cited.start - 1 : cited.end]


@given(above=lines, below=lines, new_above=lines, new_below=lines)
def test_no_edit_around_a_function_makes_it_stale(above, below, new_above, new_below):
    function = [b"def net():", b"return", b"}"]
    cited = Citation("a.py", len(above) + 1, len(above) + 3)
    pinned = pin(cited, "a.py", text(above + function + below))
    drift = compare(pinned, "a.py", text(new_above + function + new_below))
    assert drift is None or not drift.is_stale
