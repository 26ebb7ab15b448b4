"""What a check is given, and what it reports."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from memd.access.store import Store
from memd.agents.install import Machine
from memd.memory.status import Status
from memd.sync import Sync

State = Literal["ok", "fixed", "skipped", "warning", "problem"]


@dataclass
class Installation:
    """What the checks examine. They reach the index only through the daemon."""

    store: Store
    sync: Sync
    machine: Machine
    cwd: str
    status: Status | None = None  # what the daemon said, if it answered


@dataclass(frozen=True)
class Finding:
    """A warning or a problem names its remedy. A `fix` never changes a note or a setting."""

    state: State
    message: str
    fix: Callable[[], object] | None = None


NO_DAEMON = Finding("skipped", "This check needs the daemon.")
