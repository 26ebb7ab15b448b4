"""The records that the index stores for a file. Any process can compute them."""

import os
import sys
from collections import Counter, defaultdict
from typing import Literal, NamedTuple

import msgspec

from memd.entries.citations import Citation, find_citations, parse_citation
from memd.entries.links import link_name
from memd.entries.model import Entry, Problem, digest, gist, values_of
from memd.entries.outline import Outline, outline, unlinked
from memd.entries.times import local_day, local_epoch
from memd.index.hashes import hash_mark, short_hash
from memd.index.text.passages import Passages, analyse_entry
from memd.index.text.remedies import remedies_in
from memd.vaults.formats.memcrate import label

# A mark is an exact label to filter by. "name" is what a link may call the entry, "link" a name
# that it links to, "cites" the name of a file that it cites, "day" a day on which it was written.
# "file" is the whole path that it cites, and "conversation" the id of a turn's conversation.
# "remedy" is a signature of an error that a command put right in a turn.
MarkKind = Literal[
    "type", "tag", "project", "topic", "name", "link", "cites", "file", "day", "conversation", "is",
    "property", "remedy",
]  # fmt: skip
STUB_SEPARATOR = ",\n    "
LONGEST_OPENING = 32_000
_LONGEST_MARK = 300
_LONGEST_FILTER_VALUE = 60  # longer values are prose, which is searched as text


class Segment(msgspec.Struct, array_like=True):
    """A run of whole entries in a file that holds many. Its size is in bytes."""

    size: int
    lines: int
    checksum: int


class Lines(NamedTuple):
    """The lines of a file past `start` and up to `end`, as the index has numbered them."""

    start: int = 0
    end: int = sys.maxsize


class LongBody(msgspec.Struct, array_like=True):
    """A body that is stored in pieces too, so that a search reads only the passage it shows."""

    text: str
    snippets: list[bytes]
    counts: dict[str, bytes]  # for each term, how often each passage holds it


class Record(msgspec.Struct, array_like=True):
    """One entry as the index takes it. If it is indexed already, only three fields are set."""

    id: str
    fingerprint: str
    line: int
    gist: str = ""
    moment: int = 0
    marks: list[str] = []
    terms: str = ""
    has_edges: bool = False
    entry: bytes = b""
    passages: bytes | None = None
    stub: str = ""
    long_body: LongBody | None = None  # in place of `passages`; `entry` then has its opening


class Reading(msgspec.Struct, array_like=True):
    """One file as it was read. The entries outside the lines that it `replaces` still hold."""

    path: str
    stamp: str | None  # None once the file is gone
    records: list[Record] = []
    problems: list[Problem] = []
    segments: list[Segment] = []
    replaces: Lines = Lines()
    shift: int = 0  # by how many lines the entries below those have moved


class Stored(NamedTuple):
    """An entry in the index. Its key is never used again once the entry changes."""

    key: int
    vault: str
    path: str
    entry: Entry
    passages: bytes | None = None  # packed, for `Catalog.snippet`


def mark(kind: MarkKind, value: str) -> str:
    """The label for a value, spelled the one way in which it is stored and asked for."""
    if kind in {"project", "topic"}:
        value = label(value)
    elif kind in {"name", "link"}:
        value = link_name(value)
    elif kind == "cites":
        value = os.path.basename(value)
    elif kind == "tag":
        value = value.lstrip("#")
    return f"{kind}:{value.strip().lower()[:_LONGEST_MARK]}"


def property_mark(key: str, value: str) -> str:
    """The mark for a filter such as `status:accepted`. Spaces in a key are typed as hyphens."""
    return f"property:{key.replace(' ', '-')}={unlinked(value)}".lower()[:_LONGEST_MARK]


CITING = mark("is", "citing")
EVIDENCED = mark("is", "evidenced")
ARCHIVED = mark("is", "archived")
FOR_FILES = mark("is", "for-files")  # a rule that has globs


def citations(entry: Entry) -> tuple[Citation, ...]:
    """The code that an entry cites, as evidence or in its text."""
    if entry.citations is not None:
        return entry.citations
    declared = filter(None, map(parse_citation, entry.evidence))
    return tuple(dict.fromkeys([*declared, *find_citations(entry.body)]))


def fingerprint(entry: Entry) -> str:
    """A digest that changes whenever the entry must be indexed again."""
    return digest(entry.id, entry.version, entry.updated)


def record_of(entry: Entry, path: str) -> Record:
    """Analyse an entry. This is most of the cost of indexing."""
    structure = outline(entry.body)
    passages, terms = analyse_entry(entry, structure.headings)
    is_long = len(entry.body) > LONGEST_OPENING
    kept = msgspec.structs.replace(
        entry, body=entry.body[:LONGEST_OPENING], citations=citations(entry), stub={}
    )
    return Record(
        entry.id,
        fingerprint(entry),
        entry.line,
        gist(entry),
        int(local_epoch(entry.updated)),
        _marks(entry, path, citations(kept), structure),
        terms,
        bool(entry.supersedes or entry.resolves or entry.withdrawn),
        msgspec.msgpack.encode(kept),
        None if is_long else msgspec.msgpack.encode(passages),
        stub_text(entry),
        _in_pieces(entry.body, passages) if is_long else None,
    )


def stub_text(entry: Entry) -> str:
    """An entry's item in `memory.json`, indented as it is there."""
    return msgspec.json.format(msgspec.json.encode(entry.stub)).decode().replace("\n", "\n    ")


def _in_pieces(body: str, passages: Passages) -> LongBody:
    counts: defaultdict[str, dict[int, int]] = defaultdict(dict)
    for number, terms in enumerate(passages.terms):
        for term, count in Counter(terms.split()).items():
            counts[term][number] = count
    pack = msgspec.msgpack.encode
    snippets = list(map(pack, passages.snippets(body)))
    return LongBody(body, snippets, {term: pack(each) for term, each in counts.items()})


def _marks(entry: Entry, path: str, cited: tuple[Citation, ...], structure: Outline) -> list[str]:
    marks = {mark("type", entry.type), hash_mark(short_hash(entry.id))}
    marks.update(mark("day", local_day(time)) for time in {entry.created, entry.updated})
    for tag in entry.tags:  # `a/b` is also an `a`
        levels = tag[:_LONGEST_MARK].split("/")
        marks.update(mark("tag", "/".join(levels[: n + 1])) for n in range(len(levels)))
    marks.update(mark("project", project) for project in entry.projects)
    marks.update(mark("topic", topic) for topic in entry.topics)
    marks.update(mark("name", name) for name in (entry.name or entry.id, *entry.aliases))
    links = [entry.links, *structure.links(label_first=entry.label_first)]
    marks.update(mark("link", target) for targets in links for target in targets)
    marks.update(
        property_mark(key, value)
        for key, values in entry.metadata.items()
        for value in values_of(values)
        if len(value) <= _LONGEST_FILTER_VALUE
    )
    if entry.globs:
        marks.add(FOR_FILES)
    if entry.evidence:
        marks.add(EVIDENCED)
    if cited:
        marks.update([CITING, *(mark("cites", citation.path) for citation in cited)])
        marks.update(mark("file", citation.path) for citation in cited)
    if entry.conversation:
        marks.add(mark("conversation", entry.conversation))
        for remedy in remedies_in(entry.body):
            marks.update(mark("remedy", each) for each in remedy.failure.signatures)
    if "/archive/" in f"/{path.lower()}":
        marks.add(ARCHIVED)
    return list(marks)
