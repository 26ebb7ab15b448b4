"""Claude Code's auto-memory folder. Claude Code owns it, so memd only reads."""

from pathlib import Path

from memd.entries.header import Note
from memd.entries.model import Entry
from memd.vaults.formats.protocol import Source
from memd.vaults.formats.read_only import ReadOnly

INDEX = "MEMORY.md"


class AutoMemory(ReadOnly):
    """Each file holds one fact, except the index, which Claude Code loads in every conversation."""

    name = "auto-memory"
    read_only_because = "Claude Code's auto-memory is read-only to memd."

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
