"""The rows for searches and hooks."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.harness import BIN, McpClient, resident_mb
from benchmarks.race import peers
from benchmarks.race.field import Field
from benchmarks.race.report import BASELINE, MEMD, Row
from benchmarks.timing import Timing, joined, timed

_FTS5 = "SQLite FTS5"
_STARTS = 5


def searching(field: Field) -> Iterator[Row]:
    """By keyword, from a shell and through the socket."""
    memd, queries = field.memd, field.queries
    ours, others = field.beside_python(
        partial(memd.memctl, "search", "--mode", "keyword", "--"),
        queries,
        ripgrep=lambda query: peers.ripgrep(memd, query, field.folder),
    )
    if field.peers:
        qmd = field.peers.qmd
        others[qmd.name] = timed(qmd.shell_search, queries[:: len(queries) // 20])
    yield Row("Shell search, keyword", ours, others, {"ripgrep": 4, BASELINE: 1})

    fts5, thrice = peers.Fts5(field.notes), queries * 3
    others = {
        _FTS5: timed(lambda query: fts5.search(re.findall(r"[^\W_]+", query)), thrice),
        f"{_FTS5}, less stop words": timed(lambda q: fts5.search(peers.content_words(q)), thrice),
    }
    ours = timed(partial(memd.search, mode="keyword", cwd=memd.cwd), thrice)
    yield Row("Socket search, keyword", ours, others, dict.fromkeys(others, 2))


def hooks(field: Field) -> Iterator[Row]:
    """Each a whole process, as an agent runs it."""
    memd, numbers = field.memd, range(100)

    def on_stop(number: int) -> bool:
        return not memd.hook("stop", session_id="one", last_assistant_message=f"Done {number}")

    memd.hook("prompt", session_id="one", prompt="Start")
    started = field.beside_python(lambda _: memd.hook("session-start"), numbers)
    yield Row("Hook: session-start", *started, {BASELINE: 1.7})
    yield Row("Hook: file", *field.beside_python(partial(_file_hook, field), numbers))
    yield Row("Hook: stop", *field.beside_python(on_stop, numbers))
    yield Row("Hook: prompt, keyword", *_prompt_hook(field))


def mcp(field: Field) -> Iterator[Row]:
    """Each server's search and start, and its size after those searches."""
    memd = field.memd
    ours = _size(memd.pid())  # before the MCP SDK is loaded, which a later row counts
    servers = {MEMD: (partial(memd.mcp, BIN / "memctl", "mcp"), _mcp_search)} | {
        peer.name: (peer.serve, peer.search) for peer in field.peers or ()
    }
    searches, sizes, starts = {}, {}, {}
    for name, (serve, search) in servers.items():
        with serve() as server:
            search(server, field.queries[0])
            searches[name] = timed(partial(search, server), field.queries)
            sizes[name] = _size(server.process.pid)
        starts[name] = joined(_started(serve) for _ in range(_STARTS))
    del sizes[MEMD]
    yield Row("MCP search, keyword", searches.pop(MEMD), searches, dict.fromkeys(searches, 3))
    yield Row("MCP start to first answer", starts.pop(MEMD), starts, dict.fromkeys(starts, 10))
    yield Row("Resident memory, keyword, MB", ours, sizes, {MEMD: 90})


def meaning(field: Field, vectors: Path | None) -> Iterator[Row]:
    """With the default settings."""
    memd, queries = field.memd, field.queries
    memd.memd("stop")
    if vectors:
        memd.keep_vectors_in(vectors)
    memd.configure()
    memd.await_vectors()
    ours = timed(partial(memd.search, cwd=memd.cwd), queries * 3)
    yield Row("Socket search, with meaning", ours, {}, {MEMD: 7})
    shell = field.beside_python(partial(memd.memctl, "search", "--"), queries)
    yield Row("Shell search, with meaning", *shell, {BASELINE: 2})
    yield Row("Hook: prompt, with meaning", *_prompt_hook(field))
    with memd.mcp(BIN / "memctl", "mcp") as server:
        ours = timed(partial(_mcp_search, server, mode="auto"), queries)
        yield Row("MCP search, with meaning", ours, {})
        ours = timed(lambda text: memd.hook("prompt", server, prompt=text), queries[-70:])
        yield Row("Prompt hook in Claude Code", ours, {}, {MEMD: 18})
        ours = timed(partial(_file_hook, field, over=server), range(100))
        yield Row("Hook after a tool call in Claude Code", ours, {}, {MEMD: 3})
        yield Row("Resident memory, with model and MCP, MB", _size(memd.pid()), {}, {MEMD: 200})


def _file_hook(field: Field, number: int, over: McpClient | None = None) -> str:
    path = f"{field.memd.cwd}/src/module_{number}.py"
    return field.memd.hook("file", over, tool_name="Read", tool_input={"file_path": path})


def _prompt_hook(field: Field) -> tuple[Timing, dict[str, Timing]]:
    prompts = field.queries[-70:]  # the longer ones
    return field.beside_python(lambda text: field.memd.hook("prompt", prompt=text), prompts)


def _mcp_search(server: McpClient, query: str, mode: str = "keyword") -> bool:
    return server.call("search", query=query, limit=10, mode=mode).startswith("Recorded")


def _started(serve: Callable[[], McpClient]) -> Timing:
    with ExitStack() as running:
        return timed(lambda _: running.enter_context(serve()).ask("tools/list")["tools"], [0])


def _size(pid: int) -> Timing:
    return Timing([resident_mb(pid)], 1)
