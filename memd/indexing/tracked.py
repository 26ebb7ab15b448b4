"""What is known of one vault's place in the index, and what has been asked for it."""

import math
import os
from dataclasses import dataclass, field

from memd.entries.model import Problem
from memd.vaults.vault import Vault

FILES_AT_ONCE = 150  # more are a re-index, which goes on in the background


@dataclass(eq=False)
class Tracked:
    """Times are those of the monotonic clock, so that a jump of the other changes nothing."""

    vault: Vault
    root: tuple[int, ...] | None = None  # the identity of the folder that was scanned
    trouble: str | None = None  # why it is unavailable
    unwatched: str | None = None  # why it is polled
    problems: list[tuple[str, Problem]] = field(default_factory=list)
    scanned: bool = False  # whether all of it has been in the index since that was opened
    backlog: int = 0
    next_scan: float = math.inf
    rests_until: float = 0
    # Requests are numbered, so that a reader can wait for those made before it came.
    asked: int = 0
    written: int = 0  # the last request for a file that memd wrote
    first_scan: int = 1  # the first and the last request for all of the vault
    last_scan: int = 1
    done: int = 0  # up to here they are searchable, or in the backlog
    whole: int = 0  # up to here they are searchable

    @property
    def is_current(self) -> bool:
        """Whether the index holds the vault as it was a moment ago."""
        return self.scanned and not self.backlog and not self.trouble

    @property
    def is_in_doubt(self) -> bool:
        """Whether the root calls for a scan. No event tells of one that is created or replaced."""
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
    """Tells the folder at a vault's path from any other, and from itself with other rights."""
    try:
        status = os.stat(vault.path)
    except OSError:
        return ()
    return status.st_dev, status.st_ino, status.st_mode
