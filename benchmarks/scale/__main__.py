"""Every command, route, hook, MCP tool and viewer page, with default settings, at several sizes.

python -m benchmarks.scale CORPUS --vectors FOLDER [--sizes 100,10000,100000]

Times are milliseconds. The queries are drawn at random from the notes, and sizes past the corpus
repeat its notes. Each note is embedded once, which is slow; FOLDER keeps the vectors.
"""

import argparse
import itertools
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks import workloads
from benchmarks.harness import BIN, Memd, resident_mb, scratch_memd
from benchmarks.scale.pages import time_pages
from benchmarks.scale.tour import Step, Tour
from benchmarks.timing import Timing, figure, joined, timed
from memd.agents.hooks import HOOKS
from memd.api.routes import ROUTES
from memd.cli.main import ROOT

_PROJECT_ENTRIES = 50
_VAULTS = 200
_SHOWN = "0/0.md"


class Size(NamedTuple):
    """One column of the table."""

    notes: int
    vaults: int = 1
    shown_bytes: int = 0  # of the note that is read, if it is to be a large one


def measure(notes: list[Path], size: Size, vectors: Path) -> Iterator[tuple[str, Timing]]:
    """Each row of one column."""
    with scratch_memd() as memd:
        folders = _fill(memd, notes, size)
        memd.memd("start")
        yield "cold index", timed(lambda _: _index(memd, folders) == size.notes, [0])
        _furnish(memd, notes, size, vectors)
        tour = Tour(memd, notes, _SHOWN)
        for steps in (tour.routes(), tour.hooks(), tour.commands()):
            yield from _time(memd, steps)
        with memd.mcp(BIN / "memctl", "mcp") as server:
            yield from _time(memd, tour.tools(server))
            tools = [each["name"] for each in server.ask("tools/list")["tools"]]
        yield "memctl mcp", timed(lambda _: _lists_tools(memd) == len(tools), range(5))
        yield from time_pages(tour)
        yield "resident memory after all that, MB", Timing([resident_mb(memd.pid())], 1)
        yield from ((step.name, timed(step.call, [0])) for step in tour.upheavals())


def _fill(memd: Memd, notes: list[Path], size: Size) -> list[Path]:
    """Spread the notes over some folders, the first of which is the vault named `notes`."""
    folders = [memd.folder / ("notes" if n == 0 else f"notes-{n}") for n in range(size.vaults)]
    chosen = itertools.cycle(notes[:: max(len(notes) // size.notes, 1)])
    for number, note in zip(range(size.notes), chosen, strict=False):
        folder = folders[number % size.vaults] / str(number // 500)
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(note, folder / f"{number}.md")
    if size.shown_bytes:
        text = b"\n".join(note.read_bytes() for note in notes[::3])[: size.shown_bytes]
        (folders[0] / _SHOWN).write_text(f"# Large\n\n{text.decode(errors='ignore')}")
    return folders


def _index(memd: Memd, folders: list[Path]) -> int:
    for folder in folders:
        memd.api("POST", "/v1/vaults", {"path": str(folder)})
    return sum(vault["entries"] for vault in memd.api("POST", "/v1/wait")["vaults"])


def _furnish(memd: Memd, notes: list[Path], size: Size, vectors: Path) -> None:
    """Add a vault of each other kind, a turn of history for every ten notes, and all vectors."""
    memd.memd("stop")
    memd.keep_vectors_in(vectors)
    for kind in ("memcrate", "journal"):
        memd.memctl("init", "--format", kind)
    project = workloads.make_project(memd, notes, _PROJECT_ENTRIES)
    workloads.fill_history(memd, notes, max(size.notes // 100, 1), 10)
    memd.memctl("history", "import")
    memd.await_vectors()
    memd.memd("stop")
    memd.vectors.unlink()
    shutil.copytree(vectors, memd.vectors)  # a copy, as a purge erases those of the other sizes
    memd.memctl("forget", "entry-39", "--purge")  # so that the one that is timed need not
    memd.memctl("wait")
    for number in range(_PROJECT_ENTRIES - 10, _PROJECT_ENTRIES):
        (project / f"src/module_{number}.py").write_text("stale = True\n")


def _time(memd: Memd, steps: Iterable[Step]) -> Iterator[tuple[str, Timing]]:
    """Each call starts once the writes before it are indexed, as they are between an agent's."""
    for name, call, calls in steps:
        memd.await_vectors()
        timings = []
        for number in range(calls):
            memd.api("GET", "/v1/entries", limit=1, type="todo", cwd=memd.cwd)
            timings.append(timed(call, [number]))
        yield name, joined(timings)


def _lists_tools(memd: Memd) -> int:
    with memd.mcp(BIN / "memctl", "mcp") as server:
        return len(server.ask("tools/list")["tools"])


def _check_complete(rows: Collection[str]) -> None:
    offered = [f"{route.method} {route.path}" for route in ROUTES]
    offered += [f"memctl {name}" for name in ROOT.commands if name != "hook"]
    offered += [f"hook {name}" for name in HOOKS]
    for name in offered:
        if not any(f"{row} ".startswith(f"{name} ") for row in rows):
            raise SystemExit(f"the tour leaves out {name}")


def main() -> None:
    """Print a Markdown table of median times, with a column for each size."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="notes, or a folder with a .tar.xz of them")
    parser.add_argument("--vectors", type=Path, required=True, help="a folder that keeps vectors")
    parser.add_argument("--sizes", default="100,10000,100000", help="numbers of notes")
    given = parser.parse_args()
    sizes = {f"{int(n):,} notes": Size(int(n)) for n in given.sizes.split(",")}
    sizes[f"{_VAULTS} vaults of 10"] = Size(10 * _VAULTS, _VAULTS)
    sizes["100 notes, one of 5 MB"] = Size(100, shown_bytes=5_000_000)
    table: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory(prefix="memd-corpus-") as scratch:
        notes = workloads.copy_notes(given.corpus, Path(scratch, "notes"))
        for column, size in sizes.items():
            for row, timing in measure(notes, size, given.vectors):
                if not timing.results:
                    raise SystemExit(f"{row} gave no result at all with {column}")
                table.setdefault(row, []).append(figure(timing.p50))
                print(f"{column}, {row}: {figure(timing.p50)}", file=sys.stderr)
            _check_complete(table)
    print(f"| | {' | '.join(sizes)} |\n|---|{'---:|' * len(sizes)}")
    for row, cells in table.items():
        print(f"| {row} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
