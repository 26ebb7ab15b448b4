"""The corpus, and the queries and made-up vaults whose words come from it."""

import json
import random
import re
import shutil
import tarfile
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.harness import Home
from memd.entries.journal import TYPES, format_block
from memd.entries.times import format_time

CODE_FILES = 200
_ENTRY_TYPES = ("note", "decision", "convention", "todo", "correction", "failure")
_START = datetime(2024, 1, 1, tzinfo=UTC)


def copy_notes(corpus: Path, target: Path) -> list[Path]:
    """Put a corpus, a folder of notes or one with a `.tar.xz` of them, where it may be changed."""
    if archives := sorted(corpus.glob("*.tar.xz")):
        with tarfile.open(archives[0]) as archive:
            archive.extractall(target, filter="data")
    else:
        shutil.copytree(corpus, target, copy_function=shutil.copyfile)
    return sorted(target.rglob("*.md"))


def drawn_queries(notes: Sequence[Path], count: int, seed: int) -> list[str]:
    """Queries that nobody has tuned to: one to six neighbouring words of a random note."""
    chance, queries = random.Random(seed), list[str]()
    while len(queries) < count:
        if words := re.findall(r"[A-Za-z]{3,}", chance.choice(notes).read_text(errors="replace")):
            start = chance.randrange(len(words))
            queries.append(" ".join(words[start : start + chance.randint(1, 6)]).lower())
    return queries


def prose(notes: Sequence[Path], seed: int, words: int = 60) -> str:
    """A stretch of some note's text."""
    chance = random.Random(seed)
    text = chance.choice(notes).read_text(errors="replace").rpartition("\n---\n")[2].split()
    plain = [word for word in text if word.isalnum()] or ["empty"]
    start = chance.randrange(max(len(plain) - words, 1))
    return " ".join(plain[start : start + words])


def make_project(home: Home, notes: Sequence[Path], entries: int) -> Path:
    """A git repository with code, and entries that cite it. Every tenth supersedes another."""
    home.cwd = project = home.folder / "shop"
    vault = project / ".claude-memory/entries"
    vault.mkdir(parents=True)
    (project / "src").mkdir()
    for number in range(CODE_FILES):
        lines = (f"value_{number}_{line} = {line}\n" for line in range(200))
        (project / f"src/module_{number}.py").write_text("".join(lines))
    for number in range(entries):
        line = 1 + number // CODE_FILES % 19 * 10
        supersedes = f"supersedes: [entry-{number - 1}]\n" if number % 10 == 9 else ""
        (vault / f"entry-{number}.md").write_text(
            f"---\nid: entry-{number}\ntype: {_ENTRY_TYPES[number % len(_ENTRY_TYPES)]}\n"
            f"title: {prose(notes, -number, 7)}\ntags: [area-{number % 40}]\n"
            f"evidence: [src/module_{number % CODE_FILES}.py:{line}-{line + 9}]\n{supersedes}"
            f"updated: {_time(number)}\n---\n\n{prose(notes, number)}\n"
        )
    identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
    for step in (("init", "-q"), ("add", "-A"), ("commit", "-q", "-m", "Start")):
        home.run("git", *identity, *step)
    return project


def fill_history(
    home: Home, notes: Sequence[Path], conversations: int, turns: int, cwd: str = ""
) -> None:
    """Write Claude Code's transcripts of conversations in `cwd`, or else in the working folder."""
    where = Path(cwd or home.cwd)
    folder = home.folder / ".claude/projects" / where.name
    folder.mkdir(parents=True)
    for session in range(conversations):
        with (folder / f"{where.name}-{session}.jsonl").open("w") as file:
            for number in range(2 * turns * session, 2 * turns * (session + 1)):
                is_reply = number % 2
                text = prose(notes, number, 120 if is_reply else 15)
                line = {
                    "type": "assistant" if is_reply else "user",
                    "uuid": f"{where.name}-{number}",
                    "sessionId": f"{where.name}-{session}",
                    "cwd": str(where),
                    "timestamp": format_time(_START + timedelta(minutes=number)),
                    "message": {"content": [{"type": "text", "text": text}]},
                }
                file.write(json.dumps(line) + "\n")


def global_journal(home: Home) -> Path:
    """Where Claude Journal keeps it."""
    return home.folder / ".claude/journal/global/journal.md"


def fill_journal(home: Home, notes: Sequence[Path]) -> None:
    """Make each note an entry of the global journal, which must exist."""
    with global_journal(home).open("w") as file:
        for number, note in enumerate(notes):
            text = note.read_text("utf-8-sig", "replace")
            file.write(format_block(_time(number), TYPES[number % len(TYPES)], text))


def fill_memcrate(vault: Path, notes: Sequence[Path], logs: int) -> None:
    """Add session logs to a Memcrate vault."""
    for number in range(logs):
        day = _time(number * 8)[:10]
        (vault / f"Core/Sessions/{day}-work-{number}.md").write_text(
            f"---\ntype: session\ndate: {day}\nprojects: [project-{number % 20}]\n"
            f"outcome: {prose(notes, -number, 8)}\n---\n\n## Raw Log\n{prose(notes, number, 150)}\n"
        )


def _time(hours: int) -> str:
    return format_time(_START + timedelta(hours=hours))
