"""Plain folders, Obsidian vaults and Claude Code's auto-memory, read in place."""

import json
import re
from pathlib import Path

import jsonschema

from memd.vaults.scaffold import SCHEMA
from tests.support.user import contents, write


def test_titles_tags_aliases_and_links(user):
    user.notes(
        {
            "a/Search.md": "---\ntags: [Backend]\naliases: [Finder]\n---\n# Product search\n"
            "#search/accents, `#ff8800`, issue #412, http://x/#top\n"
            "```\n#include\n# not a title\n```",
            "old.md": "---\ntag: '#one, two'\n---\nSee [[finder|it]].",
            "Plain.MD": "See [[a/Search#Part]] and [[Nowhere]].",
            "code.md": "`[[Search]]` is the syntax.",
        }
    )
    entry = user.json("show", "a/Search")
    assert (entry["id"], entry["title"]) == ("a/Search.md", "Product search")
    assert entry["tags"] == ["backend", "search/accents"]
    assert {each["id"] for each in entry["backlinks"]} == {"old.md", "Plain.MD"}
    assert user.json("show", "Plain.MD")["title"] == "Plain"
    tags = ["backend", "one", "search", "search/accents", "two"]  # `a/b` is also an `a`
    assert user.json("tags")["tags"] == dict.fromkeys(tags, 1)
    assert user.listed("--tag", "Search") == ["a/Search.md"]
    assert "a/Search.md" in user.found("finder")


def test_a_note_as_windows_saves_it_is_the_same_note(user):
    text = "---\ntitle: Café\ntags: [a]\ncreated: 2026-03-02\n---\n\nOne\nTwo\n"
    user.notes({"plain.md": text, "windows.md": "\ufeff" + text.replace("\n", "\r\n")})
    fields = ("title", "tags", "created", "body")
    plain, windows = (user.json("show", name) for name in ("plain.md", "windows.md"))
    assert [windows[key] for key in fields] == ["Café", ["a"], "2026-03-02T00:00:00Z", "One\nTwo"]
    assert [plain[key] for key in fields] == [windows[key] for key in fields]


def test_broken_notes_are_searchable_reported_and_unchanged(user):
    files = {
        "broken.md": "---\ntitle: Fix: retry loop\n---\nBackoff\n",
        "draft.md": "---\nDraft for review\n---\n",
        "latin.md": "One\nCafé olives".encode("latin-1"),
        "good.md": "Fine",
    }
    folder = user.notes(files)
    before = contents(folder)
    found = [user.found(word) for word in ("retry", "backoff", "draft", "olives", "fine")]
    assert found == [["broken.md"], ["broken.md"], ["draft.md"], ["latin.md"], ["good.md"]]
    status = user.memctl("status").stdout
    assert f"{folder}/broken.md:2: the frontmatter is not valid YAML" in status
    assert f"{folder}/latin.md:2: some bytes are not UTF-8" in status
    assert "not valid YAML" in user.memctl("edit", "broken.md", "--type", "todo", status=2).stderr
    assert contents(folder) == before


def test_the_snapshot_lives_outside_the_vault_and_fits_the_schema(user):
    folder = user.notes({"b.md": "# Bee\n#x", "a.md": "---\ncreated: 2026-03-02\n---\n"})
    user.memctl("wait")
    path = Path(user.json("vault", "list")["vaults"][0]["snapshot"])
    assert str(path) in user.memctl("vault", "list").stdout
    snapshot = json.loads(path.read_text())
    jsonschema.validate(snapshot, json.loads(SCHEMA.read_text()))
    assert [stub["id"] for stub in snapshot["entries"]] == ["a.md", "b.md"]
    assert snapshot["entries"][1] == {
        "id": "b.md",
        "type": "note",
        "title": "Bee",
        "tags": ["x"],
        "file": "b.md",
    }
    assert set(contents(folder)) == {"a.md", "b.md"}


def test_adding_to_a_plain_vault(user):
    folder = user.notes({})
    entry = user.add("--vault", "notes", "--title", "../../Up and out", "--tag", "a,#b")
    assert Path(entry["path"]).parent == folder
    assert (entry["id"][11:], entry["tags"]) == ("up-and-out.md", ["a", "b"])


def test_auto_memory_is_found_for_its_project_and_is_read_only(user):
    shop = user.repository()
    memory = user.home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(shop)) / "memory"
    write(memory / "MEMORY.md", "- [Packages](pnpm.md)")
    write(memory / "pnpm.md", "---\nname: Packages\nmetadata:\n  type: feedback\n---\nUse pnpm.")
    before = contents(memory)
    hit = user.json("search", "pnpm", "--type", "feedback")["hits"][0]
    assert (hit["id"], hit["title"]) == ("pnpm.md", "Packages")
    for command in (
        ["forget", "pnpm.md"],
        ["edit", "pnpm.md", "--body", "x"],
        ["add", "x", "--vault", hit["vault"]],
    ):
        assert "read-only" in user.memctl(*command, status=2).stderr
    assert contents(memory) == before
    assert user.found("pnpm", cwd=user.repository("other")) == []
