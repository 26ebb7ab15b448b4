"""The entry that every format is read into, and the drafts and revisions that are written."""

import hashlib
from typing import Any

import msgspec

from memd.entries.citations import Citation

MAX_NOTE_BYTES = 16 * 1024 * 1024
MAX_TITLE = 500
MAX_LIST_ITEMS = 200
TEMPLATE = "template"  # the type of a note that serves as a template for new notes

# A note's metadata by lower-case key. A nested key is joined with dots, as in `metadata.type`.
Properties = dict[str, str | list[str]]


class Problem(msgspec.Struct):
    """Something wrong in a file. The cause never quotes the file's prose."""

    line: int
    cause: str


class Entry(msgspec.Struct, kw_only=True, omit_defaults=True):
    """One memory. Times are UTC, as `2026-03-02T09:30:00Z`."""

    id: str
    type: str
    title: str
    body: str
    created: str
    updated: str
    version: str  # a digest of the text as it is on disk
    line: int = 1  # where the body starts in its file
    name: str = ""  # the file name without its extension, if the entry is the whole file
    author: str = ""
    tags: list[str] = []
    aliases: list[str] = []
    links: list[str] = []
    evidence: list[str] = []
    supersedes: list[str] = []
    resolves: list[str] = []
    projects: list[str] = []
    topics: list[str] = []
    properties: Properties = {}  # the note's metadata that no field above displays
    globs: list[str] = []  # patterns for the project files that a rule applies to
    label_first: bool = False  # its wikilinks are in Dendron's order, `[[label|note]]`
    withdrawn: bool = False  # the entry itself says that it no longer holds
    replaced_by: list[str] = []  # the ids of its successors, or prefixes such as `adr/0009`
    agent: str = ""  # for a turn of a conversation: the program that held it
    conversation: str = ""  # that program's own id for the conversation
    folder: str = ""  # the turn's working folder
    branch: str = ""
    outcome: str = ""  # what a decision record decided
    citations: tuple[Citation, ...] | None = None  # set during indexing
    stub: dict[str, Any] = {}  # its item in `memory.json`

    @property
    def metadata(self) -> Properties:
        """The properties, and the author."""
        return {"author": self.author, **self.properties} if self.author else self.properties

    @property
    def abstract(self) -> str:
        """The note's description of itself or, if it has no text, its properties."""
        description = " ".join(values_of(self.properties.get("description", "")))
        if not self.body:
            return description or "; ".join(property_lines(self.properties))
        return "" if description in self.body else description

    @property
    def opening(self) -> str:
        """The text that best introduces the entry."""
        body = self.outcome or self.body.removeprefix(f"# {self.title}\n")
        return f"{self.abstract}\n\n{body}".strip()

    @property
    def details(self) -> str:
        """The values of the properties, one a line, as searchable text."""
        values = self.metadata.values()
        return "\n".join([each if isinstance(each, str) else "\n".join(each) for each in values])


class Parsed(msgspec.Struct):
    """The entries in one file, and the problems found in it."""

    entries: list[Entry]
    problems: list[Problem]


class Draft(msgspec.Struct, kw_only=True):
    """A new entry. Without a title, the body's first line serves as one."""

    title: str = ""
    body: str = ""
    type: str = ""
    tags: list[str] = []
    author: str = ""
    links: list[str] = []
    evidence: list[str] = []
    supersedes: list[str] = []
    resolves: list[str] = []


class Revision(msgspec.Struct, kw_only=True):
    """A change to an entry. Whatever is left out stays as it is."""

    title: str | None = None
    body: str | None = None
    type: str | None = None
    tags: list[str] | None = None
    evidence: list[str] | None = None
    supersedes: list[str] | None = None
    resolves: list[str] | None = None


def values_of(value: str | list[str]) -> list[str]:
    """The items of a property, whether it holds one or several."""
    return [value] if isinstance(value, str) else value


def property_lines(properties: Properties) -> list[str]:
    """Each property as `key: value`, for display."""
    return [f"{key}: {', '.join(values_of(value))}" for key, value in properties.items()]


def digest(*texts: str) -> str:
    """A short hash of some texts, which is the same in every process."""
    joined = "\0".join(texts).encode(errors="surrogateescape")
    return hashlib.sha256(joined).hexdigest()[:16]


def gist(entry: Entry) -> str:
    """A digest of an entry's content without its dates, used to detect duplicates."""
    lists = (entry.tags, entry.evidence, entry.supersedes, entry.resolves, entry.links)
    return digest(
        entry.type, entry.title, entry.body.strip(), *("\n".join(sorted(each)) for each in lists)
    )
