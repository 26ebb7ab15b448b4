"""Jotbook's vault and commands."""

import json
import re
from pathlib import Path

import jsonschema
import pytest

from tests.support.user import SAMPLES, contents, eventually, write


@pytest.fixture
def shop(user):
    user.cwd = user.sample("jotbook", "shop")
    return user.cwd


def snapshot(project):
    found = json.loads((project / ".claude-memory/memory.json").read_text())
    return {stub["id"]: stub for stub in found["entries"]}


def test_the_sample_is_searched_in_place_and_no_byte_changes(user, shop):
    assert user.found("creme brulee") == ["2026-04-07-vat-follows-delivery"]
    assert user.json("show", "deploy-checklist")["title"] == "Deploy checklist"
    user.memctl("wait")
    assert contents(shop) == contents(SAMPLES / "jotbook")


def test_build_gives_jotbooks_own_index_without_a_daemon(user, shop):
    index = shop / ".claude-memory/memory.json"
    index.write_text('{"project": "webshop"}')
    assert user.json("build")["changed"]
    assert index.read_bytes() == (SAMPLES / "jotbook/.claude-memory/memory.json").read_bytes()
    assert not user.json("build")["changed"]
    user.memd("status", status=1)


def test_validate_names_file_line_and_cause(user, shop):
    entries = ".claude-memory/entries"
    write(
        shop / entries / "odd.md",
        "---\nid: even\ntitle: T\ncreated: 01/02/2026\ncolour: red\n---\n",
    )
    assert user.memctl("validate", status=1).stdout.splitlines() == [
        f"{entries}/2026-02-10-gift-card-expiry.md:6: legacy v1 field: status",
        f"{entries}/2026-02-10-gift-card-expiry.md:7: legacy v1 field: assigned_to",
        f"{entries}/deploy-checklist.md:1: no frontmatter; add `id`, `type` and `title`",
        f"{entries}/odd.md:4: `created` could be day-month or month-day; write it as YYYY-MM-DD",
        f"{entries}/odd.md:1: missing required field: type",
        f"{entries}/odd.md:2: `id` differs from the file name, which is used instead",
        f"{entries}/odd.md:5: unknown field: colour",
        "12 entries, 7 problems",
    ]
    for name in ("odd", "deploy-checklist", "2026-02-10-gift-card-expiry"):
        (shop / entries / f"{name}.md").unlink()
    assert user.memctl("validate").stdout == "9 entries, 0 problems\n"
    user.memd("status", status=1)


def test_record_writes_jotbooks_shape(user, shop):
    entry = user.json("record", "--title", "Fix: totals", "--type", "todo", "--body", "Round once.")
    time = entry["created"]
    assert Path(entry["path"]) == shop / f".claude-memory/entries/{time[:10]}-fix-totals.md"
    assert Path(entry["path"]).read_text() == (
        f'---\nid: {time[:10]}-fix-totals\ntype: todo\ntitle: "Fix: totals"\n'
        f"created: {time}\nupdated: {time}\n---\n\nRound once.\n"
    )
    eventually(lambda: entry["id"] in snapshot(shop))


def test_equal_titles_never_overwrite(user, shop):
    entries = [user.add("--title", "Daily log", "--body", f"Day {n}") for n in range(6)]
    assert [entry["id"][11:] for entry in entries] == [
        "daily-log",
        *(f"daily-log-{n}" for n in range(2, 7)),
    ]
    assert [Path(entry["path"]).read_text()[-6:] for entry in entries] == [
        f"Day {n}\n" for n in range(6)
    ]


def test_init_sets_a_project_up_and_keeps_the_snapshot_out_of_git(user):
    shop = user.repository()
    user.memctl("init")
    write(shop / ".claude-memory/entries/.memd-tmp-0", "")
    user.commit()
    assert user.git("ls-files").split() == [
        ".claude-memory/.gitignore",
        ".claude-memory/schema.json",
        ".claude-memory/viewer-config.json",
        ".claude/commands/remember.md",
        ".claude/settings.json",
        ".claude/skills/memd/SKILL.md",
        "README.md",
    ]
    entry = user.add("Prices are cents", "--evidence", "a.py:1", "--tag", "money")
    write(
        shop / ".claude-memory/entries/odd.md",
        "---\nlinks: [{to: x}]\nupdated: soon\nstatus: open\n---\n",
    )
    user.memctl("wait")
    memory = shop / ".claude-memory"
    jsonschema.validate(
        *(json.loads((memory / name).read_text()) for name in ("memory.json", "schema.json"))
    )
    assert set(snapshot(shop)) == {entry["id"], "odd"}


def test_the_snapshot_is_written_only_when_its_content_changes(user):
    shop = user.repository()
    user.memctl("init")
    note = write(shop / ".claude-memory/entries/dropped.md", "# Dropped in\nOne")
    user.memctl("wait")
    before = (shop / ".claude-memory/memory.json").stat()
    note.write_text("# Dropped in\nTwo")
    user.memctl("wait")
    assert user.found("two") == ["dropped"]
    assert (shop / ".claude-memory/memory.json").stat().st_ino == before.st_ino


def test_update_keeps_what_the_user_and_jotbook_put_there(user, shop):
    write(shop / ".claude-memory/schema.json", '{"title": "Jotbook"}')
    write(shop / ".claude/commands/remember.md", "Jotbook's command")
    before = contents(shop)
    user.memctl("update")
    after = contents(shop)
    assert {name: after[name] for name in before} == before
    user.memctl("update")
    assert contents(shop) == after


def test_searching_a_clone_leaves_git_status_clean(user, shop):
    (shop / ".claude-memory/memory.json").write_text('{"version": "3.0", "entries": []}')
    user.git("init", "-q")
    user.commit()
    assert user.found("webhook")
    user.memctl("wait")
    assert user.git("status", "--porcelain") == ""
    entry = user.add("Now the tree has changed anyway")
    user.memctl("wait")
    assert entry["id"] in snapshot(shop)


def test_a_write_never_follows_a_link_out_of_the_vault(user):
    shop, outside = user.repository(), user.home / "outside"
    write(outside / "secret.md", "private thoughts")
    (shop / ".claude-memory").mkdir()
    (shop / ".claude-memory/entries").symlink_to(outside)
    (shop / ".claude-memory/memory.json").symlink_to(outside / "secret.md")
    assert "leaves vault" in user.memctl("add", "x", status=2).stderr
    assert user.found("private") == []
    user.memctl("wait")
    assert contents(outside) == {"secret.md": b"private thoughts"}


def test_codex_notify_and_version(user, shop):
    user.memctl("codex-notify", '{"type": "agent-turn-complete"}')
    assert "type" in user.memctl("codex-notify", "{}", status=2).stderr
    assert re.fullmatch(r"memctl \d+\.\d+\.\d+\n", user.memctl("--version").stdout)
    assert contents(shop) == contents(SAMPLES / "jotbook")
