"""Stale evidence, through the installed commands on a real git history."""

import os
import re
import shutil
from pathlib import Path

import pytest

from tests.evidence.test_evidence import NET, TAX
from tests.support.user import contents, eventually, write

CHANGED = f"STALE: {NET} has changed"


@pytest.fixture
def shop(user):
    root = user.repository()
    write(root / "shop/tax.py", TAX)
    user.commit()
    return root


@pytest.fixture
def shared(user, shop):
    """The shop, with a vault in its repository."""
    user.memctl("init")
    return shop


def edit(root, old, new, name="shop/tax.py"):
    text = (root / name).read_text()
    assert old in text
    write(root / name, text.replace(old, new, 1))


def note(user, *options, **how):
    return user.add(f"Net prices drop a fifth, see {NET}.", *options, **how)


def stale(user, *options, status=None, **how):
    return [each["id"] for each in user.json("stale", *options, status=status, **how)["entries"]]


def hit(user, *options, **how):
    return user.memctl("search", "fifth", *options, **how).stdout


def test_edits_beside_above_and_inside_the_cited_lines(user, shared):
    entry = user.add("Net prices drop a fifth", "--evidence", "tax.py:4-7", cwd=shared / "shop")
    user.commit()

    edit(shared, "1.2", "1.3")
    user.commit()
    assert "tax.py" not in hit(user)

    edit(shared, "import math\n", "import math\nimport re\n")
    user.commit()
    assert f"\n  {NET} is now at shop/tax.py:5-8\n" in hit(user)
    assert user.memctl("stale", status=1).stdout == ""
    assert stale(user, "--moved") == [entry["id"]]

    edit(shared, "0.8", "0.9")
    assert CHANGED in hit(user)
    assert user.memctl("stale").stdout.splitlines() == [
        f"Net prices drop a fifth  [{entry['id']}]",
        f"  {CHANGED} (now shop/tax.py:5-8)",
        "    @@ -7,1 +8,1 @@",
        "    -    return price * 0.8",
        "    +    return price * 0.9",
    ]


def test_a_renamed_file_is_followed_and_a_deleted_one_is_gone(user, shared):
    entry = note(user)
    user.memctl("wait")
    user.git("mv", "shop/tax.py", "shop/vat.py")
    user.commit()
    user.memctl("wait")
    assert f"{NET} is now at shop/vat.py:4-7" in hit(user)
    assert stale(user) == []

    user.git("rm", "shop/vat.py")
    assert f"STALE: {NET} is gone" in hit(user)
    assert stale(user) == [entry["id"]]


@pytest.mark.parametrize("vault", ["private", "jotbook", "journal", "markdown", "memcrate"])
def test_the_life_of_a_note_written_on_uncommitted_code(user, shop, vault):
    options = []
    if vault == "jotbook":
        user.memctl("init")
    elif vault == "journal":
        user.memctl("init", "--format", "journal")
        user.configure(default_vault="journal")
    elif vault != "private":
        (shop / "notes").mkdir()
        if vault == "memcrate":
            user.memctl("init", "notes", "--format", "memcrate")
        user.memctl("vault", "add", "notes", "--name", "notes")
        options = ["--vault", "notes"]
    edit(shop, "0.8", "0.85")
    entry = note(user, *options)
    user.commit()
    assert stale(user) == []

    edit(shop, "0.85", "0.8")
    edit(shop, "import math\n", "")
    user.memd("restart")
    assert stale(user) == [entry["id"]]
    assert user.memctl("confirm", entry["id"]).stdout.startswith(f"Confirmed {entry['id']}")
    assert stale(user) == []
    assert "shop/tax.py:3-6" in hit(user)

    edit(shop, "def net", "def net_price")  # the first of the cited lines, at their new place
    assert stale(user) == [entry["id"]]


