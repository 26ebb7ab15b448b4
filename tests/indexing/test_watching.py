"""The index follows the disk by itself. No test here calls `memctl wait` after a change."""

import os
import shutil
import threading
import time

from watchdog.events import FileOpenedEvent, FileSystemEventHandler
from watchdog.observers import Observer

from memd.indexing.sources.trees import Trees
from memd.indexing.watcher import Watcher
from memd.vaults.vault import Vault
from tests.support.confinement import linux_only
from tests.support.observing import (
    await_titles,
    cpu_seconds,
    problems,
    search,
    status,
    titles,
    vault_states,
    watches,
)
from tests.support.user import eventually, write


def watched(user, files, name="notes"):
    folder = user.notes(files, name)
    eventually(lambda: status(user)["state"] == "ready")
    return folder


def test_create_edit_move_and_delete(user):
    notes = watched(user, {"a.md": "# Apple"})
    write(notes / "deep/er/b.md", "# Birch")
    await_titles(user, {"a.md": "Apple", "deep/er/b.md": "Birch"})
    before = (notes / "a.md").stat()
    write(notes / "a.md", "# Aspen")  # of the same size, and with its time put back
    os.utime(notes / "a.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    await_titles(user, {"a.md": "Aspen", "deep/er/b.md": "Birch"})
    (notes / "deep").rename(notes / "moved")
    await_titles(user, {"a.md": "Aspen", "moved/er/b.md": "Birch"})
    write(notes / "moved/er/b.md", "# Beech")
    await_titles(user, {"a.md": "Aspen", "moved/er/b.md": "Beech"})
    (notes / "moved").rename(user.home / "outside")
    await_titles(user, {"a.md": "Aspen"})
    (user.home / "outside").rename(notes / "back")
    write(notes / "back/er/c.md", "# Cedar")
    await_titles(user, {"a.md": "Aspen", "back/er/b.md": "Beech", "back/er/c.md": "Cedar"})
    (notes / "a.md").unlink()
    assert user.api("GET", "/v1/entries/a.md")[0] == 404
    assert search(user, "aspen")["hits"] == []


def test_an_editors_save_is_one_note_with_the_new_text(user):
    notes = watched(user, {"a.md": "# Old"})
    (notes / "a.md").rename(notes / "a.md~")
    write(notes / "a.md", "# New")
    (notes / "a.md~").unlink()
    await_titles(user, {"a.md": "New"})
    write(notes / "a.md.tmp", "# Newer").replace(notes / "a.md")
    await_titles(user, {"a.md": "Newer"})


def test_names_that_differ_only_in_punctuation_in_a_hidden_vault(user):
    names = ["db_pool.md", "db-pool.md", "db pool.md"]
    notes = watched(user, dict.fromkeys(names, "Pool size\n"), ".agent/node_modules/memory")
    assert {hit["path"] for hit in search(user, "pool")["hits"]} == {str(notes / n) for n in names}
    with (notes / "db-pool.md").open("a") as file:
        file.write("Raised to forty\n")
    assert [hit["id"] for hit in eventually(lambda: search(user, "forty")["hits"])] == [names[1]]


def test_a_checkout_of_thousands_of_files(user):
    def branch(name, numbers):
        user.git("checkout", "-q", "--orphan", name)
        user.git("rm", "-qrf", ".")
        for number in numbers:
            write(notes / f"{number % 30}/{number}.md", f"# {name} {number}")
        user.commit()
        return {f"{number % 30}/{number}.md": f"{name} {number}" for number in numbers}

    notes = user.repository("notes")
    first, second = branch("first", range(1500)), branch("second", range(700, 2200))
    user.notes({})
    user.git("checkout", "-q", "first")  # while the first index is still being made
    await_titles(user, first)
    user.git("checkout", "-q", "second")
    await_titles(user, second)


def test_a_root_that_is_removed_renamed_or_replaced(user):
    notes = watched(user, {"a.md": "# First"}, "above/notes")
    shutil.rmtree(notes)
    write(notes / "b.md", "# Second")  # as a rule, with the inode of the folder before
    await_titles(user, {"b.md": "Second"})
    write(notes / "b.md", "# Third")
    await_titles(user, {"b.md": "Third"})

    old = notes.parent.rename(user.home / "elsewhere") / "notes"  # this raises no event
    reply = search(user, "third")
    assert (reply["state"], len(reply["hits"])) == ("degraded", 1)
    assert "unavailable" in reply["notices"][0]
    assert user.api("GET", "/v1/entries/b.md")[0] == 503
    write(notes / "c.md", "# Fourth")
    await_titles(user, {"c.md": "Fourth"})
    write(old / "d.md", "# Not in the vault")
    write(notes / "c.md", "# Fifth")
    await_titles(user, {"c.md": "Fifth"})
    assert status(user)["state"] == "ready"


@linux_only
def test_a_restart_reads_only_what_changed_meanwhile(user):
    user.memd("start")
    files = {f"{name}.md": f"# {name}" for name in ("same", "edited", "deleted")}
    notes = watched(user, files)
    user.memctl("wait")  # what was read within a tick of its writing is read once more
    user.memd("stop")
    write(notes / "edited.md", "# EDITED")
    write(notes / "new.md", "# new")
    (notes / "deleted.md").unlink()
    opened, handler = set(), FileSystemEventHandler()
    handler.dispatch = lambda event: opened.add(os.path.basename(event.src_path))
    with Observer() as observer:
        observer.schedule(handler, str(notes), event_filter=[FileOpenedEvent])
        user.memd("start")
        await_titles(user, {"same.md": "same", "edited.md": "EDITED", "new.md": "new"})
        write(notes / "last", "")
        eventually(lambda: "last" in opened)
    assert opened == {"edited.md", "new.md", "last"}


@linux_only
def test_tools_folders_are_neither_indexed_nor_watched(user):
    folders = (".git/objects", ".obsidian", ".trash", "node_modules/x", "app/node_modules")
    skipped = [f"{folder}/a.md" for folder in folders]
    skipped += ["a.md~", ".a.md.swp", ".#a.md", "#a.md#", "~$a.md", "a.md.tmp"]
    notes = watched(user, dict.fromkeys(skipped, "# No") | {"app/a.md": "# Yes"})
    for path in skipped:
        write(notes / "later" / path, "# No")
    write(notes / "later/b.md", "# Yes")
    await_titles(user, {"app/a.md": "Yes", "later/b.md": "Yes"})
    pid = user.pid()
    eventually(lambda: watches(pid) == len([".", "app", "later", "later/app"]))
    (notes / "later").rename(user.home / "later")
    eventually(lambda: watches(pid) == len([".", "app"]))
    user.memctl("vault", "remove", "notes")
    assert watches(pid) == 0


def test_ignore_patterns_apply_as_soon_as_they_change(user):
    paths = ["a.md", "a.draft.md", "drafts/b.md", "drafts/keep.md", "sub/drafts/c.md"]
    notes = watched(user, dict.fromkeys(paths, "# T"))

    def await_paths(*paths):
        await_titles(user, dict.fromkeys(paths, "T"))

    write(notes / ".memdignore", "\ufeff/drafts/*\r\n\r\n# A remark\r\n!keep.md\r\n!\r\n")
    await_paths("a.md", "a.draft.md", "drafts/keep.md", "sub/drafts/c.md")
    user.configure(ignore=["*.draft.md", "sub/"])
    await_paths("a.md", "drafts/keep.md")
    for path in ("drafts/new.md", "sub/new.md", "new.draft.md", "new.md"):
        write(notes / path, "# T")
    await_paths("a.md", "drafts/keep.md", "new.md")
    (notes / ".memdignore").unlink()
    await_paths("a.md", "drafts/keep.md", "new.md", "drafts/b.md", "drafts/new.md")
    write(notes / ".memdignore", "drafts/".encode("utf-16"))
    assert "UTF-8" in eventually(lambda: problems(user))[".memdignore"]


def test_a_file_belongs_to_the_innermost_vault(user):
    notes = watched(user, {"a.md": "# A", "inner/b.md": "# B"})
    watched(user, {}, "notes/inner")
    await_titles(user, {"a.md": "A", "b.md": "B"})
    write(notes / "inner/c.md", "# C")
    await_titles(user, {"a.md": "A", "b.md": "B", "c.md": "C"})
    user.memctl("vault", "remove", "inner")
    await_titles(user, {"a.md": "A", "inner/b.md": "B", "inner/c.md": "C"})
    write(notes / "inner/c.md", "# D")
    await_titles(user, {"a.md": "A", "inner/b.md": "B", "inner/c.md": "D"})


def test_an_added_vault_follows_links_and_has_each_note_once(user):
    shared, notes = user.home / "shared", watched(user, {"own/a.md": "# A"})
    write(shared / "b.md", "# B")
    write(shared / "c.md", "# C")
    (notes / "alias").symlink_to("own")
    (notes / "b.md").symlink_to(shared / "b.md")
    (notes / "v1.2").symlink_to(shared)
    await_titles(user, {"own/a.md": "A", "b.md": "B", "v1.2/c.md": "C"})
    (notes / "w").symlink_to(shared)
    write(shared / "b.md", "# B2")
    write(shared / "d.md", "# D")
    await_titles(user, {"own/a.md": "A", "b.md": "B2", "v1.2/c.md": "C", "v1.2/d.md": "D"})
    for link in ("b.md", "v1.2"):
        (notes / link).unlink()
    await_titles(user, {"own/a.md": "A", "w/b.md": "B2", "w/c.md": "C", "w/d.md": "D"})


def test_a_found_vault_follows_no_link_until_it_is_added(user):
    secret = write(user.home / "private/secret.md", "# Secret")
    entries = write(user.repository() / ".claude-memory/entries/a.md", "# A").parent
    (entries / "b.md").symlink_to(secret)
    here = {"cwd": user.cwd}
    user.memd("start")
    await_titles(user, {"a": "A"}, **here)
    assert "leaves the vault" in problems(user)["b.md"]
    user.memctl("vault", "add", entries.parent)
    await_titles(user, {"a": "A", "b": "Secret"}, **here)

    (user.repository("other") / ".claude-memory").mkdir()
    (user.cwd / ".claude-memory/entries").symlink_to(secret.parent)
    assert user.found("secret") == []


def block(second, text):
    return f"## [2025-01-01T00:00:{second:02}Z] insight\n\n{text}\n\n---\n"


def test_a_journal_that_grows_shrinks_and_is_edited_above_its_end(user):
    def await_entries(*texts):
        eventually(lambda: sorted(titles(user).values()) == sorted(texts))

    def grow(text):
        with journal.open("a") as file:
            file.write(text)

    journal = write(user.home / "log/journal.md", block(1, "one") + block(2, "two") + block(3, "x"))
    user.memd("start")
    user.api("POST", "/v1/vaults", {"path": str(journal.parent), "format": "journal"})
    await_entries("one", "two", "x")
    grow(block(4, "four").partition("ur")[0])
    await_entries("one", "two", "x", "fo")
    grow("ur\n\n---\n" + block(1, "one"))  # the rest of that entry, and a copy of the first
    await_entries("one", "two", "x", "four", "one")
    write(journal, journal.read_text().replace("two", "TWO") + block(5, "five"))
    await_entries("one", "TWO", "x", "four", "one", "five")
    write(journal, block(2, "TWO") + block(5, "five"))
    await_entries("TWO", "five")
    assert search(user, "five")["hits"][0]["line"] == 8
    write(journal, "")
    await_entries()


@linux_only
def test_files_that_never_stop_growing_hold_up_nothing(user):
    def keep_appending():
        while not done.wait(0.001):
            for file in growing:
                with file.open("a") as opened:
                    opened.write("more\n")

    notes = watched(user, {})
    growing = [write(notes / "small.md", "# Small\n")]
    done, pid = threading.Event(), user.pid()
    appender = threading.Thread(target=keep_appending)
    appender.start()
    try:
        before, started = cpu_seconds(pid), time.monotonic()
        eventually(lambda: growing[0].stat().st_size > 2500)
        assert cpu_seconds(pid) - before < (time.monotonic() - started) / 2
        growing.append(write(notes / "large.md", "# Large\n\n" + (" " * 99 + "\n") * 11_000))
        write(notes / "other.md", "# Other")
        await_titles(user, {"small.md": "Small", "large.md": "Large", "other.md": "Other"})
        write(notes / "other.md", "# Later")
        user.memctl("wait", status=None)  # returns, although there is always more to read
        assert titles(user)["other.md"] == "Later"
    finally:
        done.set()
        appender.join()
    eventually(lambda: vault_states(user) == {"notes": "ready"})


def test_an_observer_watches_a_whole_tree(tmp_path):
    vault = Vault(name="notes", path=str(tmp_path.resolve()), format="markdown", origin="added")
    (tmp_path / "sub").mkdir()
    changed = set()
    watcher = Watcher(lambda _, path: changed.add(path), Trees(Observer()))
    try:
        for name in ("a.md", "b.md"):  # the second time, the watch replaces another
            with watcher.renewing(vault, [""]) as watch:
                watch("")
                watch("sub")
            write(tmp_path / ".git" / name, "")
            write(tmp_path / "sub" / name, "")
            eventually(lambda: f"sub/{name}" in changed)  # noqa: B023
    finally:
        watcher.close()
    assert not [path for path in changed if ".git" in path]
