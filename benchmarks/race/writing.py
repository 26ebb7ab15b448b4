"""The rows for indexing, for writes, and for changes from outside."""

import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import workloads
from benchmarks.harness import scratch_memd
from benchmarks.race.field import Field
from benchmarks.race.report import BARE_WRITE, MEMD, Row
from benchmarks.timing import Timing, joined, timed
from memd.host import files

_CITING_ENTRIES = 1000
_SESSION_LOGS = 2000
_PATIENCE_S = 120
_AS_LINE = "\n{}\n"
_AS_ENTRY = "## [2030-01-01T00:00:00Z] insight\n\n{}\n\n---\n"


def indexing(field: Field) -> Iterator[Row]:
    """This comes first: it gives every tool its notes, and memd a project too."""
    memd, others = field.memd, {}
    memd.memd("start")
    whole = f"{len(field.notes):,} entries"
    ours = timed(lambda folder: whole in memd.memctl("vault", "add", folder), [field.folder])
    if field.peers:
        qmd = field.peers.qmd
        others[qmd.name] = timed(qmd.index, [field.folder])
    yield Row("Cold index", ours, others, dict.fromkeys(others, 5))

    restarts = []
    for query in field.queries[:5]:
        memd.memd("stop")
        restarts.append(timed(partial(memd.memctl, "search"), [query]))
    yield Row("Start on an unchanged vault, to a first result", joined(restarts), {}, {MEMD: 1000})
    workloads.make_project(memd, field.notes, _CITING_ENTRIES)
    memd.memctl("wait")


def writing(field: Field) -> Iterator[Row]:
    """A file for each entry."""
    memd, notes = field.memd, field.notes
    texts = [f"{workloads.prose(notes, number + 5000)} {number}" for number in range(300)]
    here, bare = str(memd.cwd), memd.folder / "bare"
    bare.mkdir()
    ours = timed(lambda text: memd.api("POST", "/v1/entries", {"body": text, "cwd": here}), texts)
    alone = timed(lambda text: files.create(bare, [(text.split()[-1], text.encode())]), texts)
    yield Row("Durable write", ours, {BARE_WRITE: alone}, {MEMD: 2})

    memd.memctl("wait")
    ours, others = _until_found(notes[:50], partial(memd.search, mode="keyword")), {}
    if field.peers:
        qmd = field.peers.qmd
        with qmd.serve() as server:
            others["qmd, updated by hand"] = _until_found(
                notes[50:55],
                lambda word: qmd.run(*qmd.program, "update") and qmd.search(server, word),
            )
    yield Row("Outside edit to searchable", ours, others, dict.fromkeys(others, 30))


def other_formats(field: Field) -> Iterator[Row]:
    """All of the notes as one journal, and a Memcrate vault."""
    texts = [workloads.prose(field.notes, number) for number in range(100)]
    appends, edits = {}, {}
    if field.peers:
        peer = field.peers.journal
        with peer.serve() as server:
            appends[peer.name] = timed(partial(peer.write, server), texts[:10])
            edited = [workloads.global_journal(peer)] * 5
            edits[peer.name] = _until_found(edited, partial(peer.search, server), _AS_ENTRY)
    with scratch_memd(meaning=False) as memd:

        def append(text: str) -> object:
            return memd.api("POST", "/v1/entries", {"body": text, "vault": "journal"})

        def settle() -> None:
            memd.memctl("sync")
            memd.memctl("wait")

        memd.memctl("init", "--format", "journal")
        memd.memctl("init", "--format", "memcrate")
        workloads.fill_journal(memd, field.notes)
        workloads.fill_memcrate(memd.folder / "vault", field.notes, _SESSION_LOGS)
        settle()
        found = _until_found([workloads.global_journal(memd)] * 30, memd.search, _AS_ENTRY)
        yield Row("Journal: outside append to searchable", found, edits, dict.fromkeys(edits, 30))
        yield Row("Journal: durable append", timed(append, texts), appends, {MEMD: 2})
        settle()
        load = field.beside_python(lambda _: "Raw Log" in memd.memctl("load"), range(100))
        yield Row(f"Memcrate: load, {_SESSION_LOGS:,} logs", *load)


def _until_found(
    paths: list[Path], search: Callable[[str], object], form: str = _AS_LINE
) -> Timing:
    """From appending a new word to each file until a search finds it."""

    def edit(file: Path) -> bool:
        word, deadline = f"zq{os.urandom(6).hex()}", time.monotonic() + _PATIENCE_S
        with file.open("a") as opened:
            opened.write(form.format(word))
        while not search(word):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.001)
        return True

    timings = []
    for file in paths:
        time.sleep(0.1)
        timings.append(timed(edit, [file]))
    return joined(timings)
