"""Edit, forget, restore and purge, and credentials on the way in and out."""

import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import tantivy

from memd.entries.journal import format_block, split_journal
from tests.support.credentials import Credentials
from tests.support.user import contents, eventually, paths_below, write

TOKEN = Credentials(1).token("github")


def editor(user, script):
    path = write(user.home / "editor", f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return {"EDITOR": str(path)}


def held_anywhere(user, word):
    files = contents(user.memd_home) | contents(user.home)
    return [name for name, content in files.items() if word.encode() in content]


def test_an_edit_needs_the_version_that_is_on_disk(user, vault):
    entry = user.add("Port is 8080", "--vault", vault)
    edited = user.json("edit", entry["id"], "--body", "Port is 8443", "--version", entry["version"])
    assert user.found("8443") == [edited["id"]]
    file = Path(edited["path"])
    file.write_text(file.read_text().replace("8443", "9000"))
    user.memctl("edit", edited["id"], "--body", "x", "--version", edited["version"], status=None)
    status, _ = user.api(
        "PATCH",
        f"/v1/entries/{edited['id']}",
        {"body": "x", "version": edited["version"], "vault": vault},
    )
    assert status == (404 if vault == "journal" else 409)  # changed by hand, it has another id
    assert "Port is 9000" in file.read_text()


def test_an_edit_keeps_comments_order_and_line_ends(user):
    text = "\ufeff---\r\n# mine\r\nz: 1.10\r\ntitle: Old\r\n---\r\n\r\nBody\r\n"
    file = user.notes({"a.md": text}) / "a.md"
    file.chmod(0o640)
    user.memctl("edit", "a.md", "--title", "New")
    assert file.read_bytes() == text.replace("Old", "New").encode()
    user.memctl("edit", "a.md", env=editor(user, 'sed -i.old s/Body/Text/ "$1"; rm "$1.old"'))
    assert file.read_bytes() == text.replace("Old", "New").replace("Body", "Text").encode()
    assert file.stat().st_mode & 0o777 == 0o640


def test_the_editor_and_a_change_made_meanwhile(user, vault):
    entry = user.add("Port is 8080", "--vault", vault)
    user.memctl("edit", entry["id"], env=editor(user, 'echo "Use TLS" >> "$1"'))
    (edited,) = user.found("tls")
    assert user.json("show", edited)["body"] == "Port is 8080\nUse TLS"
    race = f'echo mine >> "$1"; memctl edit {edited} --body theirs'
    complaint = user.memctl("edit", edited, env=editor(user, race), status=2).stderr
    kept = Path(re.search(r"kept in (\S+)\.$", complaint)[1])
    assert kept.read_text().endswith("mine\n")
    kept.unlink()
    assert user.found("theirs")


def test_forget_and_restore(user, vault):
    entry = user.add("Zeppelins are slow", "--vault", vault)
    before = Path(entry["path"]).read_bytes()
    user.memctl("forget", entry["id"])
    assert user.found("zeppelins", "--all-versions") == []
    user.memctl("show", entry["id"], status=1)
    assert entry["id"] in user.memctl("restore").stdout
    user.memctl("restore", entry["id"])
    assert user.found("zeppelins") == [entry["id"]]
    assert Path(entry["path"]).read_bytes() == before
    user.memctl("restore", entry["id"], status=1)


def test_restore_brings_back_the_chosen_file_with_its_mode_date_and_links(user):
    file = user.notes({"a.md": "First"}) / "a.md"
    file.chmod(0o600)
    os.utime(file, (1e9, 1e9))
    os.link(file, user.home / "other.md")
    first = user.json("forget", "a.md")
    write(file, "Second")
    user.memctl("wait")
    user.memctl("forget", "a.md")
    assert f"--version {first['version']}" in user.memctl("restore").stdout
    user.memctl("restore", "a.md", "--version", "other", status=1)
    user.memctl("restore", "a.md", "--version", first["version"])
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("First", 0o600)
    assert user.json("show", "a.md")["updated"] == "2001-09-09T01:46:40Z"
    assert file.samefile(user.home / "other.md")
    assert "exists again" in user.memctl("restore", "a.md", status=2).stderr


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("tags: ['#Work', Old]", "tags: ['#Work', 'New']"),
        ("tag: Work, old", "tag: Work, New"),
        ("tags:\n  - Work # why", "tags:\n  - Work # why\n  - New"),
    ],
)
def test_the_tags_that_stay_keep_their_spelling_and_place(user, old, new):
    file = user.notes({"a.md": f"---\n{old}\n---\nBody #inline"}) / "a.md"
    user.memctl("edit", "a.md", "--tag", "work,inline,New")
    assert file.read_text() == f"---\n{new}\n---\nBody #inline"


def test_an_edit_that_repeats_the_entry_changes_nothing(user):
    text = "---\nupdated: 2020-01-01\n---\n# Title\n\nBody #tag"
    file = user.notes({"a.md": text}) / "a.md"
    user.memctl("edit", "a.md", "--title", "Title", "--tag", "tag", "--type", "note")
    assert file.read_text() == text


def test_an_id_that_two_vaults_hold_must_be_qualified(user):
    here = user.add("Same")
    user.add("Same", "--global")
    assert f"global:{here['id']}" in user.memctl("forget", here["id"], status=2).stderr
    user.memctl("forget", f"global:{here['id']}")
    assert user.json("show", here["path"])["vault"] == here["vault"]


