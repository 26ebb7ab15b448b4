"""Claude Journal's files, read and written in place."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memd.entries.journal import format_block, split_journal
from memd.vaults.formats import FORMATS
from memd.vaults.formats.protocol import Source
from tests.support.credentials import Credentials
from tests.support.user import SAMPLES, contents, write

content = st.lists(
    st.sampled_from(["---", "--- x", "## [2026-01-01T00:00:00Z] todo", "## [2.4] x", "", "é text"]),
    max_size=8,
).map(lambda lines: "\n".join(["start", *lines, "end"]))


@pytest.fixture
def journal(user):
    user.sample("journal/home", "")
    user.cwd = user.home / "projects/webshop"
    return user.home / ".claude/journal"


@given(st.lists(content, max_size=4))
def test_any_contents_read_back_as_they_were_written(bodies):
    text = "".join(format_block("2026-03-02T09:14:07Z", "insight", body) for body in bodies)
    assert [block.content for block in split_journal(text)] == bodies
    assert text.count("\n---\n") == len(bodies)  # where the real tool cuts


def test_each_entry_is_a_hit_in_its_own_scope(user, journal):
    (hit,) = user.json("search", "orphaned")["hits"]
    assert (hit["type"], hit["created"]) == ("failure", "2026-04-01T10:12:03Z")
    assert (
        (journal / "16ab8a36/journal.md")
        .read_text()
        .splitlines()[hit["line"] - 1]
        .startswith("Bulk")
    )
    counts = [len(user.listed("--scope", scope)) for scope in ("project", "global", "both", "all")]
    assert counts == [7, 3, 10, 12]
    assert user.found("sweeper") == []
    assert len(user.found("sweeper", cwd=user.home / "projects/warehouse")) == 1
    assert user.memctl("validate").stdout == "7 entries, 0 problems\n"
    assert contents(user.home) == contents(SAMPLES / "journal/home")


def test_ids_outlive_a_change_of_position_and_of_line_ends(user, journal):
    before = user.listed("--scope", "project")
    file = journal / "16ab8a36/journal.md"
    text = format_block("2025-01-01T00:00:00Z", "todo", "Merged in") + file.read_text()
    write(file, "\ufeff# My journal\n\n" + text.replace("\n", "\r\n"))
    user.memctl("wait")
    assert user.listed("--scope", "project")[:-1] == before


def test_an_append_leaves_the_rest_alone(user, journal):
    file = journal / "16ab8a36/journal.md"
    before = file.read_text()
    entry = user.add("One\n---\nTwo", "--vault", "webshop-journal", "--type", "todo")
    assert file.read_text() == f"{before}## [{entry['created']}] todo\n\nOne\n--- \nTwo\n\n---\n"
    assert user.json("show", entry["id"])["body"] == "One\n---\nTwo"


@pytest.mark.parametrize("ending", ["", "\n", "\n\n---", "\n\n---\n\n"])
def test_an_append_closes_an_unfinished_entry(user, journal, ending):
    file = write(journal / "global/journal.md", f"## [2026-01-01T00:00:00Z] todo\n\nFirst{ending}")
    user.add("Second", "--vault", "journal")
    assert [block.content for block in split_journal(file.read_text())] == ["First", "Second"]


@pytest.mark.parametrize("option", [["--tag", "a"], ["--supersedes", "x"], ["--type", "note"]])
def test_what_a_journal_cannot_hold_is_refused(user, journal, option):
    assert "journal" in user.memctl("add", "x", "--vault", "journal", *option, status=2).stderr
    assert contents(user.home) == contents(SAMPLES / "journal/home")


def test_the_first_write_links_a_project_and_a_search_does_not(user, journal):
    shop = user.repository("new")
    user.configure(default_vault="journal")
    user.found("anything")
    assert not (shop / ".claude").exists()
    entry = user.add("First thought")
    link = (shop / ".claude/journal.json").read_text()
    journal_id = json.loads(link)["id"]
    assert link == f'{{\n  "id": "{journal_id}"\n}}\n'
    assert entry["path"] == f"{journal}/{journal_id}/journal.md"


@pytest.mark.parametrize("bad", ["../../../outside", "global", ""])
def test_a_link_from_a_clone_cannot_name_any_folder(user, journal, bad):
    write(
        user.home.parent / "outside/journal.md", format_block("2026-01-01T00:00:00Z", "todo", "x")
    )
    write(user.repository("clone") / ".claude/journal.json", json.dumps({"id": bad}))
    assert user.listed("--scope", "project") == []
    user.configure(default_vault="journal")
    assert "journal.json" in user.memctl("add", "x", status=2).stderr


def test_problems_above_an_append_stay_reported_and_new_ones_join_them(user, journal):
    file, token = journal / "global/journal.md", Credentials(1).token("github")

    def append(day, text):
        with file.open("a") as opened:
            opened.write(format_block(f"2026-05-0{day}T00:00:00Z", "todo", text))
        user.memctl("wait")
        return [problem["line"] for problem in user.json("status")["problems"]]

    assert append(1, token) == append(2, "tea") == append(3, "coffee") == [18]
    assert append(4, token) == append(5, "milk") == [18, 33]


def test_text_between_entries_belongs_to_neither(user, journal):
    first = format_block("2026-01-01T00:00:00Z", "todo", "apple")
    rest = "# February\n\n" + format_block("2026-02-01T00:00:00Z", "todo", "banana") + "\nLoose\n"
    file = write(journal / "global/journal.md", first + rest)
    (apple,), (banana,) = user.found("apple"), user.found("banana")
    assert [problem["line"] for problem in user.json("status")["problems"]] == [14]
    user.add("cherry", "--vault", "journal")
    assert user.json("show", banana)["body"] == "banana"
    user.memctl("forget", apple, "--purge")
    assert file.read_text().startswith(rest)


def test_an_edited_entry_keeps_its_id_and_stays_superseded(user, journal):
    entry = user.add("Port is 8080", "--vault", "journal")
    newer = user.add("Port is 9000", "--global", "--supersedes", entry["id"])
    for change in (["--body", "Port was 8080"], ["--type", "todo"], ["--body", "Port is 8080"]):
        assert user.json("edit", entry["id"], *change)["id"] == entry["id"]
    user.memctl("forget", entry["id"])
    user.memctl("restore", entry["id"])
    user.api("POST", "/v1/rebuild")
    user.memctl("wait")
    assert user.json("show", entry["id"])["superseded_by"] == [newer["id"]]


@given(st.data())
def test_forgotten_entries_return_to_their_places(data):
    layout, count = FORMATS["journal"], data.draw(st.integers(1, 5))
    loose = st.sampled_from(["", "", "# Heading\n\n", "\n"])
    text = data.draw(st.sampled_from(["", "\ufeff"])) + data.draw(loose)
    for number in range(count):
        text += format_block(f"2026-01-01T00:00:0{number // 2}Z", "todo", f"Entry {number}")
        text += data.draw(loose)
    text = text.replace("\n", data.draw(st.sampled_from(["\n", "\r\n"])))
    source = Source(Path("journal"), "journal.md", text, "")
    ids = [entry.id for entry in layout.parse(source).entries]
    forgotten = []
    for entry_id in data.draw(st.lists(st.sampled_from(ids), min_size=1, unique=True)):
        start, end = span = layout.span(source, entry_id)
        forgotten.append((source.text[start:end], layout.place_of(source, span)))
        source = source._replace(text=source.text[:start] + source.text[end:])
    for entry, place in reversed(forgotten):
        source = source._replace(text=layout.with_entry(source, entry, place))
    assert source.text == text
