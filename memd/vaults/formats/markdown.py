"""A folder of Markdown files, such as an Obsidian vault. Most other formats extend this one."""

import itertools
import os
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from memd.entries import markdown, splice
from memd.entries.header import Note, read_note, scalars
from memd.entries.model import (
    MAX_LIST_ITEMS,
    MAX_NOTE_BYTES,
    MAX_TITLE,
    Draft,
    Entry,
    Parsed,
    Revision,
    digest,
)
from memd.entries.outline import inline_tags, outline
from memd.entries.times import day_in_name, format_time
from memd.entries.verbatim import plain_text
from memd.host import files
from memd.vaults.formats import decisions, dialects
from memd.vaults.formats.protocol import Source

# These keys are displayed as fields of an entry, and so are not repeated among its properties.
_FIELD_KEYS = frozenset(
    {"type", "title", "author", "tags", "tag", "created", "updated"}
    | {"links", "evidence", "supersedes", "resolves"}
)


def _spellings(*keys: str) -> tuple[str, ...]:
    """Each key with its words joined in every usual way."""
    joined = (key.replace(" ", joint) for key in keys for joint in ("_", " ", "-", ""))
    return tuple(dict.fromkeys(joined))


_CREATED_KEYS = _spellings(
    "created", "date created", "created at", "created on", "created date", "created time",
    "creation date",
)  # fmt: skip
_UPDATED_KEYS = _spellings(
    "updated", "modified", "last updated", "last modified", "last modified at", "last mod",
    "date modified", "date updated", "updated at", "updated on", "modified at", "modified date",
    "modification date", "last edited time",
)  # fmt: skip


class Markdown:
    """Each file is one entry, whose id is the file's path in the vault."""

    name = "markdown"
    inbox = ""
    max_bytes = MAX_NOTE_BYTES
    many_per_file = False
    updated_keys: tuple[str, ...] = _UPDATED_KEYS

    def recognises(self, root: Path) -> bool:
        return root.is_dir()

    def enters(self, folder: str) -> bool:
        return not dialects.is_backup_folder(folder)

    def holds(self, path: str) -> bool:
        return path.lower().endswith((".md", ".markdown", ".mdc"))

    def parse(self, source: Source) -> Parsed:
        note = read_note(source.text)
        self.adapt(note, source)
        entry = self.entry_of(note, source)
        if entry.type in decisions.TYPES:
            decisions.read_outcome(entry, note, entry.id)
        entry.stub = entry.stub or self._stub(entry, source)
        return Parsed([entry], note.problems)

    def adapt(self, note: Note, source: Source) -> None:
        """Add the fields that other apps keep outside frontmatter, such as Logseq's `key::`."""
        dialects.adapt(note, source)
        if decisions.is_record(f"{source.root.name}/{source.path}"):
            decisions.adapt(note)

    def entry_of(self, note: Note, source: Source) -> Entry:
        """Build the entry from a note's fields and body."""
        created, updated = note.time(*_CREATED_KEYS), note.time(*self.updated_keys)
        if not created:
            # A clone or a copy renews the file's time too, so only an edit outweighs `date`.
            dated = note.time("date")
            created = dated or day_in_name(source.path)
            updated = updated or ("" if source.is_edited else dated)
        title = note.text("title") or self.implied_title(note) or dialects.page_name(source.path)
        tags = clean_tags(note.items("tags", "tag") + self.implied_tags(note))
        if len(tags) > MAX_LIST_ITEMS:
            note.report("tags", f"it has {len(tags):,} tags; the first {MAX_LIST_ITEMS} are used")
        label_first = dialects.is_dendron(note, source)
        properties = {k: v for k, v in note.properties().items() if k not in _FIELD_KEYS}
        if properties.get("id") in (source.path, stem(source.path)):
            del properties["id"]
        return Entry(
            id=source.path,
            type=note.text("type").lower() or "note",
            title=title[:MAX_TITLE],
            body=note.body.rstrip(),
            created=created or updated or source.modified,
            updated=updated or source.modified,
            version=digest(source.text),
            line=note.body_line,
            name=stem(source.path),
            author=note.text("author"),
            tags=tags[:MAX_LIST_ITEMS],
            aliases=note.items("aliases", "alias") + dialects.other_names(note, source.path),
            links=_header_links(note, label_first=label_first),
            label_first=label_first,
            evidence=note.items("evidence"),
            supersedes=note.items("supersedes"),
            resolves=note.items("resolves"),
            projects=note.items("projects"),
            topics=note.items("topics"),
            properties=properties,
        )

    def implied_title(self, note: Note) -> str:
        if dialects.is_drawing(note):
            return ""
        return markdown.first_heading(note.body, deepest=1)

    def implied_tags(self, note: Note) -> list[str]:
        return inline_tags(note.body)

    def resume_at(self, content: bytes) -> int:
        return 0

    def header_of(self, draft: Draft, name: str, now: datetime) -> dict[str, splice.Value]:
        """The frontmatter of a new entry, in the order in which it is written."""
        return {
            "type": draft.type or "note",
            "title": draft.title or markdown.opening_words(draft.body),
            "author": draft.author,
            "tags": draft.tags,
            "links": draft.links,
            "evidence": draft.evidence,
            "supersedes": draft.supersedes,
            "resolves": draft.resolves,
            "created": format_time(now),
            "updated": format_time(now),
        }

    def render(self, draft: Draft, name: str, now: datetime) -> str:
        fields = {key: value for key, value in self.header_of(draft, name, now).items() if value}
        return splice.format_header(fields) + (f"\n{draft.body}\n" if draft.body else "")

    def placements(self, root: Path, draft: Draft, now: datetime) -> Iterator[tuple[str, str]]:
        title = draft.title or markdown.opening_words(draft.body)
        words = markdown.slug(markdown.shorten(title, markdown.LONGEST_SLUG))
        for name in free_names(root / self.inbox, f"{now.astimezone(UTC).date()}-{words}"):
            yield os.path.join(self.inbox, f"{name}.md"), self.render(draft, name, now)

    def publish(self, root: Path, path: str, text: str) -> None:
        folder, name = os.path.split(path)
        files.create(root / folder, [(name, text.encode(errors="surrogateescape"))])

    def span(self, source: Source, entry_id: str) -> tuple[int, int]:
        return 0, len(source.text)

    def revise(self, source: Source, revision: Revision, now: datetime) -> str:
        changes = {k: v for k, v in msgspec.structs.asdict(revision).items() if v is not None}
        text = source.text
        if "body" in changes:
            text = splice.set_body(text, changes.pop("body"))
        if "tags" in changes:
            changes |= self._tag_fields(read_note(plain_text(text)), changes.pop("tags"))
        return splice.set_fields(text, self.with_upkeep(changes, source, now))

    def _tag_fields(self, note: Note, tags: list[str]) -> dict[str, splice.Value]:
        """The header fields that give a note these tags. Existing tags keep their spelling."""
        wanted = {tag.lower(): tag for tag in tags}
        known = clean_tags(note.items("tags", "tag") + self.implied_tags(note))
        added = [tag for key, tag in wanted.items() if key not in known]
        fields: dict[str, splice.Value] = {}
        for key in [key for key in ("tags", "tag") if key in note.fields] or ["tags"]:
            old = note.items(key)
            new = [tag for tag in old if wanted.keys() >= set(clean_tags([tag]))] + added
            is_text = old and new and isinstance(note.fields[key], str)
            if new != old:
                fields[key] = ", ".join(new) if is_text else new
            added = []
        return fields

    def with_upkeep(
        self, changes: dict[str, splice.Value], source: Source, now: datetime
    ) -> dict[str, splice.Value]:
        """`changes`, plus the fields that every edit must refresh, such as `updated`."""
        present = read_note(plain_text(source.text)).fields
        if "last_updated" in present:
            return changes | {"last_updated": str(now.date())}
        times = {key: _like(present[key], now) for key in self.updated_keys if key in present}
        return changes | times

    def _stub(self, entry: Entry, source: Source) -> dict[str, object]:
        stub = {"id": entry.id, "type": entry.type, "title": entry.title, "tags": entry.tags}
        times = {"created": entry.created, "updated": entry.updated}
        declared = {key: time for key, time in times.items() if time != source.modified}
        return {key: value for key, value in stub.items() if value} | declared | {"file": entry.id}


