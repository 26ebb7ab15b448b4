"""A rewrite keeps what belongs to the file, and what other programs write to it."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext

import pytest

from memd.errors import ConflictError, InvalidError
from memd.host import files, locks
from tests.support.confinement import linux_only
from tests.support.user import contents, write

CHANGES = [b"1\n", b"ONE TWO\n", b"a much longer text\n"]


@pytest.fixture
def file(tmp_path):
    return write(tmp_path / "notes/a.md", "one two\n")


@pytest.fixture
def without_leases(monkeypatch):
    """As on macOS, where memd cannot tell who has a file open."""
    monkeypatch.setattr(locks, "await_writers", lambda *_: False)
    monkeypatch.setattr(locks, "sole_use", lambda *_: nullcontext(False))


@linux_only
@pytest.mark.parametrize("after", CHANGES)
@pytest.mark.parametrize("is_linked", [False, True])
def test_mode_links_and_attributes_stay(file, tmp_path, after, is_linked):
    file.chmod(0o660)
    os.setxattr(file, "user.tag", b"red")
    os.utime(file, (0, 0))
    if is_linked:
        os.link(file, tmp_path / "other.md")
    files.rewrite(file, lambda _: after)
    assert list(contents(tmp_path).values()) == [after] * (1 + is_linked)
    assert (file.stat().st_mode & 0o777, os.getxattr(file, "user.tag")) == (0o660, b"red")
    assert file.stat().st_mtime > 0


def test_a_read_only_file_is_refused(file):
    file.chmod(0o444)
    with pytest.raises(InvalidError, match="read-only"):
        files.rewrite(file, bytes.upper)
    assert contents(file.parent) == {"a.md": b"one two\n"}


@linux_only
def test_a_file_that_is_open_for_writing_is_refused(file, monkeypatch):
    monkeypatch.setattr(files, "_TIME_TO_APPEND_S", 0)
    with file.open("ab") as held:
        with pytest.raises(ConflictError, match="open for writing"):
            files.rewrite(file, bytes.upper)
        held.write(b"late\n")
    assert contents(file.parent) == {"a.md": b"one two\nlate\n"}


@linux_only
def test_an_append_just_before_a_linked_file_is_shortened_is_kept(file, tmp_path, monkeypatch):
    os.link(file, tmp_path / "other.md")
    truncate = os.ftruncate
    with ThreadPoolExecutor() as pool:

        def truncate_after_an_append(*arguments):
            wait([pool.submit(files.append, file, b"late\n")], timeout=0.2)
            truncate(*arguments)

        monkeypatch.setattr(os, "ftruncate", truncate_after_an_append)
        files.rewrite(file, lambda _: b"1\n")
    assert file.read_bytes() == b"1\nlate\n"


@pytest.mark.usefixtures("without_leases")
@pytest.mark.parametrize("after", CHANGES)
def test_without_leases_an_open_descriptor_goes_on_working(file, after):
    with file.open("ab", buffering=0) as held:
        files.rewrite(file, lambda _: (held.write(b"during\n"), after)[1])
        held.write(b"late\n")
    assert contents(file.parent) == {"a.md": after + b"during\nlate\n"}


@pytest.mark.usefixtures("without_leases")
def test_a_file_that_grows_in_place_loses_no_append(file):
    def append():
        with file.open("ab", buffering=0) as held:
            for number in range(300):
                held.write(b"%d\n" % number)
                os.fsync(held.fileno())

    with ThreadPoolExecutor() as pool:
        appending, edits = pool.submit(append), 0
        while not (edits and appending.done()):
            try:
                files.rewrite(file, lambda content: b"x" + content)
                edits += 1
            except ConflictError:
                pass
    assert file.read_text().split() == ["x" * edits + "one", "two", *map(str, range(300))]


@pytest.mark.parametrize("after", [CHANGES[0], CHANGES[2]])
@pytest.mark.parametrize("is_saved_since", [False, True])
def test_a_change_in_place_that_a_crash_cut_short_is_finished(
    file, tmp_path, after, is_saved_since
):
    crashing = (
        "import fcntl, os, pathlib, sys; from memd.host import files, locks;"
        "locks.await_writers = lambda *_: False; fcntl.fcntl = lambda _, command, *rest: "
        "command == fcntl.F_SETFL and os._exit(0);"
        f"files.rewrite(pathlib.Path(sys.argv[1]), lambda _: {after})"
    )
    subprocess.run([sys.executable, "-c", crashing, file], check=True)
    assert file.read_bytes() not in {b"one two\n", after}
    if is_saved_since:
        file.write_bytes(after := b"mended by hand\n")
    files.sweep(file.parent)
    assert contents(tmp_path) == {"notes/a.md": after}
