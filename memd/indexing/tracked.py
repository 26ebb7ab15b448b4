"""The indexing state of one vault, and the pending request to scan it."""

import math
import os
from dataclasses import dataclass, field

from memd.entries.model import Problem
from memd.vaults.vault import Vault

FILES_AT_ONCE = 150  # more are a re-index, which goes on in the background


@dataclass(eq=False)
class Tracked:
    """One vault's progress. Times are monotonic, so setting the system clock has no effect."""

    vault: Vault
    root: tuple[int, ...] | None = None  # the identity of the folder that was scanned
    trouble: str | None = None  # why it is unavailable
    unwatched: str | None = None  # why it is polled
    problems: list[tuple[str, Problem]] = field(default_factory=list)
    scanned: bool = False  # whether a full scan has finished since the index was opened
    backlog: int = 0
    next_scan: float = math.inf
    rests_until: float = 0
    # Requests are numbered, so that a reader can wait for those that were made before it arrived.
    asked: int = 0
    written: int = 0  # the last request for a file that memd wrote
    first_scan: int = 1  # the first and the last request for a full scan
    last_scan: int = 1
    done: int = 0  # the files of all requests up to this one are searchable or in the backlog
    whole: int = 0  # the files of all requests up to this one are searchable

    @property
    def is_current(self) -> bool:
        """Whether the index holds the vault as it was a moment ago."""
        return self.scanned and not self.backlog and not self.trouble

    @property
    def is_in_doubt(self) -> bool:
        """Whether the root folder needs a scan. No event reports its creation or replacement."""
        if self.root is None:
            return False
        return self.root != identity(self.vault) or bool(self.root and self.trouble)


@dataclass
class ScanRequest:
    """The paths of one vault that are to be compared with the disk."""

    tracked: Tracked
    number: int = 0
    noticed: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)
    noticed_due: float = math.inf
    written_due: float = math.inf

    @property
    def due(self) -> float:
        return min(self.noticed_due, self.written_due)


def identity(vault: Vault) -> tuple[int, ...]:
    """A value that changes when the vault's folder is replaced or its permissions change."""
    try:
        status = os.stat(vault.path)
    except OSError:
        return ()
    return status.st_dev, status.st_ino, status.st_mode
