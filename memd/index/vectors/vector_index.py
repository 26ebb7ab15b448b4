"""One model's vectors by entry, and nearest-neighbour search over them."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memd.index.damage import delete_database
from memd.index.filters import Filters
from memd.index.records import Stored
from memd.index.vectors.encoder import Encoder, Floats, QueryEmbedding, unit_vectors
from memd.index.vectors.model import VECTORS, Model
from memd.index.vectors.store import Sketch, VectorStore
from memd.index.vectors.table import Integers, SketchTable, TableView, nearest_positions
from memd.index.vectors.texts import Passage, passages_of

_PASSAGES_COMPARED = 3  # for each entry, so that a long one costs no more than a short one
_PASSAGES_PER_NEIGHBOUR = 6  # how many near passages to look at for each entry that is wanted
_TOKEN_MATCH_WEIGHT = 0.7


class Similarity(NamedTuple):
    """How close an entry is to a query. Unrelated texts get about 0, and equal ones 1."""

    score: float  # of its best passage: the cosine, blended with a match token by token
    passage: int  # that passage's number
    cosine: float  # the highest of its passages


class EntryMatrix(NamedTuple):
    """A matrix with a row for each entry."""

    keys: list[int]
    rows: Floats


class VectorIndex:
    """One thread changes it, while any number of threads search it in parallel.

    Of a `Filters`, it applies `vaults`, `shadowed`, `only` and `without`. It knows no marks or
    dates, so for those the caller gets the matching keys from the term index and passes `among`.
    """

    def __init__(self, model: Model) -> None:
        self.encoder = Encoder(model.installed)
        try:
            self.store = VectorStore(model.folder / VECTORS)
        except sqlite3.DatabaseError:
            delete_database(model.folder / VECTORS)
            self.store = VectorStore(model.folder / VECTORS)
        self._tables: defaultdict[str, SketchTable] = defaultdict(SketchTable)

    @property
    def entry_count(self) -> int:
        """How many entries can be found by meaning."""
        return sum(map(len, list(self._tables.values())))

    def add(self, entries: Iterable[Stored]) -> dict[int, list[Passage]]:
        """Make each entry searchable up to its first passage that has no stored vector.

        Returns the passages that have none, by entry key.
        """
        split = [(stored, passages_of(stored)) for stored in entries]
        known = self.store.sketches([each.digest for _, passages in split for each in passages])
        sketches: defaultdict[str, dict[int, list[Sketch]]] = defaultdict(dict)
        missing = {}
        for stored, passages in split:
            if unknown := [each for each in passages if each.digest not in known]:
                missing[stored.key] = unknown
            usable = passages[: unknown[0].number] if unknown else passages
            sketches[stored.vault][stored.key] = [known[each.digest] for each in usable]
        for vault, by_key in sketches.items():
            self._tables[vault].add(by_key)
        return missing

    def remove(self, vault: str, keys: Collection[int]) -> None:
        self._tables[vault].remove(keys)

    def embed_entry(self, stored: Stored) -> QueryEmbedding:
        """An entry's first passage as a query. Its vector is usually stored already."""
        (first,) = passages_of(stored, 1)
        rows = [each.row for each in self.store.sketches([first.digest]).values()]
        if stored_vectors := list(self.store.vectors(rows).values()):
            return self.encoder.as_query(unit_vectors(stored_vectors)[0])
        return self.encoder.embed_query(first.text, {})

    def scan(self, query: QueryEmbedding, filters: Filters) -> VectorScan:
        """Compare a query with every passage that passes the filters."""
        return VectorScan(query, self._views(filters), self.store)

    def entry_vectors(self, filters: Filters, among: Collection[int] | None = None) -> EntryMatrix:
        """The unit vector of each entry's first passage.

        The product of two is a plain cosine, which is `encoder.baseline` for unrelated texts.
        """
        keys, rows = _keys_and_rows(self._views(filters, among))
        firsts = _first_passages(keys)
        stored = self.store.vectors(rows[firsts].tolist())
        firsts = firsts[np.isin(rows[firsts], list(stored))]
        vectors = unit_vectors([stored[row] for row in rows[firsts].tolist()])
        return EntryMatrix(keys[firsts].tolist(), vectors)

    def _views(self, filters: Filters, among: Collection[int] | None = None) -> list[TableView]:
        shadowed, spared = filters.shadowed
        return [
            table.view()
            .narrowed(spared if vault in shadowed else None)
            .narrowed(filters.only, filters.without)
            .narrowed(among)
            for vault in filters.vaults
            if (table := self._tables.get(vault))
        ]


class VectorScan:
    """A query's Hamming distance to every passage, which picks a few for exact comparison."""

    def __init__(self, query: QueryEmbedding, views: list[TableView], store: VectorStore) -> None:
        self._query = query
        self._store = store
        self._scans = [(view, view.distances(query.signs)) for view in views]

    def nearest(self, count: int, among: Collection[int] | None = None) -> list[int]:
        """The keys of up to `count` entries, nearest first."""
        most = count * _PASSAGES_PER_NEIGHBOUR
        found: list[tuple[int, int]] = []
        for view, distances in self._scans:
            near = nearest_positions(distances, most, view.narrowed(among).allowed)
            found += zip(distances[near].tolist(), view.keys[near].tolist(), strict=True)
        return list(dict.fromkeys(key for _, key in sorted(found)[:most]))[:count]

    def similarities(self, keys: Collection[int]) -> dict[int, Similarity]:
        """How close each of these entries is. Entries without a vector are left out."""
        places = [
            place
            for view, distances in self._scans
            for place in view.nearest_passages(distances, keys, _PASSAGES_COMPARED)
        ]
        stored = self._store.embeddings([row for _, _, row in places])
        if not (places := [place for place in places if place[2] in stored]):
            return {}
        embeddings = [stored[row] for _, _, row in places]
        cosines = self._query.cosines(unit_vectors([each.vector for each in embeddings]))
        scores = cosines + _TOKEN_MATCH_WEIGHT * (self._query.token_matches(embeddings) - cosines)
        found: dict[int, Similarity] = {}
        for (key, number, _), score, cosine in zip(
            places, scores.tolist(), cosines.tolist(), strict=True
        ):
            best = found.get(key) or Similarity(score, number, cosine)
            passage = number if score > best.score else best.passage
            found[key] = Similarity(max(score, best.score), passage, max(cosine, best.cosine))
        return found


def _keys_and_rows(views: list[TableView]) -> tuple[Integers, Integers]:
    """The entry key and the store row of each allowed passage."""
    none = np.empty(0, np.int64)
    keys = np.concatenate([none, *(view.keys[view.allowed] for view in views)])
    return keys, np.concatenate([none, *(view.rows[view.allowed] for view in views)])


def _first_passages(keys: Integers) -> NDArray[np.intp]:
    """The position at which each entry starts. An entry's passages are adjacent."""
    return np.flatnonzero(np.diff(keys, prepend=-1))
