"""An edit leaves every other byte alone, in files as people save them."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memd.entries.facts import find_section, with_fact
from memd.entries.header import read_note
from memd.entries.journal import split_journal
from memd.entries.model import Revision
from memd.entries.splice import set_body, set_fields
from memd.entries.times import now
from memd.entries.verbatim import carry_over, shown
from memd.errors import InvalidError
from memd.vaults.formats import FORMATS
from memd.vaults.formats.protocol import Source

LATIN = b"r\xe9sum\xe8".decode(errors="surrogateescape")
TITLES = ["title: OLD", "Title :   OLD  # why", "title: 'OLD'", '"title": "OLD" ']
TAGS = [
    "tags: [a,'b',TAG]",
    "tags:  [ TAG ,  a, b ] # why",
    "tags:\n- a\n# kept\n- TAG\n- b  # why",
    "tags:   # why\n    -   'a'\n    -   'b'\n    -   'TAG'",
]
OTHERS = ["# mine", "", "z:    1.10  ", f"by: {LATIN}", "note: |\n  two\n  lines", "k: {a: 1}"]
PROSE = ["", "", "hard break  ", "\ttab", LATIN, "# Heading", "é\u2028text", "- item"]


@st.composite
def saved(draw, text):
    """The text with a byte order mark or none, and with any line ends, also mixed."""
    ends = st.sampled_from(draw(st.sampled_from([["\n"], ["\r\n"], ["\n", "\r\n"]])))
    *lines, last = text.split("\n")
    return draw(st.sampled_from(["", "\ufeff"])) + "".join(x + draw(ends) for x in lines) + last


@st.composite
def bodies(draw):
    lines = st.lists(st.sampled_from(PROSE), max_size=5)
    changed = draw(st.sampled_from(["WORD", f"{LATIN} WORD"]))
    return "\n".join([*draw(lines), changed, *draw(lines)])


@st.composite
def notes(draw):
    fields = [draw(st.sampled_from(TITLES)), draw(st.sampled_from(TAGS))]
    fields += draw(st.lists(st.sampled_from(OTHERS), unique=True))
    above, rule = draw(st.sampled_from(["", "\n"])), draw(st.sampled_from(["---", "--- "]))
    header = "\n".join(draw(st.permutations(fields)))
    return draw(saved(f"{above}{rule}\n{header}\n{rule}\n{draw(bodies())}"))


@given(notes())
def test_a_changed_word_is_the_only_change_in_a_note(own):
    note = read_note(shown(own))
    body = note.body.rstrip().replace("WORD", "word")
    tags = [tag.replace("TAG", "tag") for tag in note.items("tags")]
    assert set_body(own, body) == own.replace("WORD", "word")
    assert set_fields(own, {"title": "New"}) == own.replace("OLD", "New")
    assert set_fields(own, {"tags": tags}) == own.replace("TAG", "tag")


@given(notes())
def test_an_added_key_tag_or_line_removes_no_byte(own):
    note = read_note(shown(own))
    for changed in (
        set_fields(own, {"type": "todo"}),
        set_fields(own, {"tags": [*note.items("tags"), "new"]}),
        set_body(own, f"first\n{note.body.rstrip()}\nlast"),
    ):
        rest = iter(changed)
        assert len(changed) > len(own)
        assert all(character in rest for character in own)


@given(bodies().flatmap(lambda body: saved(f"## [2026-01-01 10:00]  insight \n{body}\n---\n\n")))
def test_a_changed_word_is_the_only_change_in_a_journal_entry(own):
    def revised(**change):
        source = Source(Path("journal"), "journal.md", own, "")
        return FORMATS["journal"].revise(source, Revision(**change), now())

    body = next(split_journal(shown(own))).content
    assert revised(body=body.replace("WORD", "word")) == own.replace("WORD", "word")
    assert revised(type="todo") == own.replace("insight", "todo")


def test_bytes_that_cannot_be_told_apart_are_not_guessed():
    assert carry_over(LATIN, "résumé") == "résumé"
    with pytest.raises(InvalidError, match="not UTF-8"):
        carry_over(LATIN, "r\ufffdsum")


@pytest.mark.parametrize(
    ("known", "fact", "is_same"),
    [
        ("I use C++", "I use C#", False),
        ("Keep x > 1", "Keep x < 1", False),
        ("Use -v", "Use -V", False),
        ("**C++**: 20", "C#: 12", False),
        ("I use  C++ ", "I use C++", True),
        ("2026-01-01: I use C++", "I use C++", True),
        ("**Editor**: vim", "Editor: vim", True),
    ],
)
def test_only_the_same_text_is_a_known_fact(known, fact, is_same):
    text = f"## Tools\n\n- {known}\n"
    pinned = with_fact(text, find_section(text, "Tools"), fact, None)
    assert pinned.startswith(text)
    assert (pinned == text) == is_same
