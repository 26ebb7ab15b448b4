"""Finds transcripts in the agents' folders, and reads the new parts of many at once."""

import os
import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from fnmatch import fnmatchcase
from pathlib import PurePath
from typing import NamedTuple

import msgspec
import structlog

from memd.conversations.readers import READERS
from memd.conversations.readers.protocol import Transcript
from memd.conversations.turns import Cursor, Excerpt
from memd.host.processes import WorkerPool

log = structlog.get_logger()

_BATCH_BYTES = 8 * 1024 * 1024
_BATCH_TRANSCRIPTS = 32
_BYTES_IN_PROCESS = 4 * 1024 * 1024  # beyond this, starting a worker is faster
_UNREADABLE = (OSError, ValueError, RecursionError, sqlite3.Error)


class AgentFolder(NamedTuple):
    """A folder at or below an agent's own, and the patterns of the transcripts below it."""

    agent: str
    path: str
    patterns: tuple[str, ...]

    def holds(self, name: str) -> bool:
        """Whether a file of this name here is a transcript."""
        return any("/" not in each and fnmatchcase(name, each) for each in self.patterns)

    def child(self, name: str) -> AgentFolder | None:
        """The folder of this name here, if transcripts may lie in it."""
        parts = (pattern.partition("/") for pattern in self.patterns)
        below = tuple(rest for first, _, rest in parts if rest and fnmatchcase(name, first))
        return AgentFolder(self.agent, f"{self.path}/{name}", below) if below else None

    def walk(self) -> Iterator[tuple[AgentFolder, list[str]]]:
        """This folder and those below it, each with the paths of its transcripts."""
        with suppress(OSError):
            names = os.listdir(self.path)
            yield self, [f"{self.path}/{name}" for name in names if self.holds(name)]
            for child in filter(None, map(self.child, names)):
                yield from child.walk()


class Assignment(msgspec.Struct, array_like=True):
    """A transcript to read, and where to start."""

    transcript: Transcript
    cursor: Cursor

    @property
    def size(self) -> int:
        return max(self.transcript.size - self.cursor.offset, 0)


def agent_folders(followed: dict[str, list[str]]) -> list[AgentFolder]:
    """The top folders of these agents."""
    return [
        AgentFolder(agent, path, reader.patterns)
        for agent, reader in READERS.items()
        for path in followed.get(agent, [])
    ]


def transcripts_below(followed: dict[str, list[str]]) -> list[Transcript]:
    """All transcripts in these folders, which are given by agent, oldest first."""
    walked = (each for top in agent_folders(followed) for each in top.walk())
    return transcripts_in((folder.agent, path) for folder, paths in walked for path in paths)


def agent_of(path: str) -> str | None:
    """The agent that keeps a transcript at such a path."""
    readers = READERS.items()
    return next((a for a, r in readers if any(map(PurePath(path).match, r.patterns))), None)


def transcripts_in(paths: Iterable[tuple[str, str]]) -> list[Transcript]:
    """The transcripts in these files, each given with its agent, oldest first."""
    found: list[Transcript] = []
    for agent, path in paths:
        with suppress(*_UNREADABLE):
            if os.path.isfile(path.encode()):  # a name that is not UTF-8 is no agent's own
                found += READERS[agent].transcripts(agent, path)
    return sorted(found, key=lambda each: (each.modified, each.path))


def read_all(assignments: list[Assignment]) -> Iterator[tuple[Assignment, Excerpt | None]]:
    """Read transcripts, in order. Large amounts are read in other processes."""
    is_small = sum(each.size for each in assignments) <= _BYTES_IN_PROCESS
    if is_small and len(assignments) <= _BATCH_TRANSCRIPTS:
        yield from zip(assignments, read_batch(assignments), strict=True)
        return
    waiting, expected = deque(assignments), deque(assignments)
    finished: dict[Transcript, Excerpt | None] = {}
    with closing(WorkerPool(read_batch, niceness=5)) as pool:
        while expected:
            pool.feed(lambda: _next_batch(waiting))
            finished |= {each.transcript: excerpt for each, excerpt in pool.collect(1)}
            pool.feed(lambda: _next_batch(waiting))
            while expected and expected[0].transcript in finished:
                first = expected.popleft()
                yield first, finished.pop(first.transcript)


def read_batch(assignments: list[Assignment]) -> list[Excerpt | None]:
    """The new turns of each transcript, or None for one that cannot be read."""
    return [_read(each.transcript, each.cursor) for each in assignments]


def _read(transcript: Transcript, cursor: Cursor) -> Excerpt | None:
    try:
        excerpt = READERS[transcript.agent].read(transcript, cursor)
    except _UNREADABLE:
        return None
    except Exception:  # one odd file must not stop the rest
        log.exception("a transcript could not be read", agent=transcript.agent)
        return None
    for turn in excerpt.turns:
        turn.conversation = turn.conversation or PurePath(transcript.path).stem
    return excerpt


def _next_batch(waiting: deque[Assignment]) -> list[Assignment]:
    batch: list[Assignment] = []
    size = 0
    while waiting and size < _BATCH_BYTES and len(batch) < _BATCH_TRANSCRIPTS:
        batch.append(waiting.popleft())
        size += batch[-1].size
    return batch