def test_confirming_rewrites_the_citations_and_reaches_a_teammate(user, shared, new_user):
    body = f"A fifth off in {NET}, unlike shop/tax.py:4-70."
    entry = user.add("--title", "Net", "--body", body, "--evidence", NET)
    user.commit()
    edit(shared, "import math\n", "")
    edit(shared, "0.8", "0.80")
    user.commit()
    teammate = new_user()
    teammate.git("clone", shared, "shop")
    teammate.cwd = teammate.home / "shop"
    assert CHANGED in teammate.hook("session-start")
    assert stale(teammate) == [entry["id"]]
    assert teammate.git("status", "--porcelain") == ""

    confirmed = user.json("confirm", entry["id"])
    assert confirmed["evidence"] == ["shop/tax.py:3-6"]
    assert confirmed["body"] == "A fifth off in shop/tax.py:3-6, unlike shop/tax.py:3-12."
    user.commit()
    teammate.git("pull")
    teammate.memctl("wait")
    assert stale(teammate, "--moved") == []


def test_new_labels_clear_no_warning_and_new_text_does(user, shop, vault):
    user.configure(default_vault=vault)
    entry = note(user) if vault == "journal" else note(user, "--evidence", NET)
    edit(shop, "0.8", "0.9")
    user.memctl("edit", entry["id"], "--type", "decision")
    assert stale(user) == [entry["id"]]
    if vault != "journal":
        write(file := Path(entry["path"]), file.read_text().replace("decision", "convention"))
        user.memctl("wait")
        assert stale(user) == [entry["id"]]
    user.memctl("edit", entry["id"], "--body", f"Net prices drop a tenth, see {NET}.")
    assert stale(user) == []


def test_new_labels_clear_no_warning_in_a_clone_and_confirming_does(user, shared, new_user):
    entry = note(user)
    file = Path(entry["path"])
    user.commit()
    edit(shared, "0.8", "0.9")
    write(file, re.sub("updated: .*", "updated: 2020-01-01\ntags: [tax]", file.read_text()))
    user.commit()
    teammate = new_user()
    teammate.git("clone", shared, "shop")
    teammate.cwd = teammate.home / "shop"
    assert stale(teammate) == [entry["id"]]
    user.memctl("confirm", entry["id"])
    user.commit()
    teammate.git("pull")
    teammate.memctl("wait")
    assert stale(teammate) == []


def test_code_and_note_committed_together_are_not_stale_in_a_clone(user, shared, new_user):
    edit(shared, "0.8", "0.85")
    entry = note(user)
    user.commit()
    teammate = new_user()
    teammate.git("clone", shared, "shop")
    teammate.cwd = teammate.home / "shop"
    assert stale(teammate) == []
    edit(teammate.cwd, "0.85", "0.9")
    assert stale(teammate) == [entry["id"]]


@pytest.mark.parametrize("in_repository", [True, False])
def test_each_worktree_is_judged_by_its_own_code(user, shop, in_repository):
    if in_repository:
        user.memctl("init")
    entry = note(user)
    user.commit()
    user.git("worktree", "add", "../feature")
    feature = user.home / "feature"
    assert stale(user, cwd=feature) == []
    edit(feature, "0.8", "0.9")
    assert stale(user, cwd=feature) == [entry["id"]]
    assert stale(user) == []


def test_a_baseline_outlasts_a_new_remote_and_a_renamed_folder(user, shop):
    edit(shop, "0.8", "0.85")  # git never sees this
    entry = note(user)
    edit(shop, "0.85", "0.8")
    user.git("remote", "add", "origin", "../elsewhere.git")
    assert stale(user) == [entry["id"]]
    user.cwd = shop.rename(user.home / "store")
    assert stale(user) == [entry["id"]]


def test_a_note_saved_by_another_program_is_checked_too(user, shared):
    edit(shared, "0.8", "0.85")
    write(shared / ".claude-memory/entries/net.md", f"A fifth off in `{NET}`.\n")
    user.memctl("wait")
    assert "STALE" not in hit(user)
    edit(shared, "0.85", "0.8")
    assert CHANGED in hit(user)


def test_confirming_a_note_without_a_header_leaves_its_file_alone(user, shop):
    file = write(shop / "notes/net.md", f"A fifth off in `{NET}`.\r\n")
    user.memctl("vault", "add", "notes")
    assert stale(user) == []
    edit(shop, "0.8", "0.9")
    assert stale(user) == ["net.md"]
    user.memctl("confirm", "net.md")
    assert stale(user) == []
    assert file.read_bytes() == f"A fifth off in `{NET}`.\r\n".encode()


