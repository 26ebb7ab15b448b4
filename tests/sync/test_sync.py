"""The sync engine on real repositories: two machines and a bare remote."""

import os
import socket
import subprocess
import threading

import pytest

from memd.entries.journal import format_block
from memd.errors import InvalidError, UnavailableError
from memd.host import files
from memd.host.git import git, git_bytes
from memd.sync.commits import MOST_QUEUED
from tests.support.user import eventually, paths_below
from tests.sync.machines import IDENTITY, NOTE, commit_all, entry, subjects


def test_each_write_gets_its_own_commit(a):
    for word in ("one", "two", "three"):
        a.append(word)
        a.write(f"projects/shop/entries/{word}.md", entry(word), f"[project] note: {word}")
    a.sync.start()
    eventually(lambda: a.sync.history_holds(a.journal_file, "three"))
    a.now()
    assert subjects(a.journal)[1:] == [f"[global] insight: {w}" for w in ("one", "two", "three")]
    assert subjects(a.private)[1:] == [f"[project] note: {w}" for w in ("one", "two", "three")]
    assert "two" not in git(a.journal, "show", "HEAD~2:global/journal.md")
    assert git(a.journal, "status", "--short") == git(a.private, "status", "--short") == ""


def test_a_burst_is_committed_whole_in_a_bounded_number_of_commits(a):
    for number in range(4 * MOST_QUEUED):
        a.write(f"global/entries/{number}.md", entry(number))
    a.sync.close()  # commits what is queued
    assert len(git(a.private, "ls-files", "global").split()) == 4 * MOST_QUEUED
    assert len(subjects(a.private)) <= MOST_QUEUED + 2


def test_start_picks_up_what_a_crash_left_and_only_what_belongs(a):
    a.write(NOTE, entry("first"))
    a.now()
    (a.private / "global/assets").mkdir()
    strays = ("global/memory.json", "key.pem", f"global/assets/{files.TEMPORARY_PREFIX}1")
    for name in ("global/assets/plan.svg", *strays):
        (a.private / name).touch()
    lock = a.private / ".git/index.lock"
    lock.touch()
    os.utime(lock, (0, 0))
    a.sync.start()
    eventually(lambda: len(subjects(a.private)) == 3)
    assert git(a.private, "ls-files").split() == [".gitignore", "global/assets/plan.svg", NOTE]


def test_a_live_lock_is_respected_and_reported(a):
    a.write(NOTE, entry("first"))
    a.now()
    lock = a.private / ".git/index.lock"
    lock.touch()
    a.write(NOTE, entry("second"), "[global] note: Second")
    a.sync.sync_now()
    assert "index.lock" in a.sync.warning(a.private / NOTE)
    lock.unlink()
    a.now()
    assert subjects(a.private)[-1] == "[global] note: Second"


def test_global_git_settings_do_not_get_in_the_way(tmp_path, a, b, remote):
    hooks = tmp_path / "hooks"
    hooks.mkdir()
    for name in ("pre-commit", "pre-push", "reference-transaction"):
        (hooks / name).write_text("#!/bin/sh\nexit 1\n")
        (hooks / name).chmod(0o755)
    (tmp_path / "ignored").write_text("*.md\n")
    (tmp_path / ".gitconfig").write_text(
        f"[core]\nhooksPath={hooks}\nexcludesFile={tmp_path}/ignored\nautocrlf=true\n"
        "safecrlf=true\n[commit]\ngpgSign=true\n[push]\ngpgSign=true\n[user]\nuseConfigOnly=true\n"
    )
    git(remote, "config", "core.hooksPath", "hooks")
    a.write(NOTE, entry("first"))
    for machine in (a, b):
        machine.sync.set_private_remote(remote)
        machine.now()
    assert (b.private / NOTE).read_bytes() == entry("first").encode()


@pytest.mark.parametrize("tracked", [False, True])
def test_a_home_that_is_a_repository_gets_no_commit(tmp_path, a, tracked):
    git(tmp_path, "init")
    (tmp_path / ".profile").touch()
    if tracked:
        a.append("one")
    commit_all(tmp_path)
    a.append("two")
    a.sync.written(tmp_path / ".profile", "[project] note: In neither repository")
    a.now()
    assert subjects(tmp_path) == ["By hand"]
    assert git(tmp_path, "diff", "--cached") == ""
    assert (a.journal / ".git").exists() != tracked


