"""OpenCode: one SQLite database, or in older versions a JSON file for each message and part.

A cursor's offset is the time of the last prompt, in milliseconds.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from memd.conversations.prompts import typed_text
from memd.conversations.readers.protocol import Transcript, TranscriptFormat, whole_file
from memd.conversations.turns import Call, Cursor, Excerpt, TurnBuilder, patched_files

_SESSIONS = """
SELECT id, time_updated, (
    SELECT time_updated FROM message WHERE session_id = session.id
    ORDER BY time_created DESC LIMIT 1
) FROM session WHERE parent_id IS NULL
"""
_MESSAGES = """
SELECT id, data FROM message WHERE session_id = ? AND time_created >= ? ORDER BY time_created, id
"""
_PARTS = "SELECT data FROM part WHERE message_id = ? ORDER BY id"

type _Json = str | bytes


class _OpenCodeSession(msgspec.Struct):
    id: str
    directory: str = ""
    parent: str | None = msgspec.field(name="parentID", default=None)


class _OpenCodeTimes(msgspec.Struct):
    created: int = 0
    end: int | None = None


class _OpenCodeMessage(msgspec.Struct):
    role: str
    time: _OpenCodeTimes
    summary: Any = None  # true on the summary of a compaction


class _OpenCodeState(msgspec.Struct):
    status: str = ""
    input: dict[str, Any] = {}
    output: str = ""
    metadata: dict[str, Any] = {}


class _OpenCodePart(msgspec.Struct):
    type: str
    text: str = ""
    synthetic: bool = False
    time: _OpenCodeTimes | None = None
    tool: str = ""
    state: _OpenCodeState | None = None


def _transcripts(agent: str, path: str) -> Iterable[Transcript]:
    if path.endswith(".json"):
        return whole_file(agent, path)
    with _opened(path) as database:
        return [
            Transcript(agent, path, f"{updated}:{last}", int(updated) * 10**6, session=session)
            for session, updated, last in database.execute(_SESSIONS)
        ]


def _read(transcript: Transcript, cursor: Cursor) -> Excerpt:
    builder = TurnBuilder(transcript.agent, Cursor(cursor.offset))
    messages = _from_database if transcript.session else _from_files
    for message, parts in messages(builder, transcript, cursor.offset):
        with suppress(ValueError, OverflowError):
            decoded = msgspec.json.decode(message, type=_OpenCodeMessage)
            _take(builder, decoded, list(_decoded(parts)))
    excerpt = builder.excerpt()
    return Excerpt(excerpt.turns, Cursor(excerpt.cursor.offset))


def _from_database(
    builder: TurnBuilder, transcript: Transcript, since: int
) -> Iterator[tuple[_Json, Iterable[_Json]]]:
    session = transcript.session
    with _opened(transcript.path) as database:
        for (folder,) in database.execute("SELECT directory FROM session WHERE id = ?", [session]):
            builder.update(conversation=session, folder=folder)
        for message, data in database.execute(_MESSAGES, [session, since]):
            yield data, (part for (part,) in database.execute(_PARTS, [message]))


def _from_files(
    builder: TurnBuilder, transcript: Transcript, _since: int
) -> Iterator[tuple[_Json, Iterable[_Json]]]:
    path = Path(transcript.path)
    session = msgspec.json.decode(path.read_bytes(), type=_OpenCodeSession)
    storage = path.parents[2]
    builder.update(conversation=session.id, folder=session.directory)
    for message in [] if session.parent else sorted(storage.glob(f"message/{path.stem}/*.json")):
        parts = sorted(storage.glob(f"part/{message.stem}/*.json"))
        yield message.read_bytes(), map(Path.read_bytes, parts)


def _take(builder: TurnBuilder, message: _OpenCodeMessage, parts: list[_OpenCodePart]) -> None:
    # A fork gives its copies new ids but keeps their times.
    created = message.time.created
    time = datetime.fromtimestamp(created / 1000, UTC).isoformat()
    parts = [part for part in parts if not part.synthetic]
    if message.role == "user":
        if text := typed_text("\n".join(part.text for part in parts if part.type == "text")):
            builder.prompt(time, time, text)
            builder.checkpoint(created)
    elif message.summary is not True:
        for part in parts:
            is_whole = part.time is None or part.time.end  # a reply is stored as it streams in
            if part.type == "text" and is_whole:
                builder.reply(time, time, part.text)
            elif part.state:
                _take_call(builder, part.tool, part.state)


def _take_call(builder: TurnBuilder, tool: str, state: _OpenCodeState) -> None:
    given = state.input
    if state.status != "completed":
        return
    if tool == "bash":
        output = str(state.metadata.get("output", state.output))
        builder.finish(
            Call(str(given.get("command", ""))), output if state.metadata.get("exit") else None
        )
    elif tool in {"edit", "write", "multiedit"}:
        builder.finish(Call(paths=[str(given.get("filePath", ""))]))
    elif tool in {"patch", "apply_patch"}:
        builder.finish(Call(paths=patched_files(str(given.get("patchText", "")))))


def _decoded(parts: Iterable[_Json]) -> Iterator[_OpenCodePart]:
    for part in parts:
        with suppress(ValueError):
            yield msgspec.json.decode(part, type=_OpenCodePart)


def _opened(path: str) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True))


FORMAT = TranscriptFormat(
    agent="opencode",
    variable="XDG_DATA_HOME",
    default=".local/share",
    below="opencode",
    patterns=("opencode*.db", "storage/session/*/*.json"),
    resume="opencode --session ",
    read=_read,
    transcripts=_transcripts,
)
