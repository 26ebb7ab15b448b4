"""Sync while the user runs git in the same repository."""

import os
import subprocess

import pytest

from memd.host.git import git
from memd.sync.repository import Repository
from tests.support.user import eventually
from tests.sync.machines import IDENTITY, NOTE, commit_all, entry, subjects


def by_hand(folder, *arguments, **env):
    command = ["git", "-C", folder, *IDENTITY, *arguments]
    return subprocess.run(command, env=os.environ | env, capture_output=True, check=False)


def begin_rebase(folder):
    by_hand(folder, "rebase", "-i", "HEAD~2", GIT_SEQUENCE_EDITOR="sed -i.bak 1s/pick/edit/")


@pytest.fixture
def journal(a):
    for second, word in enumerate(("one", "two", "three")):
        a.append(word, second)
    a.now()
    return a.journal


def test_the_lock_of_a_running_git_is_kept_however_old(tmp_path, a, journal):
    (journal / ".gitignore").write_text("*.bak\n")
    os.mkfifo(tmp_path / "typing")
    command = ["git", "-C", journal, *IDENTITY, "commit", "--all"]
    editor = {"GIT_EDITOR": f"cat {tmp_path}/typing >"}
    with subprocess.Popen(command, env=os.environ | editor) as committing:
        with (tmp_path / "typing").open("w") as message:  # opens once the editor runs
            os.utime(journal / ".git/index.lock", (0, 0))
            a.append("four", 4)
            problem = a.sync.sync_now()[0].problem
            message.write("By hand\n")
        assert committing.wait() == 0
    assert "index.lock" in problem
    a.now()
    assert "By hand" in subjects(journal)
    assert git(journal, "status", "--short") == ""


@pytest.mark.parametrize(
    ("begin", "end"),
    [
        ("rebase", "rebase --abort"),
        ("cherry-pick HEAD~2", "cherry-pick --abort"),
        ("revert --no-commit HEAD", "revert --abort"),
        ("bisect start HEAD HEAD~2", "bisect reset"),
    ],
)
def test_journal_writes_survive_the_end_of_an_unfinished_command(a, journal, begin, end):
    begin_rebase(journal) if begin == "rebase" else by_hand(journal, *begin.split())
    head = git(journal, "rev-parse", "HEAD")
    a.append("added", 5)
    a.append("regretted", 5)
    a.change_entry("regretted", None, 5)
    a.change_entry("one", "edited", 0)
    assert f"git {end.split()[0]} is unfinished" in a.sync.sync_now()[0].problem
    assert git(journal, "rev-parse", "HEAD") == head
    git(journal, "checkout", "HEAD", "--", ".")
    git(journal, *end.split())
    a.restart()
    a.append("afterwards", 6)
    a.now()
    assert a.journal_entries() == ["edited", "two", "three", "added", "afterwards"]
    assert git(journal, "status", "--short") == ""


def test_a_write_that_the_rebase_kept_is_not_repeated(a, journal):
    begin_rebase(journal)
    a.append("added", 5)
    commit_all(journal)
    git(journal, *IDENTITY, "rebase", "--quit")
    git(journal, "switch", "-C", "main")
    assert a.now() == []
    assert a.journal_entries() == ["one", "two", "added"]


def test_the_daemon_restores_notes_after_an_abort_unasked(a):
    for stem in ("note", "doomed", "last"):
        a.write(f"global/entries/{stem}.md", entry(stem, stem))
    a.now()
    begin_rebase(a.private)
    a.sync.start()
    a.write(NOTE, entry("edited"))
    a.write("global/entries/new.md", entry("new", "new"))
    (a.private / "global/entries/doomed.md").unlink()
    a.sync.written(a.private / "global/entries/doomed.md", "forget", replaces=True)
    git(a.private, "add", "--all")
    git(a.private, "rebase", "--abort")
    expected = {
        "note.md": entry("edited"),
        "new.md": entry("new", "new"),
        "last.md": entry("last", "last"),
    }
    eventually(lambda: not any((a.private / ".git/memd-interim").iterdir()))
    assert a.notes() == expected


def test_the_conflict_of_a_stash_is_not_committed_and_loses_no_write(a):
    a.write(NOTE, entry("first"))
    a.now()
    (a.private / NOTE).write_text(entry("stashed"))
    by_hand(a.private, "stash")
    a.write(NOTE, entry("second"))
    a.now()
    by_hand(a.private, "stash", "pop")
    assert "git stash pop is unfinished" in a.sync.sync_now()[1].problem
    a.write("global/entries/new.md", entry("new", "new"))
    git(a.private, "add", "global/entries/new.md")
    git(a.private, "reset", "--hard")
    a.now()
    assert a.notes() == {"note.md": entry("second"), "new.md": entry("new", "new")}
    assert not a.sync.history_holds(a.private / NOTE, "<<<<<<<")


def test_half_of_an_edit_is_never_committed(a, monkeypatch):
    a.write(NOTE, entry("first"))
    run = Repository.run

    def run_during_an_edit(repository, *arguments, **how):
        if "--replace" not in arguments or not how["stdin"].startswith(NOTE.encode()):
            return run(repository, *arguments, **how)
        (a.private / NOTE).write_text("half an edit")
        output = run(repository, *arguments, **how)
        (a.private / NOTE).write_text(entry("the second"))
        return output

    monkeypatch.setattr(Repository, "run", run_during_an_edit)
    a.now()
    assert a.sync.history_holds(a.private / NOTE, "the second")
    assert not a.sync.history_holds(a.private / NOTE, "half an edit")


@pytest.mark.parametrize("is_empty", [True, False])
@pytest.mark.parametrize(("here", "there"), [("sha256", "sha1"), ("sha1", "sha256")])
def test_a_repository_takes_on_the_object_format_of_its_remote(
    tmp_path, a, b, here, there, is_empty
):
    (tmp_path / ".gitconfig").write_text("[init]\ndefaultObjectFormat = sha256\n")
    git(tmp_path, "init", "--bare", f"--object-format={there}", "remote.git")
    remote = str(tmp_path / "remote.git")
    git(tmp_path, "init", f"--object-format={here}", str(a.private))
    a.write(NOTE, entry("from a"), "[global] note: Before the remote")
    b.write("global/entries/other.md", entry("from b", "other"))
    a.now()
    for machine in (a, b, a) if is_empty else (b, a, b):
        machine.sync.set_private_remote(remote)
        machine.now()
    assert (
        a.notes() == b.notes() == {"note.md": entry("from a"), "other.md": entry("from b", "other")}
    )
    assert "[global] note: Before the remote" in subjects(remote)
    assert git(a.private, "status", "--short") == ""
