"""What a check is given, and what it reports."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from memd.agents.install import Machine
from memd.memory.admin.status import Status
from memd.memory.core import Memory

State = Literal["ok", "fixed", "skipped", "warning", "problem"]


@dataclass
class Patient:
    """`memory` is this process's own, and its index stays closed: the daemon has that."""

    memory: Memory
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
