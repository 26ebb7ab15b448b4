"""`kill -9`, and the promises of the durable writes underneath."""

import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from memd.errors import ConflictError
from memd.host import files
from tests.support.observing import await_titles
from tests.support.processes import events
from tests.support.user import contents, write


@pytest.mark.daemon
def test_rounds_of_the_soak(tmp_path):
    for number in range(170):
        write(tmp_path / f"{number}.md", f"# Note {number}\n\nPools drain slowly under load.\n")
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.soak", tmp_path, "crashes", "--rounds", "6"],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.startswith("6 rounds")


def test_a_commit_that_was_cut_off_costs_no_rebuild(user):
    notes = user.notes({"a.md": "# A", "b.md": "# B"})
    user.memctl("wait")
    user.memd("stop")
    index = next((user.memd_home / "cache/index").iterdir())
    before = contents(index)
    (notes / "a.md").unlink()
    user.memctl("wait")
    user.memd("stop")
    for path in ("catalog.db", "terms/meta.json"):  # the two files that a commit ends with
        write(index / path, before[path])
    user.memd("start")
    await_titles(user, {"b.md": "B"})
    assert not events(user, "indexing failed")


def test_the_temporary_file_of_a_dead_writer_is_swept_and_that_of_a_live_one_is_not(user):
    halting = (
        "import os, pathlib, sys; from memd.host import files;"
        "os.fsync = lambda _: (print(flush=True), input());"
        "files.replace(pathlib.Path(sys.argv[1]), b'# Never')"
    )
    notes = user.notes({"a.md": "# A"})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", halting, notes / "a.md"], **pipes) as writer:
        writer.stdout.readline()
        user.memctl("wait")
        assert len(contents(notes)) == 2
        writer.kill()
    user.memctl("wait")
    assert contents(notes) == {"a.md": b"# A"}
    await_titles(user, {"a.md": "A"})


@pytest.mark.parametrize("has_hard_links", [True, False])
def test_writers_of_one_name_replace_nothing(tmp_path, monkeypatch, has_hard_links):
    def refuse(*_):
        raise OSError(errno.EPERM, "as FAT answers")

    def create(number):
        return files.create(tmp_path, ((f"{n}.md", b"%d" % number) for n in range(200))).name

    if not has_hard_links:
        monkeypatch.setattr(os, "link", refuse)
    with ThreadPoolExecutor(8) as threads:
        names = list(threads.map(create, range(60)))
    assert len(set(names)) == 60
    assert contents(tmp_path) == {name: b"%d" % number for number, name in enumerate(names)}


def test_a_rewrite_loses_nothing_that_another_program_writes_meanwhile(tmp_path):
    def rewrite_during(interference):
        def change(content):
            interference()
            return content.upper()

        files.rewrite(file, change)

    file = write(tmp_path / "a.md", "one\n")
    file.chmod(0o660)
    rewrite_during(lambda: files.append(file, b"two\n"))
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("ONE\ntwo\n", 0o660)
    with pytest.raises(ConflictError):
        rewrite_during(lambda: file.write_text("saved in place, and longer\n"))
    assert file.read_text() == "saved in place, and longer\n"
    with pytest.raises(ConflictError):
        rewrite_during(lambda: files.replace(file, b"saved by a rename\n"))
    assert contents(tmp_path) == {"a.md": b"saved by a rename\n"}