def test_the_background_carries_a_write_to_another_machine(a, b, shared_note):
    a.sync.start()
    a.write(NOTE, entry("second"))
    eventually(lambda: "second" in git(a.private, "show", f"origin/master:{NOTE}"))
    b.sync.start()
    eventually(lambda: b.notes() == {"note.md": entry("second")})
    b.sync.close()


def test_the_same_new_name_on_both_machines_keeps_both_with_matching_ids(a, b, remote):
    for machine, body in ((a, "from a"), (b, "from b\nid: stays")):
        machine.write(NOTE, entry(body))
        machine.sync.set_private_remote(remote)
        machine.now()
    a.now()
    [copy] = a.notes().keys() - {"note.md"}
    expected = {"note.md": entry("from a"), copy: entry("from b\nid: stays", copy[:-3])}
    assert a.notes() == b.notes() == expected


def test_edit_against_edit_keeps_both_and_says_so_until_the_copy_is_gone(a, b, shared_note):
    a.write(NOTE, entry("from a"))
    b.write(NOTE, entry("from b"))
    a.now()
    [conflict] = b.now()
    a.now()
    [copy] = b.private.glob("global/entries/note-conflict-*.md")
    expected = {"note.md": entry("from a"), copy.name: entry("from b", copy.stem)}
    assert a.notes() == b.notes() == expected
    assert str(copy) in conflict
    b.restart()
    assert b.sync.states()[1].conflicts == [conflict]
    copy.unlink()
    assert b.now() == []


@pytest.mark.parametrize("editor_first", [False, True])
def test_edit_against_removal_keeps_the_edit(a, b, shared_note, editor_first):
    a.write(NOTE, entry("edited"))
    (b.private / NOTE).unlink()
    first, second = (a, b) if editor_first else (b, a)
    first.now()
    [conflict] = second.now()
    first.now()
    assert "removed" in conflict
    assert a.notes() == b.notes() == {"note.md": entry("edited")}


def test_a_merge_that_was_cut_short_ends_the_same(a, b, shared_note):
    a.write(NOTE, entry("from a"))
    a.now()
    b.write(NOTE, entry("from b"))
    b.restart()
    lock = b.private / ".git/index.lock"
    lock.touch()
    assert b.sync.sync_now()[1].problem
    lock.unlink()
    assert len(b.now()) == 1
    assert len(b.notes()) == 2


def test_journals_that_began_apart_on_master_and_main_are_joined(a, b, remote):
    b.append("b", second=2)
    git(b.journal, "init", "--initial-branch=master")
    commit_all(b.journal)
    git(b.journal, "remote", "add", "origin", remote)
    git(b.journal, "push", "origin", "HEAD:main")
    a.append("early a", second=1)
    a.append("late a", second=3)
    a.sync.init_journal(remote)
    a.sync.init_journal(remote)
    b.now()
    assert a.journal_entries() == b.journal_entries() == ["early a", "b", "late a"]
    assert git(remote, "branch", "--format=%(refname:short)") == "main"
    assert git(a.journal, "rev-parse", "HEAD") == git(b.journal, "rev-parse", "HEAD")


def test_a_clone_of_a_remote_that_was_empty_holds_the_notes(shared_note, elsewhere):
    assert (elsewhere / NOTE).read_text() == entry("first")


def test_appends_during_merges_are_all_kept(a, b, remote):
    for machine in (a, b):
        machine.sync.init_journal(remote)
    written, done = [], threading.Event()

    def keep_appending():
        while not done.wait(0.003):
            written.append(f"a {len(written)}")
            with a.journal_file.open("a") as file:  # like Claude Journal, without a lock
                file.write(format_block("2026-01-01T00:00:30Z", "todo", written[-1]))

    writer = threading.Thread(target=keep_appending)
    writer.start()
    try:
        for number in range(4):
            b.append(f"b {number}", second=number)
            b.now()
            a.now()
    finally:
        done.set()
        writer.join()
    a.now()
    b.now()
    assert sorted(b.journal_entries()) == sorted(written + [f"b {n}" for n in range(4)])
    assert a.journal_file.read_bytes() == b.journal_file.read_bytes()


def test_links_and_other_files_of_a_remote_are_not_written(tmp_path, a, shared_note, elsewhere):
    (elsewhere / "README.md").write_text("My notes")
    (elsewhere / "global/entries/link.md").symlink_to(tmp_path / "secret")
    (elsewhere / "projects").symlink_to(tmp_path)
    commit_all(elsewhere)
    git(elsewhere, "push")
    a.write("global/entries/more.md", entry("more"))
    a.now()
    assert sorted(os.listdir(a.private)) == [".git", ".gitignore", "global"]
    assert sorted(os.listdir(a.private / "global/entries")) == ["more.md", "note.md"]
    git(elsewhere, "pull")
    assert (elsewhere / "README.md").exists()


