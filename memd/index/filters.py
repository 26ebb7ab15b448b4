"""The conditions on which entries a read may return, apart from its words."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple


class Shadowed(NamedTuple):
    """Other worktrees' vaults. Their entries are hidden as copies, except those in `spared`."""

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

    def within(self, vaults: Collection[str]) -> Filters:
        """These filters, for only those of their vaults that are among `vaults`."""
        kept = [vault for vault in self.vaults if vault in vaults]
        return self if len(kept) == len(self.vaults) else replace(self, vaults=kept)
