"""memd beside other tools, on the same notes, in one run. Times are milliseconds.

python -m benchmarks.race CORPUS [--peers FOLDER] [--meaning] [--chart FILE]

ripgrep, SQLite FTS5 and `python -c pass` always run. With `--peers`, so do claude-journal, qmd and
basic-memory, which are installed into that folder first.
"""

import argparse
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import peers, report, workloads
from benchmarks.harness import (
    BIN,
    PYTHON_PASS,
    Home,
    McpClient,
    Memd,
    Timing,
    copy_notes,
    cpu_seconds,
    drawn_queries,
    resident_mb,
    scratch_memd,
    side_by_side,
    timed,
)
from benchmarks.report import BASELINE, Row

_CITING_ENTRIES = 1000
_SESSION_LOGS = 2000
_BASIC_MEMORY_NOTES = 1000
_BASIC_MEMORY = "basic-memory (1,000 notes)"
_IDLE_S = 15
_PATIENCE_S = 120


class Race:
    """The notes, the tools, and one method for each group of rows."""

    def __init__(self, memd: Memd, corpus: Path, peer_folder: Path | None) -> None:
        self.memd = memd
        self.folder = memd.folder / "notes"
        self.notes = copy_notes(corpus, self.folder)
        listed = corpus / "queries.txt"
        self.queries = (
            listed.read_text().splitlines()
            if listed.exists()
            else drawn_queries(self.notes, 200, 1)
        )
        self.few_queries = self.queries[:: len(self.queries) // 20]
        self.qmd = self.journal = self.basic = None
        if peer_folder:
            homes, step = memd.folder / ".peers", max(len(self.notes) // _BASIC_MEMORY_NOTES, 1)
            self.qmd = peers.Qmd(peer_folder, homes / "qmd")
            self.journal = peers.ClaudeJournal(peer_folder, homes / "journal")
            self.basic = peers.BasicMemory(peer_folder, homes / "basic", self.notes[::step])
            workloads.fill_journal(self.journal, self.notes)

    def indexing(self) -> Iterator[Row]:
        memd, others = self.memd, {}
        memd.memd("start")
        ours = timed(
            lambda _: f"{len(self.notes):,} entries" in memd.memctl("vault", "add", self.folder),
            [0],
        )
        if self.qmd and self.basic:
            basic = self.basic
            others["qmd"] = timed(self.qmd.index, [self.folder])
            others[_BASIC_MEMORY] = timed(lambda _: basic.index(), [0])
        yield Row("Cold index", ours, others)
        restarts = []
        for query in self.queries[:5]:
            memd.memd("stop")
            restarts.append(timed(partial(memd.memctl, "search"), [query]))
        yield Row("Start on an unchanged vault, to a first result", _joined(restarts), {})
        workloads.make_project(memd, self.notes, _CITING_ENTRIES)
        memd.memctl("wait")

    def searching(self) -> Iterator[Row]:
        memd, fts5 = self.memd, peers.Fts5(self.notes)
        shell = self._beside_python(
            partial(memd.memctl, "search", "--mode", "keyword", "--"),
            self.queries,
            ripgrep=lambda query: peers.ripgrep(memd, query, self.folder),
        )
        if self.qmd and self.basic:
            shell[1]["qmd"] = timed(self.qmd.shell_search, self.few_queries)
            shell[1][_BASIC_MEMORY] = timed(self.basic.shell_search, self.queries[:4])
        yield Row("Shell search, keyword", *shell)
        search = partial(memd.search, mode="keyword", cwd=memd.cwd)
        others = {
            "SQLite FTS5": lambda query: fts5.search(re.findall(r"[^\W_]+", query)),
            "SQLite FTS5, less stop words": lambda query: fts5.search(peers.content_words(query)),
        }
        timings = {name: timed(call, self.queries * 3) for name, call in others.items()}
        yield Row("Socket search, keyword", timed(search, self.queries * 3), timings)
        yield Row("Resident memory, keyword, MB", _size(memd.pid()), self._peer_sizes())

    def hooks(self) -> Iterator[Row]:
        memd, numbers = self.memd, range(100)

        def on_file(number: int) -> str:
            path = f"{memd.cwd}/src/module_{number}.py"
            return memd.hook("file", tool_name="Read", tool_input={"file_path": path})

        def on_stop(number: int) -> bool:
            return not memd.hook("stop", session_id="one", last_assistant_message=f"Done {number}")

        memd.hook("prompt", session_id="one", prompt="Start")
        yield Row(
            "Hook: session-start",
            *self._beside_python(lambda _: memd.hook("session-start"), numbers),
        )
        yield Row("Hook: file", *self._beside_python(on_file, numbers))
        yield Row("Hook: stop", *self._beside_python(on_stop, numbers))
        yield self._prompt_hook("Hook: prompt, keyword")

    def writing(self) -> Iterator[Row]:
        memd, others = self.memd, {}
        texts = [f"{workloads.prose(self.notes, n + 5000)} {n}" for n in range(300)]
        ours = timed(
            lambda text: memd.api("POST", "/v1/entries", {"body": text, "cwd": str(memd.cwd)}),
            texts,
        )
        if self.basic:
            with self.basic.mcp(self.basic.program, "mcp") as server:
                others[_BASIC_MEMORY] = timed(partial(self.basic.write, server), texts[:10])
        yield Row("Durable write", ours, others)
        memd.memctl("wait")
        others = {}
        ours = _until_found(self.notes[:50], partial(memd.search, mode="keyword"))
        if self.qmd and self.basic:
            qmd = self.qmd
            with qmd.mcp(*qmd.program, "mcp") as server:
                others["qmd, updated by hand"] = _until_found(
                    self.notes[50:55],
                    lambda word: qmd.run(*qmd.program, "update") and qmd.search(server, word),
                )
            with self.basic.mcp(self.basic.program, "mcp") as server:
                files = sorted(self.basic.notes.glob("*.md"))[:6]
                search = partial(self.basic.search, server)
                _until_found(files[:1], search)  # once it has checked its notes at start-up
                others[_BASIC_MEMORY] = _until_found(files[1:], search)
        yield Row("Outside edit to searchable", ours, others)

    def mcp(self) -> Iterator[Row]:
        memd = self.memd
        servers: dict[str, tuple[Callable[[], McpClient], Callable[[McpClient, str], bool]]] = {
            "memd": (partial(memd.mcp, BIN / "memctl", "mcp"), _mcp_search)
        }
        if self.journal and self.qmd and self.basic:
            servers |= {
                "claude-journal": (
                    partial(self.journal.mcp, self.journal.program),
                    self.journal.search,
                ),
                "qmd": (partial(self.qmd.mcp, *self.qmd.program, "mcp"), self.qmd.search),
                _BASIC_MEMORY: (
                    partial(self.basic.mcp, self.basic.program, "mcp"),
                    self.basic.search,
                ),
            }
        searches, starts = {}, {}
        for name, (start, search) in servers.items():
            with start() as server:
                search(server, self.queries[0])
                searches[name] = timed(partial(search, server), self.queries)
            starts[name] = _joined(
                [_started(start) for _ in range(3 if name == _BASIC_MEMORY else 10)]
            )
        yield Row("MCP search, keyword", searches.pop("memd"), searches)
        yield Row("MCP start to first answer", starts.pop("memd"), starts)

    def other_formats(self) -> Iterator[Row]:
        texts = [workloads.prose(self.notes, number) for number in range(100)]
        appends, edits = {}, {}
        if self.journal:
            with self.journal.mcp(self.journal.program) as server:
                appends["claude-journal"] = timed(partial(self.journal.write, server), texts[:10])
                edits["claude-journal"] = _until_found(
                    [_journal(self.journal)] * 5, partial(self.journal.search, server), _AS_ENTRY
                )
        with scratch_memd(meaning=False) as memd:
            memd.memctl("init", "--format", "journal")
            memd.memctl("init", "--format", "memcrate")
            workloads.fill_journal(memd, self.notes)
            workloads.fill_memcrate(memd.folder / "vault", self.notes, _SESSION_LOGS)
            memd.memctl("sync")
            memd.memctl("wait")
            found = _until_found([_journal(memd)] * 30, memd.search, _AS_ENTRY)
            yield Row("Journal: outside append to searchable", found, edits)
            ours = timed(
                lambda text: memd.api("POST", "/v1/entries", {"body": text, "vault": "journal"}),
                texts,
            )
            yield Row("Journal: durable append", ours, appends)
            memd.memctl("sync")
            memd.memctl("wait")
            load = self._beside_python(lambda _: "Raw Log" in memd.memctl("load"), range(100))
            yield Row(f"Memcrate: load, {_SESSION_LOGS:,} logs", *load)

    def meaning(self, vectors: Path | None) -> Iterator[Row]:
        memd = self.memd
        memd.memd("stop")
        if vectors:
            vectors.mkdir(parents=True, exist_ok=True)
            shutil.rmtree(memd.state / "cache/meaning", ignore_errors=True)
            (memd.state / "cache/meaning").symlink_to(vectors.resolve())
        memd.configure()
        memd.memctl("wait", "--embeddings", "--timeout", "7200")
        if (state := memd.api("GET", "/v1/status")["meaning"])["state"] != "ready":
            raise SystemExit(f"search by meaning is not ready: {state}")
        yield Row(
            "Socket search, with meaning",
            timed(partial(memd.search, cwd=memd.cwd), self.queries * 3),
            {},
        )
        shell = self._beside_python(partial(memd.memctl, "search", "--"), self.queries)
        yield Row("Shell search, with meaning", *shell)
        yield self._prompt_hook("Hook: prompt, with meaning")
        with memd.mcp(BIN / "memctl", "mcp") as server:
            yield Row(
                "MCP search, with meaning",
                timed(partial(_mcp_search, server, mode="auto"), self.queries),
                {},
            )
            yield Row("Resident memory, with model and MCP, MB", _size(memd.pid()), {})

    def idle_percent(self) -> float:
        self.memd.memctl("wait")
        time.sleep(5)
        before = cpu_seconds(self.memd.pid())
        time.sleep(_IDLE_S)
        return (cpu_seconds(self.memd.pid()) - before) / _IDLE_S * 100

    def _prompt_hook(self, job: str) -> Row:
        return Row(
            job,
            *self._beside_python(
                lambda text: self.memd.hook("prompt", prompt=text), self.queries[-70:]
            ),
        )

    def _beside_python(
        self, ours: Callable[[Any], object], inputs: Any, **others: Callable[[Any], object]
    ) -> tuple[Timing, dict[str, Timing]]:
        calls = {"memd": ours, **others, BASELINE: lambda _: not self.memd.run(*PYTHON_PASS)}
        timings = side_by_side(calls, inputs)
        return timings.pop("memd"), timings

    def _peer_sizes(self) -> dict[str, Timing]:
        if not (self.journal and self.qmd and self.basic):
            return {}
        sizes = {}
        with ExitStack() as running:
            for name, tool, command in (
                ("claude-journal", self.journal, [self.journal.program]),
                ("qmd", self.qmd, [*self.qmd.program, "mcp"]),
                (_BASIC_MEMORY, self.basic, [self.basic.program, "mcp"]),
            ):
                server = running.enter_context(tool.mcp(*command))
                timed(partial(tool.search, server), self.queries)
                sizes[name] = _size(server.process.pid)
        return sizes


_AS_LINE = "\n{}\n"
_AS_ENTRY = "## [2030-01-01T00:00:00Z] insight\n\n{}\n\n---\n"


def _until_found(
    files: list[Path], search: Callable[[str], object], form: str = _AS_LINE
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
    for file in files:
        time.sleep(0.1)
        timings.append(timed(edit, [file]))
    return _joined(timings)


def _mcp_search(server: McpClient, query: str, mode: str = "keyword") -> bool:
    return server.call("search", query=query, limit=10, mode=mode).startswith("Recorded")


def _started(start: Callable[[], McpClient]) -> Timing:
    with ExitStack() as running:
        return timed(lambda _: running.enter_context(start()).ask("tools/list")["tools"], [0])


def _journal(home: Home) -> Path:
    return home.folder / ".claude/journal/global/journal.md"


def _size(pid: int) -> Timing:
    return Timing([resident_mb(pid)], 1)


def _joined(timings: list[Timing]) -> Timing:
    return Timing(
        [time for each in timings for time in each.times], sum(t.results for t in timings)
    )


def main() -> None:
    """Run the race, and print each row as it is done."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="notes, or a .tar.xz of them and queries.txt")
    parser.add_argument("--peers", type=Path, help="a scratch folder for the other tools")
    parser.add_argument("--python", default="python3.12", help="the interpreter for the peers")
    parser.add_argument(
        "--meaning", action="store_true", help="also embed the notes, which is slow"
    )
    parser.add_argument("--vectors", type=Path, help="a folder that keeps vectors between runs")
    parser.add_argument("--chart", type=Path, help="an SVG file to draw")
    given = parser.parse_args()
    if given.peers:
        peers.install(given.peers.resolve(), given.python)
    with scratch_memd(meaning=False) as memd:
        race = Race(memd, given.corpus, given.peers and given.peers.resolve())
        groups = [race.indexing(), race.searching(), race.hooks(), race.mcp(), race.writing()]
        groups += [race.other_formats(), *([race.meaning(given.vectors)] if given.meaning else [])]
        rows = []
        print(report.HEADING)
        for row in (row for group in groups for row in group):
            rows.append(row)
            print(*report.table_lines(row), sep="\n", flush=True)
        print(f"\nIdle: {race.idle_percent():.3f}% of one core over {_IDLE_S} s")
    if given.chart:
        report.draw(rows, given.chart)


if __name__ == "__main__":
    main()
