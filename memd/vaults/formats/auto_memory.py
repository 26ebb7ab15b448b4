"""Claude Code's auto-memory folder. Claude Code owns it, so memd only reads."""

from datetime import datetime
from pathlib import Path
from typing import NoReturn

from memd.entries.header import Note
from memd.entries.model import Draft, Entry, Revision
from memd.errors import InvalidError
from memd.vaults.formats.markdown import Markdown
from memd.vaults.formats.protocol import Source

INDEX = "MEMORY.md"


class AutoMemory(Markdown):
    """One fact a file, beside an index that Claude Code loads into every conversation."""

    name = "auto-memory"

    def recognises(self, root: Path) -> bool:
        return root.name == "memory" and (root / INDEX).is_file()

    def entry_of(self, note: Note, source: Source) -> Entry:
        if isinstance(metadata := note.fields.get("metadata"), dict):
            del note.fields["metadata"]
            note.fields = {key.lower(): value for key, value in metadata.items()} | note.fields
        entry = super().entry_of(note, source)
        if name := note.text("name"):
            entry.aliases = [name, *entry.aliases]
        return entry

    def implied_title(self, note: Note) -> str:
        return note.text("name") or super().implied_title(note)

    def render(self, draft: Draft, name: str, now: datetime) -> str:
        refuse_change()

    def revise(self, source: Source, revision: Revision, now: datetime) -> str:
        refuse_change()

    def span(self, source: Source, entry_id: str) -> tuple[int, int]:
        refuse_change()


def refuse_change() -> NoReturn:
    """Say why nothing here can be written."""
    raise InvalidError(
        "Claude Code's auto-memory is read-only to memd. "
        "Edit the file itself, or add an entry that supersedes this one."
    )
