"""Notes as Obsidian, Logseq, Dendron and Claude Code write them."""

import os
import time
from datetime import UTC, datetime

import pytest

from memd.entries.model import Revision
from memd.entries.times import format_time, local_day, parse_time
from memd.vaults.vault import Vault
from tests.support.user import write

TOUCHED = "2026-06-01T12:00:00Z"


@pytest.fixture
def read(tmp_path):
    """Parses a file, and checks that a copy as Windows saves it gives the same entry."""

    def parse(path, text, kind="markdown"):
        vault = Vault(name="notes", path=str(tmp_path), format=kind, origin="added")
        moment = datetime.fromisoformat(TOUCHED).timestamp()
        plain, windows = (
            vault.parse(vault.source(path, content, moment), content)
            for content in (text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig"))
        )
        assert plain == windows
        assert plain.problems == []
        return plain.entries[0]

    return parse


@pytest.fixture
def in_los_angeles():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "TZ", "PST8")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("path", "header", "created"),
    [
        ("a.md", "created: 1640000000000", "2021-12-20"),
        ("a.md", "created: 1640000000", "2021-12-20"),
        ("a.md", "created: 202112201130", "2021-12-20"),
        ("a.md", "Date Created: Monday, December 20th 2021, 11:30:00 am", "2021-12-20"),
        ("a.md", "createdAt: 2021-12-20  11：30", "2021-12-20"),
        ("a.md", "created: 2021年12月20日", "2021-12-20"),
        ("a.md", 'created: "[[2021-12-20]]"', "2021-12-20"),
        ("a.md", "created: [[2021-12-20]]", "2021-12-20"),
        ("Daily/2023-09-12.md", "", "2023-09-12"),
        ("journals/2021_01_31.md", "", "2021-01-31"),
        ("daily.journal.2022.04.15.md", "", "2022-04-15"),
        ("2022/04/15.md", "", "2022-04-15"),
        ("202204151030 An idea.md", "", "2022-04-15"),
        ("2022-04-15/attachment.md", "", TOUCHED[:10]),
        ("ticket-20221399.md", "", TOUCHED[:10]),
    ],
)
def test_where_a_date_is_kept(read, path, header, created):
    entry = read(path, f"---\n{header}\n---\nText")
    assert (local_day(entry.created), entry.updated) == (created, TOUCHED)


def test_a_stated_update_counts_for_more_than_the_time_of_the_file(read):
    assert read("a.md", "---\nlast-modified: 2022-01-02\n---\n").updated == "2022-01-02T00:00:00Z"


def test_a_note_with_only_a_date_counts_as_updated_once_it_is_edited(user):
    text = "---\ndate: 2020-01-02\n---\nThe outage."
    folder = user.notes(dict.fromkeys(["edited.md", "touched.md", "copied.md"], text))
    assert user.listed("--since", "1d") == []
    write(folder / "edited.md", f"{text} It was DNS.")
    (folder / "touched.md").touch()
    user.memctl("wait")
    assert user.listed("--since", "1d") == ["edited.md"]
    (folder / "edited.md").chmod(0o600)  # it is read again
    user.memd("restart")
    assert user.listed("--since", "1d") == ["edited.md"]
    assert user.json("show", "edited.md")["created"].startswith("2020-01-02")


def test_a_time_without_a_zone_is_the_users_and_a_date_is_the_same_everywhere(in_los_angeles):
    evening, day = (format_time(parse_time(each)) for each in ("2026-03-02 20:00", "2026-03-02"))
    assert (evening, day) == ("2026-03-03T04:00:00Z", "2026-03-02T00:00:00Z")
    assert local_day(evening) == local_day(day) == "2026-03-02"


def test_an_edit_leaves_dendron_a_time_that_it_can_read(tmp_path):
    vault = Vault(name="notes", path=str(tmp_path), format="markdown", origin="added")
    source = vault.source("a.md", b"---\nupdated: 1650000000000\n---\nOld\n", 0)
    text = vault.layout.revise(source, Revision(body="New"), datetime(2026, 1, 1, tzinfo=UTC))
    assert "updated: 1767225600000\n" in text