@pytest.mark.parametrize("step", ["..", ".git", ".GIT"])
def test_a_remote_path_cannot_leave_the_vault(tmp_path, a, remote, shared_note, step):
    item = b"100644 blob " + git_bytes(remote, "hash-object", "-w", "--stdin", stdin=b"x")
    for name in reversed(["global", "assets", step, step, step, "escaped"]):
        item = b"40000 tree " + git_bytes(
            remote, "mktree", stdin=item.strip() + f"\t{name}\n".encode()
        )
    commit = git(
        remote, *IDENTITY, "commit-tree", "-p", "HEAD", "-m", "Odd", item.decode().split()[-1]
    )
    git(remote, "update-ref", "HEAD", commit)
    a.now()
    assert [path for path in paths_below(tmp_path) if path.name == "escaped"] == []


def test_a_folder_that_became_a_link_is_neither_removed_nor_written(tmp_path, a, b, shared_note):
    (a.private / "global").rename(tmp_path / "moved")
    (a.private / "global").symlink_to(tmp_path / "moved")
    a.now()
    b.now()
    assert b.notes() == {"note.md": entry("first")}
    b.write(NOTE, entry("second"))
    b.now()
    assert "symbolic link" in a.sync.sync_now()[1].problem
    assert (tmp_path / "moved/entries/note.md").read_text() == entry("first")


def test_a_remote_that_holds_code_is_refused(a, remote, elsewhere):
    (elsewhere / "main.py").touch()
    commit_all(elsewhere)
    git(elsewhere, "push")
    a.write(NOTE, entry("private"))
    a.sync.set_private_remote(remote)
    assert "main.py" in a.sync.sync_now()[1].problem
    assert subjects(remote) == ["By hand"]


@pytest.mark.parametrize("url", ["--upload-pack=true", "", "two\nlines"])
def test_a_bad_url_is_refused(a, url):
    with pytest.raises(InvalidError, match="not a git remote"):
        a.sync.set_private_remote(url)
    assert not a.private.exists()


def test_a_failure_names_no_credentials_and_outlasts_a_restart(tmp_path, a):
    with pytest.raises(UnavailableError, match="--remote URL"):
        a.sync.init_journal(f"file://ada:hunter2@{tmp_path}/missing.git")
    a.restart()
    warning = a.sync.warning(a.journal_file)
    state = a.sync.states()[0]
    assert state.remote == f"file://{tmp_path}/missing.git"
    assert "hunter2" not in state.problem
    assert warning == state.problem
    assert a.sync.warning(a.private / NOTE) is None


def test_a_silent_remote_holds_up_neither_commits_nor_closing(a):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)
        a.sync.set_private_remote(f"git://127.0.0.1:{server.getsockname()[1]}/notes.git")
        a.sync.start()
        with server.accept()[0] as connection:
            a.write(NOTE, entry("first"))
            eventually(lambda: a.sync.history_holds(a.private / NOTE, "first"))
            a.sync.close()
            connection.settimeout(30)
            with connection.makefile("rb") as request:
                assert b"notes.git" in request.read()  # returns only once git is gone


def test_an_unfinished_merge_by_hand_is_left_alone(a, b, shared_note):
    a.write(NOTE, entry("from a"))
    a.now()
    b.write(NOTE, entry("from b"))
    b.restart()
    pull = ["git", "-C", b.private, *IDENTITY, "pull", "--no-rebase", "--ff"]
    assert subprocess.run(pull, capture_output=True, check=False).returncode
    assert "git merge is unfinished" in b.sync.sync_now()[1].problem
    assert not b.sync.history_holds(b.private / NOTE, "<<<<<<<")


def test_history_is_searched_in_any_repository(tmp_path, a):
    path = tmp_path / "shop/.claude-memory/entries/key.md"
    path.parent.mkdir(parents=True)
    path.write_bytes(b"The key\r\nis 1234.\r\n")
    assert not a.sync.history_holds(path, "The key")
    git(tmp_path / "shop", "init")
    commit_all(tmp_path / "shop")
    git(tmp_path / "shop", "rm", str(path))
    commit_all(tmp_path / "shop")
    assert a.sync.history_holds(path, "The key\nis 1234.")
    assert not a.sync.history_holds(path, "The key\nis 5678.")
