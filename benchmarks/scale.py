"""Every command, route, hook and MCP tool, at several sizes of vault. Times are milliseconds.

python -m benchmarks.scale CORPUS [--sizes 100,10000,100000] [--meaning]

The queries are drawn at random from the notes. Sizes past the corpus repeat its notes.
"""

import argparse
import itertools
import json
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import workloads
from benchmarks.harness import (
    BIN,
    PYTHON_PASS,
    McpClient,
    Memd,
    copy_notes,
    drawn_queries,
    resident_mb,
    scratch_memd,
    timed,
)

_CALLS = 15
_FEW_CALLS = 1  # for what is meant to take as long as the vault is large
_PROJECT_ENTRIES = 50
_VAULTS = 200
_LARGE_NOTE_BYTES = 5_000_000

Call = Callable[[int], object]


def fill(memd: Memd, notes: list[Path], count: int, vaults: int) -> list[Path]:
    """Spread `count` notes over some folders, the first of which is the vault named `notes`."""
    folders = [memd.folder / ("notes" if n == 0 else f"notes-{n}") for n in range(vaults)]
    chosen = notes[:: len(notes) // count] if count < len(notes) else itertools.cycle(notes)
    for number, note in zip(range(count), chosen, strict=False):
        folder = folders[number % vaults] / str(number // 500)
        folder.mkdir(parents=True, exist_ok=True)
        text = note.read_text("utf-8-sig", "replace")
        (folder / f"{number}.md").write_text(f"{text}\nCopy {number}.\n")
    return folders


class Tour:
    """One daemon, and a call of each thing that it offers."""

    def __init__(self, memd: Memd, notes: list[Path], shown: str) -> None:
        self.memd, self.notes, self.shown = memd, notes, shown
        self.queries = drawn_queries(notes, 200, seed=2)
        self.here = str(memd.cwd)
        self.written: list[dict[str, str]] = []
        self._texts = itertools.count()

    def text(self) -> str:
        number = next(self._texts)
        return f"{workloads.prose(self.notes, number + 9000)} {number}"

    def routes(self) -> Iterator[tuple[str, Call, int]]:
        api, here, written = self.memd.api, self.here, self.written

        def add(_: int) -> None:
            written.append(api("POST", "/v1/entries", {"body": self.text(), "vault": "notes"}))

        def edit(n: int) -> None:
            change = {"title": f"Edit {n}", "version": written[n]["version"]}
            api("PATCH", f"/v1/entries/{written[n]['id']}", change)

        yield "GET search", lambda n: self.memd.search(self.queries[n], cwd=here), 200
        yield "GET entry", lambda _: api("GET", f"/v1/entries/{self.shown}", cwd=here), _CALLS
        for route in (
            "entries",
            "tags",
            "briefing",
            "load",
            "stale",
            "project",
            "trash",
            "vaults",
            "status",
        ):
            yield f"GET {route}", lambda _, r=route: api("GET", f"/v1/{r}", cwd=here), _CALLS  # type: ignore[misc]
        yield "POST entries", add, 100
        yield "PATCH entry", edit, _CALLS
        yield "DELETE entry", lambda n: api("DELETE", f"/v1/entries/{written[n]['id']}"), _CALLS
        yield "POST restore", lambda n: api("POST", "/v1/restore", {"id": written[n]["id"]}), _CALLS
        yield "POST save", lambda _: api("POST", "/v1/save", {"outcome": self.text()[:80]}), _CALLS
        yield "POST pin", lambda n: api("POST", "/v1/pin", {"fact": f"Fact {n}"}), _CALLS

    def commands(self) -> Iterator[tuple[str, Call, int]]:
        written, notify = self.written[_CALLS:], json.dumps({"type": "agent-turn-complete"})
        often: dict[str, Callable[[int], list[str]]] = {
            "search": lambda n: [self.queries[n]],
            "show": lambda _: [self.shown],
            "add": lambda _: [self.text(), "--vault", "notes"],
            "edit": lambda n: [written[n]["id"], "--title", f"Edit {n}"],
            "forget": lambda n: [written[n]["id"]],
            "restore": lambda n: [written[n]["id"]],
            "confirm": lambda n: [f"entry-{n}"],
            "save": lambda _: ["--outcome", self.text()[:80]],
            "pin": lambda n: [f"Another fact {n}"],
            "codex-notify": lambda _: [notify],
        }
        often |= {
            name: lambda _: [] for name in ("list", "tags", "briefing", "load", "stale", "status")
        }
        seldom: dict[str, Callable[[int], list[str]]] = {
            name: lambda _: [] for name in ("wait", "sync", "update", "validate", "build", "doctor")
        }
        seldom["forget --purge"] = lambda n: [written[n]["id"]]
        yield "python -c pass", lambda _: self.memd.run(*PYTHON_PASS), _CALLS
        for calls, commands in ((_CALLS, often), (_FEW_CALLS, seldom)):
            for name, arguments in commands.items():
                yield f"memctl {name}", self._command(name, arguments), calls

    def hooks(self) -> Iterator[tuple[str, Call, int]]:
        hook = self.memd.hook
        yield "hook session-start", lambda _: hook("session-start"), _CALLS
        yield (
            "hook prompt",
            lambda n: hook("prompt", prompt=self.queries[n], session_id="s"),
            _CALLS,
        )
        yield (
            "hook file",
            lambda n: hook("file", tool_input={"file_path": f"src/module_{n}.py"}),
            _CALLS,
        )
        yield (
            "hook stop",
            lambda n: hook("stop", last_assistant_message=f"{n}", session_id="s"),
            _CALLS,
        )

    def tools(self, server: McpClient) -> Iterator[tuple[str, Call, int]]:
        ids: list[str] = []

        def write(_: int) -> None:
            ids.append(server.call("write", title=self.text()[:200]).split()[1])

        def read_and_edit(n: int) -> None:
            version = server.call("read", id=ids[n]).partition("version: ")[2].split()[0]
            server.call("edit", id=ids[n], version=version, body="Changed")

        yield "MCP search", lambda n: server.call("search", query=self.queries[n]), 200
        yield "MCP read", lambda _: server.call("read", id=self.shown), _CALLS
        yield "MCP briefing", lambda _: server.call("briefing"), _CALLS
        yield "MCP write", write, _CALLS
        yield "MCP read, then edit", read_and_edit, _CALLS
        yield "MCP forget", lambda n: server.call("forget", id=ids[n]), _CALLS

    def _command(self, name: str, arguments: Callable[[int], list[str]]) -> Call:
        return lambda number: self.memd.memctl(*name.split(), *arguments(number))


def measure(
    notes: list[Path], count: int, vaults: int, *, large: bool, meaning: bool
) -> dict[str, str]:
    """One column of the table."""
    with scratch_memd(meaning=meaning) as memd:
        folders, shown = fill(memd, notes, count, vaults), "0/0.md"
        if large:
            text = b"\n".join(note.read_bytes() for note in notes[::3])[:_LARGE_NOTE_BYTES]
            (folders[0] / shown).write_text(f"# Large\n\n{text.decode(errors='ignore')}")
        memd.memd("start")
        started = time.perf_counter()
        for folder in folders:
            memd.api("POST", "/v1/vaults", {"path": str(folder)})
        memd.memctl("wait")
        column = {"cold index": f"{(time.perf_counter() - started) * 1000:,.0f}"}
        memd.memctl("init", "--format", "memcrate")
        workloads.make_project(memd, notes, _PROJECT_ENTRIES)
        tour = Tour(memd, notes, shown)

        def run(calls: Iterator[tuple[str, Call, int]]) -> None:
            memd.memctl("wait", *(["--embeddings", "--timeout", "36000"] if meaning else []))
            for name, call, times in calls:
                memd.search("settles the writes so far", cwd=memd.cwd)
                p50 = timed(call, range(times)).p50
                column[name] = f"{p50:,.0f}" if p50 >= 100 else f"{p50:.1f}"
                print(f"{count:,} notes, {name}: {column[name]}", file=sys.stderr)

        run(tour.routes())
        column["resident memory, MB"] = f"{resident_mb(memd.pid()):.0f}"
        run(tour.hooks())
        run(tour.commands())
        with memd.mcp(BIN / "memctl", "mcp") as server:
            run(tour.tools(server))
        return column


def main() -> None:
    """Print a Markdown table of median times, with a column for each setting."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="notes, or a folder with a .tar.xz of them")
    parser.add_argument("--sizes", default="100,10000,100000", help="numbers of notes")
    parser.add_argument("--meaning", action="store_true", help="embed the notes first: slow")
    given = parser.parse_args()
    scratch = Path(tempfile.mkdtemp(prefix="memd-corpus-"))
    try:
        notes = copy_notes(given.corpus, scratch / "notes")
        settings = {f"{int(n):,} notes": (int(n), 1, False) for n in given.sizes.split(",")}
        settings[f"{_VAULTS} vaults of 10"] = (10 * _VAULTS, _VAULTS, False)
        settings["100 notes, one of 5 MB"] = (100, 1, True)
        columns = {
            name: measure(notes, count, vaults, large=large, meaning=given.meaning)
            for name, (count, vaults, large) in settings.items()
        }
    finally:
        shutil.rmtree(scratch)
    print(f"| | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
    for row in next(iter(columns.values())):
        print(f"| {row} | {' | '.join(column[row] for column in columns.values())} |")


if __name__ == "__main__":
    main()
