"""Claude Journal, which appends every entry of a project to one `journal.md`."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import msgspec

from memd.entries import markdown, splice
from memd.entries.journal import (
    CONFLICT_MARKER,
    TYPES,
    Block,
    escaped,
    format_block,
    is_prose,
    split_journal,
)
from memd.entries.model import Draft, Entry, Parsed, Problem, Revision, digest
from memd.entries.times import format_time, parse_time
from memd.entries.verbatim import BOM, carry_over, like, shown
from memd.errors import InvalidError, NotFoundError
from memd.host import files
from memd.vaults.formats.protocol import Source

FILE = "journal.md"
KEPT_IDS = "ids.txt"  # a line for each edit: the id of the new content, and the id to keep
_KEPT_ID = re.compile(r"^([\w-]+) ([\w-]+)$", re.MULTILINE)
_CLOSED = "\n---\n"
_ENTRY_START = re.compile(rb"\n---\r?\n(## \[\d{4}-\d\d-\d\dT[\d:]{8}Z\]) \w+\r?\n")
_RESUME_WINDOW = 256 * 1024


class Place(msgspec.Struct):
    """A forgotten entry's position: its neighbours' ids, and the characters between it and each."""

    previous: str = ""
    gap_above: int = 0
    following: str = ""
    gap_below: int = 0


class Journal:
    """An entry has a time, a type and content. Its id is derived from them, and survives edits."""

    name = "journal"
    inbox = ""
    max_bytes = 512 * 1024 * 1024
    many_per_file = True

    def recognises(self, root: Path) -> bool:
        if (root / "global" / FILE).is_file():
            return True
        return (root / FILE).is_file() and (root.parent / "global" / FILE).is_file()

    def enters(self, folder: str) -> bool:
        return "/" not in folder

    def holds(self, path: str) -> bool:
        return path.rpartition("/")[2] == FILE

    def parse(self, source: Source) -> Parsed:
        text = source.text
        parsed = Parsed([], [])
        line, counted, end = 1, 0, 0

        def report_prose(until: int) -> None:
            if 0 < end < until and is_prose(text[end:until]):
                cause = "text outside any entry is not searched; put `## [TIME] TYPE` above it"
                parsed.problems.append(Problem(line + text.count("\n", counted, end), cause))

        for entry_id, block in _identified(source):
            report_prose(block.start)
            end = block.end
            line += text.count("\n", counted, block.start)
            counted = block.start
            try:
                time = format_time(parse_time(block.time))
            except ValueError as error:
                time = source.modified
                parsed.problems.append(Problem(line, f"the entry's time {error}"))
            title = markdown.opening_words(block.content) or block.type
            stub = {"id": entry_id, "type": block.type.lower(), "title": title, "created": time}
            parsed.entries.append(
                Entry(
                    **stub,  # type: ignore[arg-type]
                    body=block.content,
                    updated=time,
                    version=digest(block.time, block.type, block.content),
                    line=line + 1 + text.startswith("\n\n", text.find("\n", block.start)),
                    stub={**stub, "file": source.path},
                )
            )
        report_prose(len(text))
        if marker := CONFLICT_MARKER.search(text):
            cause = "git conflict markers; remove them, and keep a `---` line after each entry"
            parsed.problems.append(Problem(text.count("\n", 0, marker.start()) + 1, cause))
        if text.strip() and not parsed.entries:
            parsed.problems.append(Problem(1, "no entry; each opens with `## [TIME] TYPE`"))
        return parsed

    def resume_at(self, content: bytes) -> int:
        """The offset of the first entry that has the same time as the last one.

        The last entry may be unfinished, and identical entries are numbered to tell them apart.
        """
        starts = list(_ENTRY_START.finditer(content, max(len(content) - _RESUME_WINDOW, 0)))
        return next((each.start(1) for each in starts if each[1] == starts[-1][1]), 0)

    def render(self, draft: Draft, name: str, now: datetime) -> str:
        _refuse_extras(draft, allowed={"title", "body", "type"})
        opens_with_title = draft.body.startswith(draft.title)
        parts = [draft.body] if opens_with_title else filter(None, [draft.title, draft.body])
        return format_block(format_time(now), _type(draft.type or "insight"), "\n\n".join(parts))

    def placements(self, root: Path, draft: Draft, now: datetime) -> Iterator[tuple[str, str]]:
        yield FILE, self.render(draft, FILE, now)

    def span(self, source: Source, entry_id: str) -> tuple[int, int]:
        for found, block in _identified(source, day=entry_id[:10]):
            if found == entry_id:
                return _start(source.text, block), block.end
        raise NotFoundError(f"{entry_id} is no longer in {source.root / source.path}.")

    def revise(self, source: Source, revision: Revision, now: datetime) -> str:
        _refuse_extras(revision, allowed={"body", "type"})
        text = shown(source.text)
        old = next(split_journal(text))
        if revision.body is not None and old.content:
            place = (text, old.below_header, old.rule)
            has_bare_rule = "\n---\n" in text[: old.rule]
            text = splice.with_body(*place, revision.body)
            # A rule that Claude Journal wrote bare stays so, if the entry still reads back whole.
            if not has_bare_rule or [b.content for b in split_journal(text)] != [revision.body]:
                text = splice.with_body(*place, escaped(revision.body))
        elif revision.body:
            text = format_block(old.time, old.type, revision.body)
        if revision.type:
            kind = text.partition("\n")[0].rindex(old.type)
            text = text[:kind] + _type(revision.type) + text[kind + len(old.type) :]
        return carry_over(source.text, text)

    def publish(self, root: Path, path: str, text: str) -> None:
        file = root / path
        with files.locked(file.parent):
            ending = _ending(file, 64)
            addition = shown(text)
            if not ending.replace("\r", "").endswith(_CLOSED):
                addition = _closing(_ending(file, _RESUME_WINDOW)) + addition
            files.append(file, like(ending[-2:], addition).encode())

    def keep_id(self, edited: Source, span: tuple[int, int], entry_id: str) -> None:
        """Make the entry at `span` keep its id. Call it before the edited journal is saved."""
        text, folder = edited.text, (edited.root / edited.path).parent
        own = _content_id(folder.name, next(split_journal(text[slice(*span)])))
        others = _identified(edited, day=entry_id[:10])
        # If another entry has the same content, it would be given this id too.
        is_copy = sum(_content_id(folder.name, block) == own for _, block in others) > 1
        if not is_copy and _kept_ids(folder).get(own, own) != entry_id:
            line = f"{own} {entry_id}\n".encode()
            if (folder / KEPT_IDS).exists():
                files.append(folder / KEPT_IDS, line)
            else:  # unlike an append, this leaves no empty file on a full disk
                files.create(folder, [(KEPT_IDS, line)])

    def place_of(self, source: Source, span: tuple[int, int]) -> Place:
        """Where the entry at `span` stands among the others."""
        journal, place = (source.root / source.path).parent.name, Place()
        blocks = list(split_journal(source.text))
        number = next(n for n, block in enumerate(blocks) if block.end == span[1])
        place.gap_above, place.gap_below = span[0], len(source.text) - span[1]
        for above in blocks[:number][-1:]:
            place.previous, place.gap_above = _content_id(journal, above), span[0] - above.end
        for below in blocks[number + 1 :][:1]:
            place.following, place.gap_below = _content_id(journal, below), below.start - span[1]
        return place

    def with_entry(self, source: Source, entry: str, place: Place) -> str:
        """The journal with a forgotten entry back between its neighbours, or else in time order."""
        text, journal = source.text, (source.root / source.path).parent.name
        blocks, time = list(split_journal(text)), next(split_journal(entry)).time

        def find(wanted: str) -> int | None:
            same_day = ((n, b) for n, b in enumerate(blocks) if b.time[:10] == wanted[:10])
            return next((n for n, b in same_day if _content_id(journal, b) == wanted), None)

        previous = find(place.previous) if place.previous else -1
        following = find(place.following)
        if previous is None:
            slot = len(blocks) if following is None else following
            while slot and blocks[slot - 1].time > time:
                slot -= 1
        else:
            slot = previous + 1
            while slot < len(blocks) and slot != following and blocks[slot].time < time:
                slot += 1
        first = blocks[slot - 1].end if slot else int(text.startswith(BOM))
        last = _start(text, blocks[slot]) if slot < len(blocks) else len(text)
        if previous == slot - 1:
            at = min((first if slot else 0) + place.gap_above, last)
        else:
            at = last - place.gap_below if slot == following else last
        if at < len(text):
            at = max(text.rfind("\n", 0, max(at, 0)) + 1, first)
            entry += like(entry, _closing(entry))
        above = text[blocks[slot - 1].start : at] if slot else ""
        return text[:at] + like(text, _closing(above)) + entry + text[at:]


def _identified(source: Source, day: str = "") -> Iterator[tuple[str, Block]]:
    """Each entry with its id, or only the entries of one day."""
    folder = (source.root / source.path).parent
    journal, kept = folder.name, _kept_ids(folder)
    seen: Counter[str] = Counter()
    for block in split_journal(source.text):
        if block.time.startswith(day):
            entry_id = _content_id(journal, block)
            entry_id = kept.get(entry_id, entry_id)
            seen[entry_id] += 1
            yield (entry_id if seen[entry_id] == 1 else f"{entry_id}-{seen[entry_id]}"), block


def _content_id(journal: str, block: Block) -> str:
    # Only the words count, so that an editor that tidies spaces on saving changes no id.
    content = block.content if block.content.isascii() else shown(block.content)
    words = " ".join(unicodedata.normalize("NFC", content).split())
    return f"{block.time[:10]}-{digest(journal, block.time, block.type, words)[:8]}"


def _kept_ids(folder: Path) -> dict[str, str]:
    try:
        return dict(_KEPT_ID.findall((folder / KEPT_IDS).read_text("utf-8", "replace")))
    except FileNotFoundError:
        return {}


def _start(text: str, block: Block) -> int:
    """The offset at which an entry starts, after the file's byte order mark if there is one."""
    return block.start + text.startswith(BOM, block.start)


def _closing(text: str) -> str:
    """The text to append to a journal so that its last entry is closed by a rule."""
    if not text.removeprefix(BOM).strip():
        return ""
    blocks = list(split_journal(text))
    is_closed = blocks[-1].rule < blocks[-1].end if blocks else text.rstrip().endswith("\n---")
    return ("" if text.endswith("\n") else "\n") + ("" if is_closed else _CLOSED)


def _ending(file: Path, size: int) -> str:
    try:
        with file.open("rb") as opened:
            opened.seek(max(os.fstat(opened.fileno()).st_size - size, 0))
            return opened.read().decode(errors="replace")
    except FileNotFoundError:
        return ""


def _type(kind: str) -> str:
    if kind not in TYPES:
        raise InvalidError(f"`type` {kind!r} does not fit a journal. Use {', '.join(TYPES)}.")
    return kind


def _refuse_extras(change: Draft | Revision, allowed: set[str]) -> None:
    for key, value in msgspec.structs.asdict(change).items():
        if value and key not in allowed:
            raise InvalidError(
                f"a journal entry cannot hold `{key}`: it has only a time, a type and text. "
                "Leave that out, or write to another vault."
            )
