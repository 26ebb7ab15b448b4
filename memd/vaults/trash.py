"""Forgotten entries, kept outside every vault until they are restored or purged."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Self

import msgspec

from memd.entries.model import Entry, digest
from memd.entries.redaction import redact
from memd.entries.times import now
from memd.host import files
from memd.host.places import PRIVATE
from memd.vaults.formats.journal import Place
from memd.vaults.vault import Vault


class Departure(msgspec.Struct, frozen=True):
    """Where an entry was moved to, and its id there."""

    vault_path: str
    id: str


class Discarded(msgspec.Struct, kw_only=True):
    """A forgotten entry: its bytes as they were, and where they came from."""

    id: str
    title: str
    vault_path: str
    path: str
    forgotten: datetime
    content: bytes
    place: Place | None = None  # in a journal
    # A moved entry cannot be restored. Its record lets a purge find the vault that it left.
    moved_to: Departure | None = None

    @classmethod
    def of(cls, vault: Vault, path: str, entry: Entry, content: bytes) -> Self:
        """The record of an entry that leaves its file now. Its title is redacted for listings."""
        title = redact(entry.title)[0]
        return cls(
            id=entry.id,
            title=title,
            vault_path=vault.path,
            path=path,
            forgotten=now(),
            content=content,
        )

    @property
    def version(self) -> str:
        """A digest of the content, which tells apart the entries forgotten under one id."""
        return digest(self.content.decode(errors="surrogateescape"))


class Trash:
    """A folder with one JSON record an entry, named so that an id is found without reading any.

    An entry that was a whole file lies beside its record, with its mode, dates and links.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def put(self, discarded: Discarded) -> None:
        files.make_folder(self._folder, PRIVATE)
        files.create(self._folder, [(_name(discarded), msgspec.json.encode(discarded))])

    def file_of(self, discarded: Discarded) -> Path:
        """Where the entry's own file is kept, if it is."""
        return (self._folder / _name(discarded)).with_suffix(".file")

    def remove(self, discarded: Discarded) -> None:
        self.file_of(discarded).unlink(missing_ok=True)
        (self._folder / _name(discarded)).unlink(missing_ok=True)

    def find(self, entry_id: str | None = None) -> list[Discarded]:
        """What was forgotten under this id, or under any."""
        found = []
        for path in self._folder.glob(f"{digest(entry_id) if entry_id else ''}*.json"):
            with suppress(OSError, msgspec.DecodeError):
                found.append(msgspec.json.decode(path.read_bytes(), type=Discarded))
        return found

    def ids(self, vault: Vault) -> set[str]:
        """The ids that were forgotten in a vault."""
        return {each.id for each in self.find() if each.vault_path == vault.path}


def _name(discarded: Discarded) -> str:
    return f"{digest(discarded.id)}-{discarded.forgotten.timestamp():.6f}.json"
