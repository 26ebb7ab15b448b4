"""Entries that are on disk but not yet in the index, so that a write never waits for a commit."""

import threading
from collections.abc import Callable
from typing import NamedTuple

_LOCKS = 64


class RecentWrite(NamedTuple):
    """One new entry."""

    vault: str
    id: str
    title: str
    terms: frozenset[str]
    request: int  # the indexer's number for it


class RecentWrites:
    """The writes that the index may lack, by vault and gist."""

    def __init__(self) -> None:
        self._writes: dict[tuple[str, str], RecentWrite] = {}
        self._locks = [threading.Lock() for _ in range(_LOCKS)]

    def lock(self, gist: str) -> threading.Lock:
        """Hold this while writing, so that an entry sent twice at once is written once."""
        return self._locks[hash(gist) % _LOCKS]

    def add(self, gist: str, write: RecentWrite) -> None:
        self._writes[write.vault, gist] = write

    def holds(self, vault: str, gist: str) -> bool:
        return (vault, gist) in self._writes

    def all(self) -> list[RecentWrite]:
        return list(self._writes.values())

    def drop(self, is_indexed: Callable[[RecentWrite], bool]) -> None:
        for key, write in list(self._writes.items()):
            if is_indexed(write):
                self._writes.pop(key, None)
