"""The sketches of one vault's passages, in memory, where a scan of all of them is fast."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from memd.index.vectors.store import Sketch

_BLOCK = 16_384  # passages at a time, which stay in the processor's cache
_GONE = -1
_FAR = 1 << 14
_MARGIN = 2  # bits in 64: a passage so much farther than its entry's nearest will not be the best
_PASSAGES_PER_ENTRY = 6  # how many near passages to look at for each entry that is wanted


class Table:
    """Passages in the order of arrival, an entry's side by side. The caller serialises access."""

    def __init__(self) -> None:
        self._places: dict[int, range] = {}  # by entry key
        self._size = self._gone = 0
        self._keys = np.empty(0, np.int64)
        self._rows = np.empty(0, np.int64)
        self._signs = np.empty((0, 0), np.uint64)  # a passage is a column: that scans 3x faster

    def __len__(self) -> int:
        return len(self._places)

    def __contains__(self, key: int) -> bool:
        return key in self._places

    def add(self, entries: Mapping[int, Sequence[Sketch]]) -> None:
        sketches = [sketch for passages in entries.values() for sketch in passages]
        if not sketches:
            return
        signs = np.frombuffer(b"".join(each.signs for each in sketches), np.uint64)
        columns = signs.reshape(len(sketches), -1).T
        if self._size + len(sketches) > len(self._keys):
            self._repack(len(columns), spare=len(sketches) + self._size // 2)
        added = slice(self._size, self._size + len(sketches))
        self._signs[:, added] = columns
        self._rows[added] = [each.row for each in sketches]
        for key, passages in entries.items():
            self._places[key] = place = range(self._size, self._size + len(passages))
            self._keys[place.start : place.stop] = key
            self._size = place.stop

    def remove(self, keys: Collection[int]) -> None:
        for key in keys:
            if place := self._places.pop(key, None):
                self._keys[place.start : place.stop] = _GONE
                self._gone += len(place)
        if self._gone > self._size // 2:
            self._repack(len(self._signs), spare=0)

    def distances(self, signs: bytes) -> NDArray[np.uint16]:
        """In how many bits each passage differs from a query."""
        distances = np.empty(self._size, np.uint16)
        columns, query = self._signs[:, : self._size], np.frombuffer(signs, np.uint64)[:, None]
        for start in range(0, self._size, _BLOCK):
            block = slice(start, start + _BLOCK)
            np.bitwise_count(columns[:, block] ^ query).sum(axis=0, out=distances[block])
        return distances

    def only(
        self, distances: NDArray[np.uint16], among: Collection[int] | None
    ) -> NDArray[np.uint16]:
        """`distances`, with removed entries and those not `among` these out of reach."""
        keys = self._keys[: self._size]
        if among is not None:
            return np.where(np.isin(keys, list(among)), distances, _FAR)
        return np.where(keys != _GONE, distances, _FAR) if self._gone else distances

    def key_at(self, position: int) -> int:
        return int(self._keys[position])

    def holding(self, keys: Collection[int]) -> set[int]:
        """Those of these entries that are here."""
        return self._places.keys() & keys

    def passages(self, distances: NDArray[np.uint16], key: int, count: int) -> dict[int, int]:
        """The numbers of an entry's nearest passages, each with its row in the store."""
        place = self._places[key]
        own = distances[place.start : place.stop].tolist()
        numbers = sorted(range(len(own)), key=own.__getitem__)[:count]
        farthest = own[numbers[0]] + _MARGIN * len(self._signs)
        return {n: self._rows.item(place[n]) for n in numbers if own[n] <= farthest}

    def _repack(self, words: int, spare: int) -> None:
        live = np.flatnonzero(self._keys[: self._size] != _GONE)
        signs = np.empty((words, len(live) + spare), np.uint64)
        if len(live):
            signs[:, : len(live)] = self._signs[:, live]
        self._signs = signs
        self._keys = np.pad(self._keys[live], (0, spare))
        self._rows = np.pad(self._rows[live], (0, spare))
        self._size = 0
        for key, place in self._places.items():
            self._places[key] = range(self._size, self._size + len(place))
            self._size += len(place)
        self._gone = 0


def nearest(scans: Sequence[tuple[Table, NDArray[np.uint16]]], count: int) -> list[int]:
    """The keys of up to `count` entries, nearest first, from tables and their distances."""
    if not scans:
        return []
    distances = np.concatenate([each for _, each in scans])
    starts = list(accumulate((len(each) for _, each in scans), initial=0))
    most = count * _PASSAGES_PER_ENTRY
    # There are few distances, so counting for some of them beats a partial sort.
    bound = bisect_left(range(_FAR - 1), most, key=lambda n: int(np.count_nonzero(distances <= n)))
    near = np.flatnonzero(distances <= bound)
    keys: dict[int, None] = {}
    for position in near[np.argsort(distances[near], kind="stable")][:most].tolist():
        number = bisect_right(starts, position) - 1
        keys[scans[number][0].key_at(position - starts[number])] = None
        if len(keys) == count:
            break
    return list(keys)
