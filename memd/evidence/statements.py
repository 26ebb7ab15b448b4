"""Tells a change to what an entry says from a change to its tags, type or other labels."""

from pathlib import Path
from typing import NamedTuple

from memd.entries.model import Entry, digest, property_lines
from memd.entries.verbatim import shown
from memd.index.records import LONGEST_OPENING
from memd.vaults.formats import FORMATS
from memd.vaults.formats.markdown import Markdown
from memd.vaults.formats.protocol import Source


class Statement(NamedTuple):
    """Digests of one version of an entry."""

    text: str  # its text and its evidence
    labels: str  # its other fields, except its times
    updated: str

    def repeats(self, earlier: Statement) -> bool:
        """Whether this version says nothing new about the code.

        A version with a new time and no other change does: that is how `confirm` is written down.
        """
        is_confirmation = self.labels == earlier.labels and self.updated != earlier.updated
        return self.text == earlier.text and not is_confirmation


def said(entry: Entry) -> list[str]:
    """An entry's text and evidence. The title is a label, unless it is the only text."""
    return [entry.body or entry.title, *entry.evidence]


def statement_of(entry: Entry) -> Statement:
    """The digests of an entry, of whose body the index holds only the opening."""
    properties = {k: v for k, v in entry.properties.items() if k not in Markdown.updated_keys}
    lists = (entry.tags, entry.links, entry.supersedes, entry.resolves, property_lines(properties))
    return Statement(
        digest(*(text[:LONGEST_OPENING] for text in said(entry))),
        digest(entry.type, entry.title, *map("\n".join, lists)),
        entry.updated,
    )


def statement_in(content: bytes) -> Statement:
    """The statement of a note as git holds it."""
    text = shown(content.decode(errors="surrogateescape"))
    return statement_of(FORMATS["markdown"].parse(Source(Path(), "note.md", text, "")).entries[0])
