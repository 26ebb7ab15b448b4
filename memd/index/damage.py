"""Tells a damaged index, which is rebuilt, from a transient failure such as a full disk."""

import re
import sqlite3
from contextlib import suppress
from pathlib import Path

import msgspec

from memd.errors import UnavailableError

_SQLITE_DAMAGE = frozenset(
    {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT}
)
# tantivy reports everything as a ValueError, so only the text tells what it is. Of the errors of
# the system, only a missing file (2) is damage.
_MACHINE = re.compile(r"(?:os error|Os \{ code:) (?!2\b)\d")
_FILES = re.compile(r"(?i)corrupt|IO ?error|failed to open|footer|incompatible")


class DamagedError(UnavailableError):
    """A read has met damage, and set off a rebuild."""

    def __init__(self) -> None:
        super().__init__("the index was damaged, and is being rebuilt from the notes. Try again.")


class MismatchError(Exception):
    """The catalog lacks an entry that the term index holds."""


def delete_database(path: Path) -> None:
    """Delete an SQLite file that cannot be used, together with its write-ahead log."""
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):
            Path(f"{path}{suffix}").unlink()


def is_damage(error: BaseException) -> bool:
    """Whether opening or writing the index failed because of what its files hold."""
    if isinstance(error, sqlite3.DatabaseError):
        code: int = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
        return code & 0xFF in _SQLITE_DAMAGE and not isinstance(error, sqlite3.ProgrammingError)
    # A Rust panic has no importable class.
    is_tantivy = type(error) is ValueError or type(error).__name__ == "PanicException"
    is_garbled = isinstance(error, msgspec.DecodeError | DamagedError | MismatchError)
    return is_garbled or (is_tantivy and not _MACHINE.search(str(error)))


def is_read_damage(error: BaseException) -> bool:
    """Like `is_damage`, for a read, in which a ValueError may also come from the query."""
    if type(error) is ValueError and not _FILES.search(str(error)):
        return False
    return is_damage(error) and not isinstance(error, DamagedError)  # that one is known already
