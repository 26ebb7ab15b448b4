"""The other tools: how each is installed into a scratch folder, and its best way to do each job."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.harness import Home, McpClient
from memd.index.text.english import STOP_WORDS

BASIC_MEMORY_NOTES = 1000
_PYTHON_PEERS = {
    "claude-journal": ("claude-journal==0.0.4", "mcp<2", "gitpython<3.2"),
    "basic-memory": ("basic-memory==0.24.1",),
}


def install(folder: Path) -> None:
    """Install what is missing. Needs npm."""
    for name, packages in _PYTHON_PEERS.items():
        if not (folder / name / "bin" / name).exists():
            print(f"installing {name}", file=sys.stderr)
            subprocess.run([sys.executable, "-m", "venv", folder / name], check=True)
            subprocess.run([folder / name / "bin/pip", "install", "-q", *packages], check=True)
    # No setting keeps basic-memory from embedding, but without this it goes by keyword alone.
    pip = folder / "basic-memory/bin/pip"
    subprocess.run([pip, "uninstall", "-qqy", "sqlite-vec"], check=True)
    if not (folder / "qmd/node_modules/.bin/qmd").exists():
        print("installing qmd", file=sys.stderr)
        npm: list[str | Path] = ["npm", "install", "--silent", "--prefix", folder / "qmd"]
        subprocess.run([*npm, "node@22"], check=True)
        subprocess.run([*npm, "--ignore-scripts", "@tobilu/qmd@2.8.3"], check=True)


def ripgrep(home: Home, query: str, notes: Path) -> str:
    """The files with this very text: less work than ranking any of its words."""
    return home.run("rg", "--no-ignore", "-l", "-i", "-F", "--", query, notes)


def content_words(query: str) -> list[str]:
    """A query's words, less the stop words that memd drops too."""
    words = re.findall(r"[^\W_]+", query.lower())
    return [word for word in words if word not in STOP_WORDS] or words


class Fts5:
    """SQLite's full-text search, in this process and in memory: the ten best, with snippets."""

    def __init__(self, notes: Sequence[Path]) -> None:
        self._database = sqlite3.connect(":memory:")
        self._database.execute(
            "CREATE VIRTUAL TABLE notes USING fts5(path UNINDEXED, text, tokenize=porter)"
        )
        rows = ((str(note), note.read_text(errors="replace")) for note in notes)
        self._database.executemany("INSERT INTO notes VALUES (?, ?)", rows)
        self._database.execute("INSERT INTO notes(notes) VALUES ('optimize')")

    def search(self, words: Sequence[str]) -> list[tuple[str, str]]:
        return self._database.execute(
            "SELECT path, snippet(notes, 1, '', '', '…', 40) FROM notes WHERE notes MATCH ?"
            " ORDER BY rank LIMIT 10",
            (" OR ".join(f'"{word}"' for word in words),),
        ).fetchall()


class ClaudeJournal(Home):
    """claude-journal, whose only interface is MCP."""

    name = "claude-journal"

    def __init__(self, peers: Path, home: Path) -> None:
        super().__init__(home)
        self.program = peers / "claude-journal/bin/claude-journal"
        self.run(self.program, "init")

    def serve(self) -> McpClient:
        return self.mcp(self.program)

    @staticmethod
    def search(server: McpClient, query: str) -> bool:
        words = " ".join(content_words(query))  # punctuation is a syntax error to it
        return server.call("JournalSearch", query=words, scope="global").startswith("Found")

    @staticmethod
    def write(server: McpClient, text: str) -> bool:
        reply = server.call("JournalWrite", content=text, type="insight", scope="global")
        return reply.startswith("Journal entry written")


class Qmd(Home):
    """qmd, by keyword: its search by meaning needs models of several gigabytes."""

    name = "qmd"

    def __init__(self, peers: Path, home: Path) -> None:
        super().__init__(home)
        modules = peers / "qmd/node_modules"
        self.env["PATH"] = f"{modules / '.bin'}{os.pathsep}{self.env['PATH']}"
        # Its own launcher starts Node.js twice.
        self.program = [modules / ".bin/node", modules / "@tobilu/qmd/dist/cli/qmd.js"]

    def serve(self) -> McpClient:
        return self.mcp(*self.program, "mcp")

    def index(self, notes: Path) -> bool:
        return "Indexed" in self.run(*self.program, "collection", "add", notes, "--name", "notes")

    def shell_search(self, query: str) -> bool:
        words = " ".join(content_words(query))
        return bool(json.loads(self.run(*self.program, "search", words, "-n", "10", "--json")))

    @staticmethod
    def search(server: McpClient, query: str) -> bool:
        searches = [{"type": "lex", "query": " ".join(content_words(query))}]
        return server.call("query", searches=searches, limit=10, rerank=False).startswith("Found")


class BasicMemory(Home):
    """basic-memory, by keyword, on its own copy of some notes: it rewrites them."""

    name = f"basic-memory ({BASIC_MEMORY_NOTES:,} notes)"

    def __init__(self, peers: Path, home: Path, notes: Sequence[Path]) -> None:
        super().__init__(home)
        self.program = peers / "basic-memory/bin/basic-memory"
        self.notes = home / "basic-memory"
        self.notes.mkdir()
        for number, note in enumerate(notes):
            shutil.copyfile(note, self.notes / f"{number}-{note.name}")
        self.env |= {
            "BASIC_MEMORY_NO_PROMOS": "1",
            "BASIC_MEMORY_AUTO_UPDATE": "false",
            "BASIC_MEMORY_FORCE_LOCAL": "true",
            "FASTMCP_CHECK_FOR_UPDATES": "off",
        }

    def serve(self) -> McpClient:
        return self.mcp(self.program, "mcp")

    def index(self) -> None:
        self.run(self.program, "reindex", "--search")

    def shell_search(self, query: str) -> bool:
        return '"permalink"' in self.run(self.program, "tool", "search-notes", query)

    @staticmethod
    def search(server: McpClient, query: str) -> bool:
        words = " ".join(content_words(query))
        reply = server.call("search_notes", query=words, search_type="text", output_format="json")
        return '"permalink"' in reply

    @staticmethod
    def write(server: McpClient, text: str) -> bool:
        return "Created" in server.call(
            "write_note", title=text[:40], content=text, directory="new"
        )