def test_an_edit_of_the_entry_still_means_the_lines_that_moved(user, shared):
    header = "id: net\ntype: note\ntitle: Net\ncreated: 2020-01-01T00:00:00Z"
    write(shared / ".claude-memory/entries/net.md", f"---\n{header}\n---\nA fifth, {NET}\n")
    user.commit()
    assert stale(user) == []
    edit(shared, "import math\n", "import math\n" + "import re\n" * 5)
    user.memctl("edit", "net", "--tag", "tax")
    assert f"{NET} is now at shop/tax.py:9-12" in hit(user)
    edit(shared, "0.8", "0.9")
    assert stale(user) == ["net"]


def test_agents_are_told(user, shop):
    note(user, "--type", "decision")
    edit(shop, "0.8", "0.9")
    assert CHANGED in user.hook("session-start")
    reading = {"tool_name": "Read", "tool_input": {"file_path": str(shop / "shop/tax.py")}}
    assert CHANGED in user.hook("file", session_id="two", **reading)
    prompt = "Why do net prices drop a fifth?"
    assert CHANGED in user.hook("prompt", session_id="three", prompt=prompt)


def test_the_api_gives_the_same(user, shop):
    entry = note(user)
    edit(shop, "0.8", "0.9")
    assert user.api("GET", "/v1/stale", cwd=shop) == (200, user.json("stale"))
    [found] = user.api("GET", "/v1/search", q="fifth", cwd=shop)[1]["hits"]
    assert found["stale"]
    assert found["drift"] == user.json("stale")["entries"][0]["drift"]
    assert user.api("POST", "/v1/confirm", {"id": entry["id"], "cwd": str(shop)})[0] == 200
    assert stale(user) == []


def test_an_entry_is_held_against_its_own_project_only(user, shop):
    own, everywhere = note(user), user.add("Keep a fifth", "--global", "--evidence", NET)
    other = user.repository("other")
    write(other / "shop/tax.py", "unrelated\n" * 9)
    user.commit()
    assert stale(user, "--scope", "all") == []
    edit(other, "unrelated\n" * 9, "changed\n")
    assert stale(user, "--scope", "all") == []
    edit(shop, "0.8", "0.9")
    assert stale(user, "--scope", "all") == [own["id"]]
    assert set(stale(user, cwd=shop)) == {own["id"], everywhere["id"]}


def test_superseded_entries_are_left_out_and_purged_ones_leave_nothing(user, shop):
    entry = note(user)
    edit(shop, "0.8", "0.9")
    successor = user.add("Net prices drop a tenth", "--supersedes", entry["id"])
    assert stale(user) == []
    assert stale(user, "--all-versions") == [entry["id"]]
    assert "cites no code" in user.memctl("confirm", successor["id"], status=2).stderr

    def kept():
        return [name for name, data in contents(user.memd_home).items() if b"price * 0.8" in data]

    assert kept()
    user.memctl("forget", entry["id"], "--purge")
    assert not kept()


def test_a_search_does_not_wait_for_git(user, shared):
    note(user)
    user.git("mv", "shop/tax.py", "shop/vat.py")
    gate, asked = user.home / "gate", user.home / "asked"
    slow = f"""#!/bin/sh
        case "$*" in *diff-index*) touch {asked}; until [ -e {gate} ]; do sleep 0.05; done; esac
        exec {shutil.which("git")} "$@"
    """
    write(user.home / "bin/git", slow).chmod(0o755)
    user.memd("restart", env={"PATH": f"{user.home}/bin{os.pathsep}{user.env['PATH']}"})
    try:
        assert "shop/vat.py" not in hit(user)
        eventually(asked.exists)
    finally:
        gate.touch()
    eventually(lambda: "is now at shop/vat.py:4-7" in hit(user))


def test_a_history_that_cannot_be_read_is_reported(user, shared):
    note(user)
    (shared / "shop/tax.py").unlink()
    write(shared / ".git/index", "damaged")
    listing = user.json("stale")
    assert listing["state"] == "degraded"
    assert "cannot be read" in listing["notices"][0]
