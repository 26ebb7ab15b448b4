"""The other tools: how each is installed into a scratch folder, and its best way to do each job."""

import json
import os
import re
import sqlite3
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.harness import Home, McpClient
from memd.index.text.english import STOP_WORDS

_JOURNAL_PACKAGES = ("claude-journal==0.0.4", "mcp<2", "gitpython<3.2")


def install(folder: Path) -> None:
    """Install what is missing. Needs npm."""
    journal = folder / "claude-journal"
    if not (journal / "bin/claude-journal").exists():
        print("installing claude-journal", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", journal], check=True)
        subprocess.run([journal / "bin/pip", "install", "-q", *_JOURNAL_PACKAGES], check=True)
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
