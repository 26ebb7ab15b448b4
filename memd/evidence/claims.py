"""The types for an entry's citations of code, and for that code's drift."""

from typing import Literal, NamedTuple

import msgspec

from memd.entries.citations import Citation
from memd.evidence.statements import Statement


class Claim(NamedTuple):
    """One version of an entry, with the places that it cites."""

    key: str  # the same for every version of the entry
    version: str  # changes with the entry's content or its `updated`
    path: str  # the entry's file, absolute
    updated: float  # seconds since the epoch
    citations: tuple[Citation, ...]
    line: int | None = None  # where the entry starts, if its file holds many
    statement: Statement | None = None


class Drift(msgspec.Struct, frozen=True):
    """A citation that no longer matches the code."""

    citation: str
    state: Literal["changed", "gone", "moved"]
    now: str | None = None  # the new place, if it has one
    diff: str = ""

    @property
    def is_stale(self) -> bool:
        return self.state != "moved"

    @property
    def change(self) -> str:
        """The state and the diff without line numbers, which any edit above the lines shifts."""
        return "\n".join([self.state, *(line for line in self.diff.split("\n") if line[:1] != "@")])