def _header_links(note: Note, *, label_first: bool) -> list[str]:
    """The items of `links`, and the targets of the links in any property."""
    linking = [text for text in scalars(note.fields) if "[[" in text or "](" in text]
    found = outline("\n\n".join(linking)).links(label_first=label_first) if linking else []
    listed = [each for each in note.items("links") if "[[" not in each]
    return list(dict.fromkeys([*listed, *(targets[0] for targets in found)]))


def _like(old: object, now: datetime) -> str:
    """Format `now` as a Unix time if the old value was one, since Dendron reads nothing else."""
    if isinstance(old, str) and old.isdecimal() and len(old) in {10, 13}:
        return str(int(now.timestamp() * 10 ** (len(old) - 10)))
    return format_time(now)


def stem(path: str) -> str:
    """The file name without its extension."""
    return path.rpartition("/")[2].rpartition(".")[0]


def clean_tags(tags: list[str]) -> list[str]:
    """The distinct tags, in lower case and without a leading `#`."""
    return list(dict.fromkeys(filter(None, (tag.lstrip("#").strip().lower() for tag in tags))))


def free_names(folder: Path, name: str) -> Iterator[str]:
    """`name`, `name-2`, `name-3` and so on, starting at a free name found by binary search."""

    def numbered(number: int) -> str:
        return name if number == 1 else f"{name}-{number}"

    def taken(number: int) -> bool:
        return os.path.lexists(f"{folder}/{numbered(number)}.md")

    last_taken, free = 0, 1
    while taken(free):
        last_taken, free = free, free * 2
    while free - last_taken > 1:
        middle = (last_taken + free) // 2
        last_taken, free = (middle, free) if taken(middle) else (last_taken, middle)
    return map(numbered, itertools.count(free))