def test_purge_leaves_no_trace_in_memd(user):
    user.notes({"keep.md": "Stays", "a.md": "# qzxjvkw\nqzxjvkw", "b.md": "wkvjxzq"})
    user.memctl("wait")
    user.memctl("forget", "b.md")
    assert held_anywhere(user, "qzxjvkw")
    for name in ("a.md", "b.md"):
        assert not user.json("forget", name, "--purge")["in_git_history"]
        user.memctl("restore", name, status=1)
    assert held_anywhere(user, "qzxjvkw") + held_anywhere(user, "wkvjxzq") == []
    assert not index_has_term(user, "qzxjvkw")
    assert user.found("stays") == ["keep.md"]


def index_has_term(user, term):
    """Also if only a removed entry has it. Terms are compressed, so no search of bytes tells."""
    (folder,) = user.memd_home.glob("cache/index/v*/terms")
    return tantivy.Index.open(str(folder)).searcher().doc_freq("text", term) > 0


@pytest.mark.parametrize("killed", [False, True])
def test_a_purge_in_a_large_index_ends_in_the_background(user, killed):
    notes = {f"{number}.md": f"Stays {number} " * 100 for number in range(1500)}
    user.notes(notes | {"a.md": "# qzxjvkw\n" + "qzxjvkw and more\n" * 4000})
    user.memctl("wait")
    pid = user.pid()
    assert index_has_term(user, "qzxjvkw")
    assert user.json("forget", "a.md", "--purge")["erasing"]
    if killed:
        os.kill(pid, signal.SIGKILL)
    assert user.found("qzxjvkw") == []
    added = user.add("Written meanwhile", "--vault", "notes")
    assert user.found("meanwhile") == [added["id"]]
    if killed:  # the next daemon goes on unasked
        eventually(lambda: user.json("status")["notices"] == [])
    else:
        user.memctl("wait")
    assert not index_has_term(user, "qzxjvkw")
    assert held_anywhere(user, "qzxjvkw") == []
    assert user.json("search", "stays")["total"] == len(notes)


def test_purge_says_when_git_still_holds_the_entry(user):
    user.repository()
    user.memctl("init")
    entry = user.add("Committed")
    user.commit()
    assert "git history" in user.memctl("forget", entry["id"], "--purge").stdout


def test_journal_edits_lose_no_append_made_meanwhile(user):
    user.sample("journal/home", "")
    file = user.home / ".claude/journal/global/journal.md"
    entry = user.add("Edit 0", "--vault", "journal")

    def append():
        for number in range(300):
            with file.open("a") as journal:
                journal.write(format_block("2026-05-05T00:00:00Z", "todo", f"Append {number}"))
            user.api("GET", "/v1/openapi.json") if number % 10 == 0 else None

    with ThreadPoolExecutor() as pool:
        appending = pool.submit(append)
        for number in range(1, 15):
            entry = user.json("edit", entry["id"], "--body", f"Edit {number}")
        appending.result()
    bodies = [block.content for block in split_journal(file.read_text())][3:]
    assert sorted(bodies) == sorted(["Edit 14", *(f"Append {n}" for n in range(300))])


def test_no_write_lets_a_credential_reach_any_file(user, vault):
    entry = user.add(f"{TOKEN} is the key", "--vault", vault)
    assert (entry["redacted"], entry["body"]) == (["GitHub token"], "[REDACTED] is the key")
    assert "GitHub token" in user.memctl("edit", entry["id"], "--body", f"Now {TOKEN}").stdout
    user.add("--title", f"Key {TOKEN}", "--tag", TOKEN, "--evidence", TOKEN, "--global")
    user.memctl("save", "--outcome", f"Used {TOKEN}", "--decision", TOKEN)
    user.memctl("pin", f"The key is {TOKEN}")
    user.memctl("wait")
    user.stop()
    assert held_anywhere(user, TOKEN[4:]) + held_anywhere(user, TOKEN[4:].lower()) == []


def test_a_credential_in_a_users_own_file_stays_there_and_goes_nowhere_else(user):
    key = Credentials(2).private_key()
    text = f"---\ntype: convention\ntitle: Deploy {TOKEN}\n---\nDeploy with\n{key}\nthen tea"
    folder = user.notes({"a.md": text})
    commands = (
        ["search", "deploy", "--json"],
        ["show", "a.md"],
        ["briefing"],
        ["list"],
        ["status"],
    )
    shown = "".join(user.memctl(*command).stdout for command in commands)
    assert "[REDACTED]" in shown
    assert TOKEN not in shown
    assert key.splitlines()[2] not in shown
    report = user.memctl("validate", folder, status=1).stdout
    assert re.findall(r"a\.md:(\d+): a credential", report) == ["3", "6"]
    body = user.json("show", "a.md")["body"]
    refusal = user.memctl("edit", "a.md", "--body", f"{body} and cake", status=2)
    assert "overwrite" in refusal.stderr
    eventually(lambda: any(path.name == "memory.json" for path in paths_below(user.memd_home)))
    assert held_anywhere(user, TOKEN) == ["notes/a.md"]
    assert (folder / "a.md").read_text() == text


def test_the_suggested_restore_command_works_for_any_file_name(user):
    name = "Ann's plan; $(touch pwned).md"
    folder = user.notes({name: "Ship on Friday"})
    suggested = user.memctl("forget", name).stdout.split("`")[1]
    user.run("sh", "-c", suggested)
    assert (folder / name).exists()
    assert not (user.cwd / "pwned").exists()
