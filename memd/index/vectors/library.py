"""One model at work: its encoder, its stored vectors, and which entries they belong to."""

import sqlite3
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from memd.entries.model import Entry
from memd.index.filters import Filters, Shadowed
from memd.index.records import Stored
from memd.index.vectors.encoder import Encoder, Probe
from memd.index.vectors.model import VECTORS, Model
from memd.index.vectors.store import Sketch, Store, discard
from memd.index.vectors.table import Table, nearest
from memd.index.vectors.texts import texts_of

_PASSAGES_COMPARED = 3  # of each entry, so that a long one costs no more than a short one
_DETAIL_WEIGHT = 0.7


class Likeness(NamedTuple):
    """How close an entry is to a query."""

    score: float  # of its best passage, as a whole and in detail
    passage: int
    cosine: float  # of the passage that is nearest as a whole


class Library:
    """One thread changes it; any may search it."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.encoder = Encoder(model.installed)
        try:
            self.store = Store(model.folder / VECTORS)
        except sqlite3.DatabaseError:
            discard(model.folder / VECTORS)
            self.store = Store(model.folder / VECTORS)
        self._tables: defaultdict[str, Table] = defaultdict(Table)
        self._lock = threading.Lock()

    @property
    def size(self) -> int:
        """How many entries have their vectors."""
        return sum(map(len, list(self._tables.values())))

    def attach(self, entries: Iterable[Stored]) -> dict[int, dict[str, str]]:
        """Make searchable the entries whose vectors are stored.

        Returns the keys of the others, each with the texts that it lacks, by digest.
        """
        texts = [(stored, texts_of(stored.entry)) for stored in entries]
        known = self.store.sketches([digest for _, each in texts for digest, _ in each])
        complete: defaultdict[str, dict[int, list[Sketch]]] = defaultdict(dict)
        lacking = {}
        for stored, passages in texts:
            if missing := {digest: text for digest, text in passages if digest not in known}:
                lacking[stored.key] = missing
            else:
                complete[stored.vault][stored.key] = [known[digest] for digest, _ in passages]
        with self._lock:
            for vault, sketches in complete.items():
                table = self._tables[vault]
                table.add({key: each for key, each in sketches.items() if key not in table})
        return lacking

    def detach(self, vault: str, keys: Collection[int]) -> None:
        with self._lock:
            self._tables[vault].remove(keys)

    def probe_for(self, entry: Entry) -> Probe:
        """An entry as a query. Its first passage is embedded already, as a rule."""
        digest, text = texts_of(entry, 1)[0]
        rows = [each.row for each in self.store.sketches([digest]).values()]
        for embedding in self.store.embeddings(rows).values():
            return self.encoder.probe_like(embedding)
        return self.encoder.probe(text, {})

    @contextmanager
    def scan(self, probe: Probe, filters: Filters) -> Iterator[Scan]:
        """Measure a query against the vaults of `filters`, which hold still meanwhile."""
        with self._lock:
            tables = {
                vault: table for vault in filters.vaults if (table := self._tables.get(vault))
            }
            yield Scan(probe, tables, filters.shadowed, self.store)


class Scan:
    """A query's rough distance to every passage, from which a few are compared with care."""

    def __init__(
        self, probe: Probe, tables: dict[str, Table], shadowed: Shadowed, store: Store
    ) -> None:
        self._probe = probe
        self._store = store
        self._shadowed = shadowed
        self._distances = [(v, table, table.distances(probe.signs)) for v, table in tables.items()]

    def nearest(self, count: int, among: Collection[int] | None = None) -> list[int]:
        """The keys of the nearest entries."""
        shadowed, spared = self._shadowed
        scans = [
            (table, table.only(distances, spared if among is None and vault in shadowed else among))
            for vault, table, distances in self._distances
        ]
        return nearest(scans, count)

    def likeness(self, keys: Collection[int]) -> dict[int, Likeness]:
        """How close each of these entries is. Those that have no vectors yet are left out."""
        places = [
            (key, number, row)
            for _, table, distances in self._distances
            for key in table.holding(keys)
            for number, row in table.passages(distances, key, _PASSAGES_COMPARED).items()
        ]
        stored = self._store.embeddings([row for _, _, row in places])
        places = [place for place in places if place[2] in stored]
        if not places:
            return {}
        cosines, details = self._probe.compare([stored[row] for _, _, row in places])
        scores = (1 - _DETAIL_WEIGHT) * cosines + _DETAIL_WEIGHT * details
        found: dict[int, Likeness] = {}
        for (key, number, _), score, cosine in zip(
            places, scores.tolist(), cosines.tolist(), strict=True
        ):
            best = found.get(key) or Likeness(score, number, cosine)
            passage = number if score > best.score else best.passage
            found[key] = Likeness(max(score, best.score), passage, max(cosine, best.cosine))
        return found
