"""History that the user has rewritten is never pushed back."""

import shutil

import pytest

from memd.host.git import git
from tests.sync.machines import IDENTITY, NOTE, entry, stores

SECRET = "global/entries/secret.md"


def start_afresh(folder):
    """Replace the history with one commit of the current files."""
    git(folder, "checkout", "--orphan", "clean")
    git(folder, *IDENTITY, "commit", "--all", "--message=Clean")
    git(folder, "branch", "-M", "main")


def force_push(folder, remote):
    git(folder, "push", "--force", "origin", "HEAD:master")
    git(remote, "gc", "--prune=now")


@pytest.fixture
def leaked(a, b, shared_note):
    a.now()
    a.write(SECRET, entry("zebra", "secret"))
    a.now()
    b.now()


@pytest.mark.parametrize("how", ["afresh", "reset"])
@pytest.mark.parametrize("edited", [False, True])
def test_the_other_machine_follows_and_keeps_its_own_work(a, b, remote, leaked, how, edited):
    if how == "reset":
        git(a.private, "reset", "--hard", "HEAD~")
    else:
        (a.private / SECRET).unlink()
        start_afresh(a.private)
    force_push(a.private, remote)
    b.write("global/entries/offline.md", entry("offline", "offline"))
    if edited:
        b.write(SECRET, entry("zebra, edited", "secret"))
    last = (b.private / SECRET).read_bytes()
    [notice] = b.now()
    a.now()
    assert "rewritten" in notice
    assert not stores(remote, "zebra")
    assert a.notes() == b.notes()
    assert a.notes().keys() == {"note.md", "offline.md"}
    assert [each.content for each in b.trash.find("secret")] == [last]
    assert a.trash.find() == []


def test_a_rewrite_that_is_not_pushed_yet_is_not_undone(a, remote, leaked):
    git(a.private, "reset", "--hard", "HEAD~")
    assert "git push --force origin HEAD:master" in a.sync.sync_now()[1].problem
    assert a.notes().keys() == {"note.md"}
    git(a.private, "merge", "origin/master")
    a.now()
    assert a.notes().keys() == {"note.md", "secret.md"}


def test_a_journal_follows_a_rewrite_of_what_another_program_pushed(a, b, remote):
    for machine in (a, b):
        machine.sync.init_journal(remote)
    a.append("kept", 1)
    a.append("zebra", 2)
    a.now()
    git(b.journal, "pull")
    a.change_entry("zebra", None, 2)
    start_afresh(a.journal)
    force_push(a.journal, remote)
    b.append("offline", 3)
    b.now()
    a.now()
    assert not stores(remote, "zebra")
    assert a.journal_entries() == b.journal_entries() == ["kept", "offline"]
    assert [each.title for each in b.trash.find()] == ["zebra"]


def test_a_remote_that_was_emptied_is_not_filled_again(tmp_path, b, remote, leaked):
    shutil.rmtree(remote)
    git(tmp_path, "init", "--bare", "--initial-branch=master", remote)
    assert "history was deleted" in b.sync.sync_now()[1].problem
    assert not stores(remote, "zebra")
    assert b.notes().keys() == {"note.md", "secret.md"}


def test_another_remote_with_other_notes_is_joined(tmp_path, a, b, remote):
    git(tmp_path, "init", "--bare", "--initial-branch=master", "second.git")
    a.write(NOTE, entry("from a"))
    b.write("global/entries/other.md", entry("from b", "other"))
    for machine, url in ((a, remote), (b, tmp_path / "second.git"), (a, tmp_path / "second.git")):
        machine.sync.set_private_remote(str(url))
        machine.now()
    assert a.notes().keys() == {"note.md", "other.md"}
