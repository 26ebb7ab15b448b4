"""Which entries a read may return, said without any query."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Shadowed(NamedTuple):
    """The vaults of other worktrees. They are mostly copies, so it is the rest that is listed."""

    vaults: frozenset[str] = frozenset()
    spared: frozenset[int] = frozenset()

    def hides(self, vault: str, key: int) -> bool:
        return vault in self.vaults and key not in self.spared


@dataclass(frozen=True)
class Filters:
    """Which entries may be returned at all. Times are seconds since 1970."""

    vaults: Collection[str]
    marks: Sequence[Collection[str]] = ()  # an entry has one mark of each collection
    without_marks: Collection[str] = ()
    since: float | None = None
    until: float | None = None
    only: Collection[int] | None = None
    without: Collection[int] = ()
    shadowed: Shadowed = Shadowed()  # noqa: RUF009 - it is immutable