def test_links_in_properties(read):
    header = 'type: ["[[Meetings]]"]\nauthor: "[[Robin Example|Robin]]"\nup: [[Home]]\nid: x1'
    entry = read("a.md", f'---\n{header}\nsee: "[b](b.md)"\n---\n')
    assert (entry.type, entry.author) == ("meetings", "Robin")
    assert set(entry.links) == {"Meetings", "Robin Example", "Home", "b.md"}
    assert entry.properties == {"up": "[[Home]]", "id": "x1", "see": "[b](b.md)"}


def test_logseq_page_properties_and_names(read):
    page = "title:: Build\ntags:: ops, [[On call, rota]], #ci\nalias:: CI\n\n- A\n  id:: 1\n"
    entry = read("pages/ci_setup.md", page)
    assert (entry.title, entry.aliases) == ("Build", ["CI", "Build"])
    assert (entry.tags, entry.properties) == (["ops", "on call, rota", "ci"], {"alias": "CI"})
    assert read("pages/Team___C%23.md", "- x").title == "Team/C#"
    assert read("journals/2021_01_22.md", "- x").aliases == ["Jan 22nd, 2021"]
    assert read("a.md", "std::vector grows").properties == {}


@pytest.mark.parametrize(
    ("path", "text", "is_template"),
    [
        ("Forms/Task.md", "---\ntype: todo\ncreated: someday\n---\n", True),
        ("Meta/Task.md", "---\ntype: todo\ncreated: <% tp.date.now() %>\n---\n", True),
        ("Task.md", "---\ntype: todo\ndate: {{date}}\n---\n", True),
        ("templates.daily.md", "# {{ fm.title }}", True),
        ("cpp/templates/variadic.md", "Packs expand.", False),
        ("2026-01-01-mail-template.md", "---\ncreated: 2026-01-01\n---\nUse {{name}}", False),
    ],
)
def test_templates(read, tmp_path, path, text, is_template):
    write(tmp_path / ".obsidian/templates.json", '{"folder": "Forms/"}')
    assert (read(path, text).type == "template") == is_template


def test_auto_memory_opens_with_its_description(read):
    header = "description: Migrate first\nmetadata:\n  type: feedback\n  modified: 2026-02-03"
    entry = read("a.md", f"---\nname: a\n{header}\n---\nIt failed.", "auto-memory")
    assert (entry.type, entry.updated[:10]) == ("feedback", "2026-02-03")
    assert entry.opening == "Migrate first\n\nIt failed."


def test_a_backlink_comes_only_from_a_link_that_leads_to_the_note(user):
    dendron = "---\nid: x\ndesc: ''\ncreated: 1640000000000\n---\n"
    user.notes(
        {
            "work/Plan.md": "x",
            "home/Plan.md": "x",
            "work/near.md": "[[Plan]]",
            "work/far.md": "---\nsee: '[[home/Plan]]'\n---\n",
            "pages/Team___Rota.md": "- x",
            "pages/a.md": "- [[Team/Rota]]",
            "pages/b.md": "- [[Other/Rota]]",
            "logseq/bak/pages/a.md": "- [[Team/Rota]]",
            "ops.deploy.md": "x",
            "bare.md": "[[How to deploy|ops.deploy]]",
            "labelled.md": "[[bare|ops.deploy]]",
            "dendron.md": f"{dendron}[[bare|ops.deploy]]",
            "hub.md": "x",
            **{f"many/{n}.md": "[[hub]]" for n in range(120)},
        }
    )
    added = user.add("--global", "--title", "Elsewhere", "--body", "See [[work/Plan]].")["id"]

    def backlinks(note):
        return {each["id"] for each in user.json("show", note)["backlinks"]}

    assert backlinks("work/Plan.md") == {"work/near.md", added}
    assert backlinks("home/Plan.md") == {"work/far.md"}
    assert backlinks("pages/Team___Rota.md") == {"pages/a.md"}
    assert backlinks("ops.deploy.md") == {"bare.md", "dendron.md"}
    assert "and 60 more" in user.memctl("show", "hub.md").stdout
