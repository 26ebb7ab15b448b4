"""Reading frontmatter, and changing it in place."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from memd.entries.header import read_note
from memd.entries.splice import format_header, set_fields
from memd.entries.times import format_time, parse_time
from memd.errors import InvalidError

one_line = st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1, max_size=40)
yaml_like = st.lists(
    st.sampled_from([*"\n\n\n:#[]{}*&!|>'\"%,?\t", "---\n", ": ", "- ", "  ", "a", "title", "é"]),
    max_size=40,
).map("".join)


def test_scalars_stay_as_they_were_typed():
    note = read_note("---\na: 00123456\nb: 1.10\nc: no\nd: 12:30\ne: 2025-02-30\non: x\n---\n")
    expected = {"a": "00123456", "b": "1.10", "c": "no", "d": "12:30", "e": "2025-02-30", "on": "x"}
    assert (note.fields, note.problems) == (expected, [])


def test_blank_lines_above_the_header_and_the_case_of_keys_do_not_matter():
    note = read_note("\n  \n--- \nTitle: One\nTAGS: a, b\n---\n\n\n    code\n")
    assert (note.text("title"), note.items("tags")) == ("One", ["a", "b"])
    assert (note.body, note.body_line) == ("    code\n", 9)


def test_invalid_yaml_costs_no_field_and_is_reported_at_its_line():
    note = read_note("---\ntype: todo\ntitle: Fix: retry loop\ntags:\n  - a\n  - b\n---\nBody\n")
    assert note.fields == {"type": "todo", "title": "Fix: retry loop", "tags": ["a", "b"]}
    assert [problem.line for problem in note.problems] == [3]
    assert "retry" not in note.problems[0].cause


@pytest.mark.parametrize("between", ["Draft for review", "- a\n- b", "# A heading"])
def test_prose_between_two_rules_is_body(between):
    text = f"---\n{between}\n---\nMore\n"
    note = read_note(text)
    assert (note.body, note.problems) == (text, [])


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("# Title\n\n---\ntype: todo\n---\nBody", 3, "not at the top"),
        ("---\ntype: todo\nBody", 1, "no closing"),
        ("---\na: " + "[ " * 900 + "]" * 900 + "\n---\nBody", 1, "32 levels"),
        ("---\na: " + "[" * 40 + "]" * 40 + "\n---\nBody", 1, "32 levels"),
    ],
)
def test_a_header_that_cannot_be_used_is_body_and_says_why(text, line, cause):
    note = read_note(text)
    assert note.body == text
    assert [(each.line, cause in each.cause) for each in note.problems] == [(line, True)]


@given(yaml_like)
def test_any_header_can_be_read_and_the_body_is_never_lost(header):
    assert read_note(f"---\n{header}\n---\nThe body").body.endswith("The body")


@given(one_line, st.lists(one_line, max_size=3))
def test_what_is_written_reads_back_the_same_in_any_yaml_reader(title, tags):
    header = format_header({"title": title, "tags": tags})
    assert read_note(header).fields == {"title": title, "tags": tags}
    assert yaml.safe_load(header[4:-4]) == {"title": title, "tags": tags}


@pytest.mark.parametrize("old", ["", " |\n  two\n  lines", " >-\n  folded", " a\n  b", "\n  k: v"])
def test_a_value_of_any_style_can_be_replaced(old):
    changed = set_fields(f"---\ntitle:{old}\nz: 1\n---\n", {"title": "New"})
    assert changed == "---\ntitle: New\nz: 1\n---\n"


def test_a_broken_header_is_not_edited():
    with pytest.raises(InvalidError, match=r"line 2: .*not valid YAML"):
        set_fields("---\ntitle: Fix: retry loop\n---\n", {"type": "todo"})


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-25",
        "2026/03/25",
        "25.03.2026",
        "03/25/2026",
        "March 25, 2026",
        "25 Mar 2026",
        "2026-3-25",
    ],
)
def test_spellings_of_a_date(spelling):
    assert format_time(parse_time(spelling)) == "2026-03-25T00:00:00Z"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("01/02/2026", "day-month or month-day"),
        ("March", "not a date"),
        ("2026-02-30", "not a date"),
    ],
)
def test_a_date_is_never_guessed(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_time(text)


def test_properties_are_flattened_and_empty_ones_are_left_out():
    header = "Port: 8443\nnone:\nmeta:\n  Owner: Ops\nhosts:\n  - name: a\n    zone: b\n  - c\n"
    assert read_note(f"---\n{header}---\n").properties() == {
        "port": "8443",
        "meta.owner": "Ops",
        "hosts": ["name: a; zone: b", "c"],
    }
