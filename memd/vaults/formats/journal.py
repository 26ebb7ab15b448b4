"""Claude Journal: every entry of a project in one `journal.md`, which only grows."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import msgspec

from memd.entries import markdown, splice
from memd.entries.journal import CONFLICT_MARKER, TYPES, Block, format_block, split_journal
from memd.entries.model import Draft, Entry, Parsed, Problem, Revision, digest
from memd.entries.times import format_time, parse_time
from memd.errors import InvalidError, NotFoundError
from memd.host import files
from memd.vaults.formats.markdown import plain_text
from memd.vaults.formats.protocol import Source

FILE = "journal.md"
_CLOSED = b"\n---\n"
_ENTRY_START = re.compile(rb"\n---\r?\n(## \[\d{4}-\d\d-\d\dT[\d:]{8}Z\]) \w+\r?\n")
_RESUME_WINDOW = 256 * 1024


class Journal:
    """An entry has a time, a type and content. Its id is made from them and the journal's id."""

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
        line, counted = 1, 0
        for entry_id, block in _identified(source):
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
        if marker := CONFLICT_MARKER.search(text):
            cause = "git conflict markers; remove them, and keep a `---` line after each entry"
            parsed.problems.append(Problem(text.count("\n", 0, marker.start()) + 1, cause))
        if text.strip() and not parsed.entries:
            parsed.problems.append(Problem(1, "no entry; each opens with `## [TIME] TYPE`"))
        return parsed

    def resume_at(self, content: bytes) -> int:
        """Before the entries of the last second: the last may be unfinished, or repeated."""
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
        for found, block in _identified(source):
            if found == entry_id:
                return block.start + source.text.startswith("\ufeff", block.start), block.end
        raise NotFoundError(f"{entry_id} is no longer in {source.root / source.path}.")

    def revise(self, source: Source, revision: Revision, now: datetime) -> str:
        _refuse_extras(revision, allowed={"body", "type"})
        old = next(split_journal(source.text))
        kind = _type(revision.type) if revision.type else old.type
        content = old.content if revision.body is None else revision.body
        return splice.like(source.text, format_block(old.time, kind, content))

    def publish(self, root: Path, path: str, text: str) -> None:
        file = root / path
        with files.locked(file.parent):
            ending = _ending(file)
            addition = plain_text(text).encode(errors="surrogateescape")
            if ending.strip() and not ending.replace(b"\r", b"").endswith(_CLOSED):
                unclosed = not ending.rstrip().endswith(b"\n---")
                addition = (b"\n" + _CLOSED if unclosed else b"\n") + addition
            crlf = ending.endswith(b"\r\n")
            files.append(file, addition.replace(b"\n", b"\r\n") if crlf else addition)


def _identified(source: Source) -> Iterator[tuple[str, Block]]:
    journal = (source.root / source.path).parent.name
    seen: Counter[str] = Counter()
    for block in split_journal(source.text):
        # Of the words alone, so that an editor that tidies spaces on saving changes no id.
        words = " ".join(unicodedata.normalize("NFC", block.content).split())
        mark = digest(journal, block.time, block.type, words)[:8]
        entry_id = f"{block.time[:10]}-{mark}"
        seen[entry_id] += 1
        yield (entry_id if seen[entry_id] == 1 else f"{entry_id}-{seen[entry_id]}"), block


def _ending(file: Path) -> bytes:
    try:
        with file.open("rb") as opened:
            opened.seek(max(os.fstat(opened.fileno()).st_size - 64, 0))
            return opened.read()
    except FileNotFoundError:
        return b""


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
