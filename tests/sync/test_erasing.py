"""A purge erases an entry from the history that has not been pushed."""

import pytest

from memd.entries.journal import format_block
from memd.host.git import git
from tests.sync.machines import IDENTITY, NOTE, entry, moment, stores, subjects

SECRET = "global/entries/zebra.md"


def test_every_version_name_and_message_goes_and_other_history_stays(a):
    earlier = "projects/old/entries/zebra-1.md"
    for number, body in enumerate(("zebra one", "zebra two")):
        a.write(earlier, entry(body, "zebra-1"), f"[project] edit: {body}")
        a.write(NOTE, entry(f"version {number}"), f"[global] edit: version {number}")
        a.now()
    (a.private / earlier).unlink()
    a.write(SECRET, entry("zebra two", "zebra"))
    a.now()
    a.write(SECRET, entry("zebra three", "zebra"), "[global] edit: zebra three")
    a.now()
    a.purge(SECRET)
    assert not stores(a.private, "zebra")
    assert {"[global] edit: version 0", "[global] edit: version 1"} < set(subjects(a.private))
    assert a.sync.history_holds(a.private / NOTE, "version 0")
    assert git(a.private, "status", "--short") == ""
    git(a.private, "fsck", "--strict")


def test_a_journal_loses_one_entry_and_keeps_the_user_s_stash(a):
    a.append("kept", 1)
    a.now()
    (a.journal / ".gitignore").write_text("stashed\n")
    git(a.journal, *IDENTITY, "stash")
    a.append("zebra one", 1)
    git(a.journal, *IDENTITY, "commit", "--all", "--message=[global] insight: zebra one")
    a.append("later", 2)
    a.now()
    a.append("last", 3)
    a.now()
    a.change_entry("zebra one", "zebra two", 1)
    a.now()
    a.change_entry("zebra two", None, 1)
    a.sync.erase(a.journal_file, format_block(moment(1), "insight", "zebra two").encode())
    assert not stores(a.journal, "zebra")
    assert a.journal_entries() == ["kept", "later", "last"]
    assert "[global] insight: last" in subjects(a.journal)
    assert "stashed" in git(a.journal, "stash", "show", "--patch")


def test_an_unpushed_entry_never_reaches_the_remote(a, b, remote, shared_note):
    b.write("global/entries/other.md", entry("from b", "other"))
    b.now()
    a.write(SECRET, entry("zebra", "zebra"))
    a.restart()
    a.purge(SECRET)
    a.now()
    assert not stores(a.private, "zebra")
    assert not stores(remote, "zebra")
    assert a.notes().keys() == {"note.md", "other.md"}


def test_pushed_history_is_left_and_the_entry_stays_gone(a, b, remote, shared_note):
    a.now()
    pushed = git(remote, "rev-parse", "HEAD")
    a.purge(NOTE)
    for machine in (a, b, a):
        machine.now()
    assert git(remote, "rev-parse", "HEAD~2") == pushed
    assert a.notes() == b.notes() == {}


@pytest.mark.parametrize("editor_first", [False, True])
def test_an_edit_on_another_machine_does_not_bring_it_back(a, b, shared_note, editor_first):
    a.purge(NOTE)
    b.write(NOTE, entry("edited"))
    for machine in (b, a, b) if editor_first else (a, b, a):
        machine.now()
    assert a.notes() == b.notes() == {}
    assert [each.id for each in b.trash.find()] == ([] if editor_first else ["note"])
    b.write(NOTE, entry("written anew"))
    b.now()
    a.now()
    assert a.notes() == {"note.md": entry("written anew")}


@pytest.mark.parametrize("editor_first", [False, True])
def test_nor_does_an_edit_in_a_journal(a, b, remote, editor_first):
    a.append("kept", 1)
    a.append("zebra", 1)
    for machine in (a, b):
        machine.sync.init_journal(remote)
    a.change_entry("zebra", None, 1)
    a.sync.erase(a.journal_file, format_block(moment(1), "insight", "zebra").encode())
    b.change_entry("zebra", "zebra, edited", 1)
    b.append("new", 2)
    for machine in (b, a, b) if editor_first else (a, b, a):
        machine.now()
    assert a.journal_entries() == b.journal_entries() == ["kept", "new"]
