"""memd's records of conversations: one file for each conversation, one entry for each turn."""

import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import NoReturn

from memd.entries import markdown
from memd.entries.citations import Citation, find_citations
from memd.entries.model import Draft, Entry, Parsed, Problem, Revision, digest
from memd.entries.times import format_time, parse_time
from memd.entries.turns import Turn, find_turn, parse_steps, split_turns
from memd.errors import InvalidError, NotFoundError
from memd.host import files
from memd.vaults.formats.jotbook import Jotbook
from memd.vaults.formats.protocol import Source

_SUMMARY_PREFIX = "entries/conversation-"  # memd 0.2 kept a conversation as one Jotbook entry


class Conversations(Jotbook):
    """Only memd adds to a record. A turn can be forgotten and restored, but not edited."""

    name = "conversations"
    max_bytes = 512 * 1024 * 1024
    many_per_file = True

    def recognises(self, root: Path) -> bool:
        return False

    def parse(self, source: Source) -> Parsed:
        text = source.text
        if source.path.startswith(_SUMMARY_PREFIX) and text:
            return super().parse(source)
        parsed = Parsed([], [])
        line, counted = 1, 0
        for turn, _, body, end in split_turns(text):
            line += text.count("\n", counted, body)
            counted = body
            try:
                turn.time = format_time(parse_time(turn.time))
            except ValueError as error:
                turn.time = source.modified
                parsed.problems.append(Problem(line, f"the turn's time {error}"))
            parsed.entries.append(_entry(turn, text[body:end].rstrip(), line))
        return parsed

    def resume_at(self, content: bytes) -> int:
        """The start of the last turn, which may still grow."""
        return 0 if content.startswith(b"---") else content.rfind(b"\n## ") + 1

    def span(self, source: Source, entry_id: str) -> tuple[int, int]:
        if source.path.startswith(_SUMMARY_PREFIX):
            return super().span(source, entry_id)
        if found := find_turn(source.text, entry_id):
            return found.start, found.end
        raise NotFoundError(f"{entry_id} is no longer in {source.root / source.path}.")

    def publish(self, root: Path, path: str, text: str) -> None:
        """Put turns into a record, before the first turn that is later than they are."""
        file = root / path
        time = next((each.turn.time for each in split_turns(text)), "")
        with files.locked(file.parent):
            record = read_record(file)
            later = (each.start for each in split_turns(record) if each.turn.time > time)
            position = next(later, len(record))
            write_record(file, record, record[:position] + text + record[position:])

    def render(self, draft: Draft, name: str, now: datetime) -> str:
        _refuse()

    def placements(self, root: Path, draft: Draft, now: datetime) -> Iterator[tuple[str, str]]:
        _refuse()

    def revise(self, source: Source, revision: Revision, now: datetime) -> str:
        _refuse()


def read_record(file: Path) -> str:
    """A record's text, which is empty if there is no such file."""
    return file.read_bytes().decode(errors="surrogateescape") if os.path.exists(file) else ""


def read_ending(file: Path, turn_ids: Iterable[str]) -> str:
    """The end of a record, which has its last turn and any of these. Only that part is decoded."""
    content = file.read_bytes() if os.path.exists(file) else b""
    mentions = (content.find(turn_id.encode()) for turn_id in turn_ids)
    first = min((each for each in mentions if each >= 0), default=len(content))
    return content[content.rfind(b"\n## ", 0, first) + 1 :].decode(errors="surrogateescape")


def write_record(file: Path, before: str, after: str) -> None:
    """Durably replace `before`, which is a record or its end. Hold its folder's lock."""
    if before and after.startswith(before):
        files.append(file, after[len(before) :].encode(errors="surrogateescape"))
    else:
        record = read_record(file).removesuffix(before) + after
        files.replace(file, record.encode(errors="surrogateescape"), 0o600)


def _entry(turn: Turn, body: str, line: int) -> Entry:
    steps = parse_steps(body)
    title = markdown.opening_words(steps[0].text) if steps else ""
    changed = [Citation(step.text) for step in steps if step.kind == "Changed"]
    return Entry(
        id=turn.id,
        type="conversation",
        title=title or turn.id,
        body=body,
        created=turn.time,
        updated=turn.time,
        version=digest(turn.agent, turn.conversation, turn.folder, turn.branch, body),
        line=line,
        agent=turn.agent,
        conversation=turn.conversation,
        folder=turn.folder,
        branch=turn.branch,
        citations=tuple(dict.fromkeys([*changed, *find_citations(body)])),
    )


def _refuse() -> NoReturn:
    raise InvalidError(
        "records of conversations cannot be written or edited. `memctl move` copies a turn into "
        "a note, and `memctl forget` removes it."
    )
