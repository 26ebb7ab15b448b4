"""Finds the pairs of entries that are on the same subject, by meaning and by shared words.

Each entry is compared with all others in matrix products, and its nearest neighbours are cached,
so that a later call compares only the entries that are new.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memd.index.filters import Filters
from memd.index.reader import IndexReader
from memd.retrieval.similarity import term_set
from memd.retrieval.subjects import LEAST_LEAD, NEIGHBOURS, WORDS_WEIGHT, background

if TYPE_CHECKING:
    from memd.index.vectors.vector_index import VectorIndex

type Floats = NDArray[np.float32]
type Integers = NDArray[np.int64]

MOST_COMPARED = 10_000  # the newest entries, each of which is compared with all
_ALWAYS_ANEW = 500  # up to so many entries, comparing all again is quick
_PAIRS_PER_ENTRY = 3
_MOST_EMBEDDED = 20  # entries that the background worker has not reached yet
_MOST_HOLDERS = 300  # a term in more entries than this says nothing about a subject
_BATCH = 128


class Pair(NamedTuple):
    """Two entries by key. `lead` is how much more alike they are than each is to its neighbours."""

    lead: float
    newer: int
    older: int


class Pairs(NamedTuple):
    """Pairs, the most alike first."""

    found: list[Pair]
    by_meaning: bool


class _Neighbours(NamedTuple):
    keys: list[int]
    likeness: list[float]
    background: float


@dataclass
class _Known:
    """What earlier calls worked out, by entry key. A call replaces each dictionary whole."""

    terms: dict[int, Integers] = field(default_factory=dict)
    neighbours: dict[int, _Neighbours] = field(default_factory=dict)


class _Words:
    """An inverted index over hashed terms, which gives cosines weighted by rarity."""

    def __init__(self, terms: Sequence[Integers]) -> None:
        self._size = len(terms)
        sizes = [len(each) for each in terms]
        owners = np.repeat(np.arange(self._size), sizes)
        _, numbers, holders = np.unique(
            np.concatenate(terms), return_inverse=True, return_counts=True
        )
        self._weights = np.log1p((self._size - holders + 0.5) / (holders + 0.5))
        self._norms = np.sqrt(np.bincount(owners, self._weights[numbers], self._size)) + 1e-9
        self._terms = np.split(numbers, np.cumsum(sizes)[:-1])
        self._owners = owners[np.argsort(numbers, kind="stable")]
        self._starts = np.cumsum(holders) - holders
        self._holders = np.where(holders <= _MOST_HOLDERS, holders, 0)

    def cosines(self, position: int) -> Floats:
        """The cosine of one entry with every entry."""
        terms = self._terms[position]
        counts = self._holders[terms]
        offsets = np.repeat(self._starts[terms] - np.cumsum(counts) + counts, counts)
        owners = self._owners[offsets + np.arange(len(offsets))]
        weights = np.repeat(self._weights[terms], counts) / self._norms[owners]
        return np.bincount(owners, weights / self._norms[position], self._size).astype(np.float32)


def find_pairs(index: IndexReader, filters: Filters, vectors: VectorIndex | None) -> Pairs:
    """The pairs among the entries that pass `filters`."""
    keys = index.terms.every(filters)
    if len(keys) < 2:
        return Pairs([], by_meaning=vectors is not None)
    matrix = _matrix(index, filters, keys, vectors) if vectors else None
    encoder = vectors.encoder if vectors and matrix is not None else None
    known = index.cache.get((_Known, id(encoder), *filters.vaults), _Known)
    earlier = known.neighbours if len(keys) > _ALWAYS_ANEW else {}
    neighbours = {key: earlier[key] for key in keys if key in earlier}
    if new := [at for at, key in enumerate(keys[:MOST_COMPARED]) if key not in neighbours]:
        known.terms = terms = _terms(index, keys, known.terms)
        words = _Words([terms[key] for key in keys])
        neighbours.update(_compare(keys, new, words, matrix, encoder.baseline if encoder else 0))
    known.neighbours = neighbours
    return Pairs(_pairs(keys, neighbours), by_meaning=encoder is not None)


def _matrix(
    index: IndexReader, filters: Filters, keys: list[int], vectors: VectorIndex
) -> Floats | None:
    """A unit vector for each key, or None while many entries are still to be embedded."""
    stored = vectors.entry_vectors(filters, keys)
    rows = dict(zip(stored.keys, stored.rows, strict=True))
    missing = [key for key in keys if key not in rows]
    if len(missing) > _MOST_EMBEDDED:
        return None
    rows |= {each.key: vectors.embed_entry(each).vector for each in index.entries(missing)}
    return np.array([rows[key] for key in keys], np.float32)


def _terms(index: IndexReader, keys: list[int], known: dict[int, Integers]) -> dict[int, Integers]:
    terms = {key: known[key] for key in keys if key in known}
    for batch in batched([key for key in keys if key not in known], _BATCH, strict=False):
        for stored in index.entries(list(batch)):
            terms[stored.key] = np.fromiter(map(hash, term_set(stored.entry)), np.int64)
    return terms


def _compare(
    keys: list[int], positions: list[int], words: _Words, matrix: Floats | None, baseline: float
) -> Iterator[tuple[int, _Neighbours]]:
    """The nearest neighbours of the entries at these positions of `keys`."""
    count = min(NEIGHBOURS, len(keys) - 1)
    for batch in map(list, batched(positions, _BATCH, strict=False)):
        block = np.array([words.cosines(position) for position in batch])
        if matrix is not None:
            cosines = (matrix[batch] @ matrix.T - baseline) / (1 - baseline)
            block = WORDS_WEIGHT * block + (1 - WORDS_WEIGHT) * cosines
        for position, row in zip(batch, block, strict=True):
            row[position] = -1
            near = np.argpartition(-row, count - 1)[:count]
            near = near[np.argsort(-row[near])]
            likeness = row[near].tolist()
            usual = background(likeness, by_meaning=matrix is not None)
            partners = [keys[each] for each in near[:_PAIRS_PER_ENTRY]]
            yield keys[position], _Neighbours(partners, likeness[:_PAIRS_PER_ENTRY], usual)


def _pairs(keys: list[int], neighbours: dict[int, _Neighbours]) -> list[Pair]:
    age = {key: position for position, key in enumerate(keys)}
    leads = {}
    for key, own in neighbours.items():
        for other, likeness in zip(own.keys, own.likeness, strict=True):
            lead = likeness - (own.background + neighbours.get(other, own).background) / 2
            if lead >= LEAST_LEAD and other in age:
                leads[(key, other) if age[key] < age[other] else (other, key)] = lead
    return sorted((Pair(lead, *both) for both, lead in leads.items()), reverse=True)
