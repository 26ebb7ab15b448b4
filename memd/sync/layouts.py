"""What belongs in each of the two repositories. Nothing else is committed or checked out."""

import re
from typing import NamedTuple

from memd.host.files import TEMPORARY_PREFIX
from memd.vaults.private import INHERITS

IGNORE_FILE = ".gitignore"
JOURNAL_FILE = "journal.md"

# One part of a path. A leading dot marks a way out, git's own folder or a half-written file.
_PART = r"(?!\.)[^/\x00-\x1f\ud800-\udfff]+"


class Layout(NamedTuple):
    """One kind of repository. `seed` and `config` are what a new one starts with."""

    name: str
    notes: re.Pattern[str]
    seed: dict[str, bytes]
    config: dict[str, str]
    remote_command: str

    def holds(self, name: str) -> bool:
        """Whether a file belongs here, by its path below the root."""
        return name == IGNORE_FILE or bool(self.notes.fullmatch(name))


JOURNAL = Layout(
    name="journal",
    notes=re.compile(rf"{_PART}/{re.escape(JOURNAL_FILE)}"),
    seed={IGNORE_FILE: b"*.db\n*.db-wal\n*.db-shm\n", f"global/{JOURNAL_FILE}": b""},
    config={"user.name": "Claude Journal", "user.email": "journal@claude.local"},
    remote_command="memctl init --format journal --remote URL",
)
PRIVATE = Layout(
    name="private",
    notes=re.compile(
        rf"(?:global|projects/{_PART})/"
        rf"(?:entries/{_PART}\.md|assets(?:/{_PART})+|{INHERITS}/{_PART})"
    ),
    seed={IGNORE_FILE: f"memory.json\n{TEMPORARY_PREFIX}*\n".encode()},
    config={},
    remote_command="memctl sync --remote URL",
)
