"""Jotbook's `.claude-memory/`, which is also the layout of memd's own vaults."""

from datetime import datetime
from pathlib import Path

from memd.entries import markdown, splice
from memd.entries.header import Note, read_note
from memd.entries.model import Draft, Entry, Problem
from memd.entries.times import format_time
from memd.entries.verbatim import plain_text
from memd.vaults.formats.markdown import Markdown, stem
from memd.vaults.formats.protocol import Source

FOLDER = ".claude-memory"
_REQUIRED = ("id", "type", "title")
_LISTS = ("links", "evidence", "supersedes", "resolves")
_ALLOWED = frozenset({*_REQUIRED, *_LISTS, "author", "tags", "created", "updated"})
_LEGACY = frozenset({"status", "assigned_to", "blocks", "manual", "verified"})


class Jotbook(Markdown):
    """Each file in `entries/` is one entry, whose id is the file's name."""

    name = "jotbook"
    inbox = "entries"
    updated_keys = ("updated",)

    def recognises(self, root: Path) -> bool:
        laid_out = (root / self.inbox).is_dir() and (root / "memory.json").is_file()
        return root.name == FOLDER or laid_out

    def enters(self, folder: str) -> bool:
        return folder == self.inbox

    def holds(self, path: str) -> bool:
        return path.startswith(f"{self.inbox}/") and path.lower().endswith(".md")

    def adapt(self, note: Note, source: Source) -> None:
        """Add nothing: a Jotbook entry has all of its fields in its frontmatter."""

    def entry_of(self, note: Note, source: Source) -> Entry:
        entry = super().entry_of(note, source)
        entry.id = stem(source.path)
        _check(note, entry.id)
        entry.stub = _stub(note, entry, source)
        if note.header is None and not note.problems:
            note.problems.append(Problem(1, "no frontmatter; add `id`, `type` and `title`"))
        return entry

    def implied_title(self, note: Note) -> str:
        return markdown.first_heading(note.body, deepest=6)

    def implied_tags(self, note: Note) -> list[str]:
        return []

    def header_of(self, draft: Draft, name: str, now: datetime) -> dict[str, splice.Value]:
        return {"id": name, **super().header_of(draft, name, now)}

    def with_upkeep(
        self, changes: dict[str, splice.Value], source: Source, now: datetime
    ) -> dict[str, splice.Value]:
        note = read_note(plain_text(source.text))
        entry = super().entry_of(note, source)
        required = {"id": stem(source.path), "type": entry.type, "title": entry.title}
        missing = {key: value for key, value in required.items() if not note.text(key)}
        return {**missing, **changes, "updated": format_time(now)}


def _check(note: Note, entry_id: str) -> None:
    if note.header is None:
        return
    for key in _REQUIRED:
        if not note.text(key):
            note.report(key, f"missing required field: {key}")
    if note.text("id") not in {"", entry_id}:
        note.report("id", "`id` differs from the file name, which is used instead")
    for key in note.fields:
        if key not in _ALLOWED:
            note.report(key, f"{'legacy v1' if key in _LEGACY else 'unknown'} field: {key[:60]}")


def _stub(note: Note, entry: Entry, source: Source) -> dict[str, object]:
    stub: dict[str, object] = {"id": entry.id, "type": entry.type, "title": entry.title}
    stub |= {"author": entry.author, "tags": note.items("tags")}
    for key in _LISTS:
        written = note.fields.get(key)
        mappings = isinstance(written, list) and any(isinstance(each, dict) for each in written)
        stub[key] = written if mappings else note.items(key)
    for key, time in (("created", entry.created), ("updated", entry.updated)):
        unreadable = any(problem.cause.startswith(f"`{key}`") for problem in note.problems)
        stub[key] = time if note.text(key) and not unreadable else None
    stub |= {"file": source.path, "_warnings": [problem.cause for problem in note.problems]}
    return {key: value for key, value in stub.items() if value}
