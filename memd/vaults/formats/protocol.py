"""The interface that every vault format implements. A file may hold one entry or many."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Protocol

from memd.entries.model import Draft, Parsed, Revision


class Source(NamedTuple):
    """A file, or the end of one, as text with LF line ends."""

    root: Path
    path: str  # relative to the root
    text: str
    modified: str
    is_edited: bool = False  # whether memd has seen the file with another text


class Format(Protocol):
    """Reads and writes one layout. `span` and `revise` get the text exactly as it is on disk."""

    name: str
    inbox: str  # the folder that takes new entries
    max_bytes: int
    many_per_file: bool

    def recognises(self, root: Path) -> bool:
        """Whether a folder is laid out in this format."""

    def enters(self, folder: str) -> bool:
        """Whether entries may lie in or below this folder of the vault."""

    def holds(self, path: str) -> bool:
        """Whether this file of the vault holds entries."""

    def parse(self, source: Source) -> Parsed:
        """Read a file. This never fails: what is wrong with it comes back as problems."""

    def resume_at(self, content: bytes) -> int:
        """The offset from which to read again once the file has grown."""

    def render(self, draft: Draft, name: str, now: datetime) -> str:
        """The text of a new entry. Refuses a draft that the format cannot hold."""

    def placements(self, root: Path, draft: Draft, now: datetime) -> Iterator[tuple[str, str]]:
        """Paths for a new entry, each with its text. The caller uses the first that is free."""

    def publish(self, root: Path, path: str, text: str) -> None:
        """Write an entry's text durably. Raises `ConflictError` rather than replace another."""

    def span(self, source: Source, entry_id: str) -> tuple[int, int]:
        """The offsets at which an entry's text starts and ends in its file."""

    def revise(self, source: Source, revision: Revision, now: datetime) -> str:
        """The text of the one entry in `source`, changed. Other bytes stay as they are."""
