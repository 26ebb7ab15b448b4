"""The sign bits of one vault's passages, kept in memory so that scanning all of them is fast."""

import threading
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memd.index.vectors.store import Sketch

Distances = NDArray[np.uint16]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

_BLOCK = 16_384  # this many passages fit in the processor's cache
_FAR = 1 << 14  # more than any Hamming distance
_MARGIN = 2  # bits in 64; a passage this much farther than its entry's nearest is never the best


class TableView(NamedTuple):
    """A table as it was at one moment. Each array has an item for each passage."""

    positions: Mapping[int, range]  # by entry key; shared with the table, so it may be newer
    keys: Integers
    rows: Integers
    signs: NDArray[np.uint64]  # a passage is a column, which scans three times faster than a row
    allowed: Mask  # false if the passage's entry was removed or filtered out

    def distances(self, query: bytes) -> Distances:
        """The Hamming distance from the query's sign bits to each passage."""
        distances = np.empty(len(self.keys), np.uint16)
        column = np.frombuffer(query, np.uint64)[:, None]
        for start in range(0, len(distances), _BLOCK):
            block = slice(start, start + _BLOCK)
            np.bitwise_count(self.signs[:, block] ^ column).sum(axis=0, out=distances[block])
        return distances

    def narrowed(self, among: Collection[int] | None, without: Collection[int] = ()) -> TableView:
        """This view with only the entries `among` those given, and not those of `without`."""
        allowed = self.allowed
        if among is not None:
            allowed = allowed & np.isin(self.keys, list(among))
        if without:
            allowed = allowed & ~np.isin(self.keys, list(without))
        return self._replace(allowed=allowed)

    def nearest_passages(
        self, distances: Distances, keys: Collection[int], count: int
    ) -> Iterator[tuple[int, int, int]]:
        """The entry key, passage number and store row of each entry's nearest passages."""
        for key in keys:
            if (place := self.positions.get(key)) is None:
                continue
            positions: Sequence[int] = place
            if place.stop > len(self.keys):  # the entry was added again after the view was taken
                positions = np.flatnonzero(self.narrowed([key]).allowed).tolist()
                if not positions:
                    continue
            own = distances[positions[0] : positions[-1] + 1].tolist()
            numbers = sorted(range(len(own)), key=own.__getitem__)[:count]
            farthest = own[numbers[0]] + _MARGIN * len(self.signs)
            yield from (
                (key, n, self.rows.item(positions[n])) for n in numbers if own[n] <= farthest
            )


class SketchTable:
    """Passages in the order of their arrival, with those of one entry side by side.

    One thread changes it. It only appends to its arrays or replaces them, so a reader needs the
    lock only to take a view, and not while it scans.
    """

    def __init__(self) -> None:
        self._positions: dict[int, range] = {}
        self._size = self._removed = 0
        self._keys = np.empty(0, np.int64)
        self._rows = np.empty(0, np.int64)
        self._signs = np.empty((0, 0), np.uint64)
        self._is_live = np.empty(0, np.bool_)
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._positions)

    def view(self) -> TableView:
        with self._lock:
            used = slice(self._size)
            arrays = self._keys[used], self._rows[used], self._signs[:, used]
            return TableView(self._positions, *arrays, self._is_live[used].copy())

    def add(self, entries: Mapping[int, Sequence[Sketch]]) -> None:
        """Add entries. One that is here already is replaced if it has more passages now."""
        entries = {k: v for k, v in entries.items() if len(v) > len(self._positions.get(k, ()))}
        sketches = [sketch for passages in entries.values() for sketch in passages]
        if not sketches:
            return
        signs = np.frombuffer(b"".join(each.signs for each in sketches), np.uint64)
        columns = signs.reshape(len(sketches), -1).T
        with self._lock:
            if self._size + len(sketches) > len(self._keys):
                self._repack(len(columns), spare=len(sketches) + self._size // 2)
            added = slice(self._size, self._size + len(sketches))
            self._signs[:, added] = columns
            self._rows[added] = [each.row for each in sketches]
            self._keys[added] = [key for key, passages in entries.items() for _ in passages]
            self._is_live[added] = True
            for key, passages in entries.items():
                self._mark_removed(self._positions.get(key, range(0)))
                self._positions[key] = range(self._size, self._size + len(passages))
                self._size += len(passages)

    def remove(self, keys: Collection[int]) -> None:
        with self._lock:
            for key in keys:
                self._mark_removed(self._positions.pop(key, range(0)))
            if self._removed > self._size // 2:
                self._repack(len(self._signs), spare=0)

    def _mark_removed(self, place: range) -> None:
        self._is_live[place.start : place.stop] = False
        self._removed += len(place)

    def _repack(self, words: int, spare: int) -> None:
        """Copy the live passages to new arrays, with room for `spare` more."""
        live = np.flatnonzero(self._is_live)
        signs = np.empty((words, len(live) + spare), np.uint64)
        if len(live):
            signs[:, : len(live)] = self._signs[:, live]
        self._signs = signs
        self._keys = np.pad(self._keys[live], (0, spare))
        self._rows = np.pad(self._rows[live], (0, spare))
        self._is_live = np.pad(self._is_live[live], (0, spare))
        starts = np.searchsorted(live, [place.start for place in self._positions.values()])
        self._positions = {
            key: range(start, start + len(place))
            for (key, place), start in zip(self._positions.items(), starts.tolist(), strict=True)
        }
        self._size, self._removed = len(live), 0


def nearest_positions(
    distances: Distances, count: int, allowed: Mask | None = None
) -> NDArray[np.intp]:
    """The positions of the `count` smallest distances among the allowed ones, smallest first."""
    if allowed is not None and not allowed.all():
        distances = np.where(allowed, distances, _FAR)
    # Distances take few values, so a binary search over those is faster than a partial sort.
    bound = bisect_left(range(_FAR - 1), count, key=lambda n: int(np.count_nonzero(distances <= n)))
    near = np.flatnonzero(distances <= bound)
    return near[np.argsort(distances[near], kind="stable")][:count]
