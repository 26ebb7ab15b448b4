"""Merging one journal.md three ways."""

from hypothesis import given, settings
from hypothesis import strategies as st

from memd.entries.journal import format_block, split_journal
from memd.sync.journal_merge import journal_parts, merge_journal


def journal(*entries):
    blocks = (format_block(f"2026-01-01T00:00:{n:02}Z", "todo", text) for n, text in entries)
    return "".join(blocks).encode()


def contents(content):
    return [block.content for block in split_journal(content.decode())]


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["o", "t", "ot", "b", "bo", "bt", "bot"]),
            st.sampled_from(["", "\n---\nruled", "\n## [2026-01-01T00:00:00Z] todo\nheaded"]),
        ),
        max_size=12,
    )
)
def test_additions_of_either_side_stay_and_removals_of_either_side_go(fates):
    entries = [(sides, (n, f"entry {n}{tail}")) for n, (sides, tail) in enumerate(fates)]
    base, ours, theirs = (journal(*(e for sides, e in entries if side in sides)) for side in "bot")
    expected = journal(*(e for sides, e in entries if "b" not in sides or sides == "bot"))
    assert merge_journal(base, ours, theirs) == (expected, [])
    assert merge_journal(base, expected, theirs) == (expected, [])


def test_an_entry_written_twice_in_one_second_stays_twice():
    ours = journal((1, "again"), (1, "again"))
    assert merge_journal(b"", ours, journal((2, "other"))).content == ours + journal((2, "other"))


def test_an_edit_on_one_side_is_no_conflict():
    merged = merge_journal(journal((1, "old")), journal((1, "old"), (2, "x")), journal((1, "new")))
    assert merged == (journal((1, "new"), (2, "x")), [])


def test_edits_on_both_sides_are_both_kept_and_reported():
    merged = merge_journal(journal((1, "old")), journal((1, "ours")), journal((1, "theirs")))
    assert merged == (journal((1, "ours"), (1, "theirs")), ["2026-01-01T00:00:01Z"])


def test_a_file_saved_with_a_bom_crlf_and_no_last_rule_merges_like_a_clean_one():
    base = journal((2, "old\nlines"))
    saved = b"\xef\xbb\xbf" + (base + journal((3, "ours"))).replace(b"\n", b"\r\n")[:-7]
    merged = merge_journal(base, saved, journal((1, "first")) + base + journal((4, "last")))
    assert contents(merged.content) == ["first", "old\nlines", "ours", "last"]
    assert merged.content.rindex(b"\xef\xbb\xbf") == 0


def test_a_heading_and_bytes_that_are_not_utf8_survive():
    ours = b"# Caf\xe9\n\n" + journal((1, "ours"))
    theirs = journal((2, "theirs"))
    assert merge_journal(b"", ours, theirs).content == ours + theirs


def test_text_between_entries_stays_when_the_entry_above_it_goes():
    base = journal((1, "old")) + b"\n# February\n\n" + journal((2, "kept"))
    theirs = b"\n# February\n\n" + journal((2, "kept"))
    merged = merge_journal(base, base + journal((3, "ours")), theirs).content
    assert merged == theirs + journal((3, "ours"))


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.sampled_from([journal((1, "x")), b"\xef\xbb\xbf", b"# A\n", b"\r\n", b"\xe9"])))
def test_the_parts_of_a_journal_add_up_to_it(pieces):
    content = b"".join(pieces)
    assert b"".join(part.text for part in journal_parts(content)) == content
