"""Remembers how far each transcript has been read, and which turns were ever recorded."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from memd.conversations.readers.protocol import Transcript
from memd.conversations.turns import Cursor
from memd.errors import UnavailableError
from memd.host import files
from memd.host.places import PRIVATE

_SCHEMA = """
CREATE TABLE IF NOT EXISTS transcripts (
    key BLOB PRIMARY KEY, stamp TEXT, cursor BLOB, has_gaps INTEGER
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS turns (number INTEGER PRIMARY KEY);
"""


class ReadingLedger:
    """It holds no text of any conversation.

    A turn is recorded only once. That keeps a forgotten turn from coming back, and the turns that
    a forked conversation repeats from being doubled.
    """

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def resume(self, transcript: Transcript) -> Cursor | None:
        """Where to go on reading, or None if the transcript has not changed."""
        query = "SELECT stamp, cursor FROM transcripts WHERE key = ?"
        row = self._database.execute(query, [_key(transcript)]).fetchone()
        if row is None:
            return Cursor()
        return None if row[0] == transcript.stamp else msgspec.msgpack.decode(row[1], type=Cursor)

    def advance(self, transcript: Transcript, cursor: Cursor, *, has_gaps: bool) -> None:
        """Note a read. It `has_gaps` if the settings left some of its turns out."""
        self._database.execute(
            "INSERT INTO transcripts VALUES (?1, ?2, ?3, ?4) ON CONFLICT "
            "DO UPDATE SET stamp = ?2, cursor = ?3, has_gaps = has_gaps OR ?4",
            (_key(transcript), transcript.stamp, msgspec.msgpack.encode(cursor), has_gaps),
        )

    def reopen_gaps(self) -> None:
        """Have the transcripts with turns that were left out read again from their start."""
        self._database.execute("DELETE FROM transcripts WHERE has_gaps")

    def knows(self, turn_id: str) -> bool:
        query = "SELECT 1 FROM turns WHERE number = ?"
        return self._database.execute(query, [_number(turn_id)]).fetchone() is not None

    def add(self, turn_id: str) -> None:
        self._database.execute("INSERT OR IGNORE INTO turns VALUES (?)", [_number(turn_id)])

    def commit(self) -> None:
        self._database.commit()


@contextmanager
def open_ledger(folder: Path) -> Iterator[ReadingLedger]:
    """Open the ledger of the records in `folder`, for one thread of one process at a time."""
    files.make_folder(folder, PRIVATE)
    path = folder / "ledger.sqlite"
    with files.locked(folder):
        if not path.exists():
            path.touch(0o600)
        try:
            with closing(sqlite3.connect(path)) as database, database:
                database.executescript(_SCHEMA)
                yield ReadingLedger(database)
        except sqlite3.DatabaseError as error:
            raise UnavailableError(
                f"{path} cannot be used ({error}). If it is damaged, delete it and run `memctl "
                "history import`, which will also bring back turns that you had forgotten."
            ) from error


def _key(transcript: Transcript) -> bytes:
    return f"{transcript.path}#{transcript.session}".encode(errors="surrogateescape")


def _number(turn_id: str) -> int:
    return int(turn_id.removeprefix("turn-"), 16)
