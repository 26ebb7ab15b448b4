"""A purge erases an entry from the history that has not been pushed."""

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
    assert git(remote, "rev-parse", "HEAD~") == pushed
    assert a.notes() == b.notes() == {}
