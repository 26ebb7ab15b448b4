"""Memcrate: three context files, a log for each work session, and free-form notes."""

import os
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from memd.entries import markdown
from memd.entries.header import Note
from memd.entries.model import Entry
from memd.entries.times import format_time
from memd.vaults.formats.markdown import Markdown, stem
from memd.vaults.formats.protocol import Source

MARKER = ".memcrate"
SESSIONS = "Core/Sessions"
CONTEXT = {
    "profile": "Core/Context/Profile.md",
    "projects": "Core/Context/Projects.md",
    "state": "Core/Context/Current State.md",
}
EXAMPLE_SECTION = "Example Project"
_UNSET_DATE = "YYYY-MM-DD"


class Memcrate(Markdown):
    """Plain Markdown, in which context files and session logs have a meaning of their own."""

    name = "memcrate"
    inbox = "Inbox"

    def recognises(self, root: Path) -> bool:
        return is_memcrate(str(root))

    def entry_of(self, note: Note, source: Source) -> Entry:
        if note.text("last_updated") == _UNSET_DATE:
            del note.fields["last_updated"]
        if source.path in CONTEXT.values():
            note.body = _without_guidance(note.body)
            note.fields.setdefault("type", "context")
        elif source.path.startswith(f"{SESSIONS}/") and not stem(source.path).endswith("README"):
            note.fields.setdefault("type", "session")
            if day := re.match(r"\d{4}-\d\d-\d\d", stem(source.path)):
                note.fields.setdefault("date", day[0])
        entry = super().entry_of(note, source)
        if entry.type == "session" and (clock := note.text("time")):
            entry.created = entry.updated = _at_local_time(entry.created, clock)
        return entry

    def implied_title(self, note: Note) -> str:
        return note.text("outcome") or super().implied_title(note)


def is_memcrate(folder: str) -> bool:
    """Whether a folder has Memcrate's marker or its profile."""
    return any(os.path.isfile(f"{folder}/{name}") for name in (MARKER, CONTEXT["profile"]))


def label(name: str) -> str:
    """A project's or topic's name without case, spaces, dots or hyphens, as Memcrate matches it."""
    return re.sub(r"[\s.-]", "", name.casefold())


def _without_guidance(body: str) -> str:
    body = markdown.without_comments(body)
    for title, start, end in markdown.sections(body):
        if title == EXAMPLE_SECTION:
            return body[:start] + "\n" * body.count("\n", start, end) + body[end:]
    return body


def _at_local_time(day: str, clock: str) -> str:
    with suppress(ValueError, OverflowError):
        return format_time(datetime.fromisoformat(f"{day[:10]}T{clock.zfill(5)}"))
    return day
