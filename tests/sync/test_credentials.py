"""What contains a credential stays on the machine."""

import pytest

from memd.host.git import git
from tests.sync.machines import IDENTITY, NOTE, entry, stores

PASSWORD = "pw4471x"
LEAK = f"use postgres://app:{PASSWORD}@db/shop"


def test_a_note_is_held_back_and_named_until_it_is_clean(a, b, remote, shared_note):
    a.write(NOTE, entry(LEAK))
    a.write("global/assets/db.txt", LEAK)
    a.write("global/entries/other.md", entry("clean", "other"))
    held = a.sync.sync_now()[1].held
    b.now()
    assert [each.split(": ")[0] for each in held] == [
        f"{a.private}/global/assets/db.txt:1",
        f"{a.private / NOTE}:7",
    ]
    assert "credential" in a.sync.warning(a.private / NOTE)
    assert not stores(remote, PASSWORD)
    assert b.notes() == {"note.md": entry("first"), "other.md": entry("clean", "other")}
    assert a.notes()["note.md"] == entry(LEAK)
    a.write(NOTE, entry("use the vault"))
    (a.private / "global/assets/db.txt").unlink()
    assert a.sync.sync_now()[1].held == []
    b.now()
    assert a.notes() == b.notes()


@pytest.mark.parametrize("committed", [False, True], ids=["by memd", "by another program"])
def test_a_journal_syncs_all_but_the_entries_with_a_credential(a, b, remote, committed):
    for machine in (a, b):
        machine.sync.init_journal(remote)
    a.append("old", 1)
    a.now()
    a.change_entry("old", f"now {LEAK}", 1)
    a.append(LEAK, 2)
    if committed:
        git(a.journal, *IDENTITY, "commit", "--all", f"--message=insight: {LEAK[:26]}")
    a.append("later", 3)
    b.append("from b", 4)
    b.now()
    assert len(a.sync.sync_now()[0].held) == 2
    b.now()
    assert not stores(remote, PASSWORD)
    assert a.journal_entries() == [f"now {LEAK}", LEAK, "later", "from b"]
    assert b.journal_entries() == ["old", "later", "from b"]


def test_a_credential_in_old_commits_does_not_reach_a_new_remote(a, remote):
    a.write(NOTE, entry("first"))
    a.now()
    for body in (LEAK, "clean again"):
        (a.private / NOTE).write_text(entry(body))
        git(a.private, *IDENTITY, "commit", "--all", "--message=By hand")
    a.sync.set_private_remote(remote)
    a.now()
    assert not stores(remote, PASSWORD)
    assert git(remote, "show", f"HEAD:{NOTE}") + "\n" == entry("clean again")


def test_what_the_user_allowed_once_keeps_syncing(a, b, shared_note):
    a.write(NOTE, entry(LEAK))
    assert a.sync.sync_now(allow_secrets=True)[1].held == []
    b.now()
    b.write(NOTE, entry(f"{LEAK}\nEdited."))
    assert b.sync.sync_now()[1].held == []
    a.now()
    assert a.notes() == {"note.md": entry(f"{LEAK}\nEdited.")}
