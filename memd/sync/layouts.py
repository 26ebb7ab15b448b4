"""Which files belong in each of the two repositories. No others are committed or checked out."""

import re
from typing import NamedTuple

from memd.host.files import TEMPORARY_PREFIX
from memd.vaults.formats.journal import FILE as JOURNAL_FILE
from memd.vaults.formats.journal import KEPT_IDS
from memd.vaults.private import INHERITS, OWNER_FILE

IGNORE_FILE = ".gitignore"

# One component of a path. A leading dot is refused, which rules out `..`, `.git` and temporary
# files.
_PART = r"(?!\.)[^/\x00-\x1f\ud800-\udfff]+"


class Layout(NamedTuple):
    """One kind of repository. A new one starts with the files in `seed` and with `config`."""

    name: str
    notes: re.Pattern[str]
    seed: dict[str, bytes]
    config: dict[str, str]
    remote_command: str

    def holds(self, name: str) -> bool:
        """Whether the file with this path, relative to the root, belongs in the repository."""
        return name == IGNORE_FILE or bool(self.notes.fullmatch(name))

    def is_journal(self, name: str) -> bool:
        """Whether the file holds many entries, and so is merged entry by entry."""
        return self is JOURNAL and name.endswith(f"/{JOURNAL_FILE}")

    def is_line_set(self, name: str) -> bool:
        """Whether the file's lines are independent, so that it is merged line by line."""
        return name == IGNORE_FILE or (self is JOURNAL and name.endswith(f"/{KEPT_IDS}"))


JOURNAL = Layout(
    name="journal",
    notes=re.compile(rf"{_PART}/(?:{re.escape(JOURNAL_FILE)}|{re.escape(KEPT_IDS)})"),
    seed={IGNORE_FILE: b"*.db\n*.db-wal\n*.db-shm\n", f"global/{JOURNAL_FILE}": b""},
    config={"user.name": "Claude Journal", "user.email": "journal@claude.local"},
    remote_command="memctl init --format journal --remote URL",
)
PRIVATE = Layout(
    name="private",
    notes=re.compile(
        rf"(?:global|projects/{_PART})/"
        rf"(?:entries/{_PART}\.md|assets(?:/{_PART})+|{INHERITS}/{_PART}|{re.escape(OWNER_FILE)})"
    ),
    seed={IGNORE_FILE: f"memory.json\n{TEMPORARY_PREFIX}*\n".encode()},
    config={},
    remote_command="memctl sync --remote URL",
)
