"""What a repository already knows: its decision records, and its files for other agents."""

import re
from pathlib import Path

from memd.entries.header import Note
from memd.entries.model import TEMPLATE, Entry, Parsed
from memd.entries.rules import split_globs
from memd.vaults.formats import decisions
from memd.vaults.formats.markdown import stem
from memd.vaults.formats.protocol import Source
from memd.vaults.formats.read_only import ReadOnly

NAME = "repository"
CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")
AGENTS_FILE = "AGENTS.md"
INSTRUCTION_FILES = (*CLAUDE_FILES, AGENTS_FILE)
CURSOR_RULES = ".cursor/rules"
_DOCS = r"\.?(?:docs?|documentation|architecture|design)(?:/[^/.][^/]*)?"
_HOLDING = (
    rf"(?:(?:{_DOCS}/|\.github/)?{decisions.FOLDER}|memory-bank|\.serena/memories|{CURSOR_RULES})"
)
_HOLDS = re.compile(rf"(?i){_HOLDING}(?:/[^/.][^/]*)+")
_LEADS_ON = re.compile(rf"(?i){_HOLDING}|{_DOCS}|\.(?:claude|cursor|github|serena)")


class RepositoryDocuments(ReadOnly):
    """A few known places in a checkout. The id is the file's path in the checkout."""

    name = NAME
    read_only_because = "A repository's own documents are read-only to memd."

    def recognises(self, root: Path) -> bool:
        return False  # someone who adds a checkout as a vault wants all of its Markdown

    def enters(self, folder: str) -> bool:
        return bool(_LEADS_ON.fullmatch(folder) or _HOLDS.fullmatch(folder))

    def holds(self, path: str) -> bool:
        is_in_known_place = path in INSTRUCTION_FILES or _HOLDS.fullmatch(path) is not None
        return is_in_known_place and super().holds(path)

    def parse(self, source: Source) -> Parsed:
        # These files follow other tools' rules. Cursor's frontmatter, for one, is not valid YAML.
        return Parsed(super().parse(source).entries, [])

    def adapt(self, note: Note, source: Source) -> None:
        path = source.path
        if path in INSTRUCTION_FILES:
            note.fields["type"] = "instructions"
        elif path.startswith(f"{CURSOR_RULES}/"):
            is_always_on = note.text("alwaysapply").lower() == "true"
            note.fields["type"] = "convention" if is_always_on else "rule"
        elif not decisions.is_record(path):
            note.fields["type"] = "note"
        elif decisions.is_template(stem(path)):
            note.fields = {"type": TEMPLATE, "title": stem(path)}
        else:
            note.fields["type"] = "decision"
            decisions.adapt(note)

    def entry_of(self, note: Note, source: Source) -> Entry:
        entry = super().entry_of(note, source)
        # What came with a clone must not hide an entry of the user's.
        entry.supersedes, entry.resolves = [], []
        if source.path.startswith(f"{CURSOR_RULES}/"):
            entry.globs = split_globs(entry.properties.get("globs", ""))
        return entry

    def implied_tags(self, note: Note) -> list[str]:
        return []  # in a repository, `#name` is a channel or an anchor
