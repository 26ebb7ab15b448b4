"""The index as it stood at one commit."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import batched

from memd.host.cache import Cache
from memd.index.catalog import Catalog
from memd.index.damage import MismatchError
from memd.index.filters import Filters
from memd.index.records import Stored
from memd.index.terms import Query, TermReader

_BATCH = 250  # entries in memory at a time


@dataclass(frozen=True, slots=True)
class IndexReader:
    """`terms` and `catalog` hold the same entries, and later commits change neither."""

    terms: TermReader
    catalog: Catalog
    generations: Mapping[str, int]  # by vault; each commit to a vault raises its number
    cache: Cache  # shared by all readers until the index is rebuilt, which reuses keys

    def generation(self, vaults: Iterable[str]) -> tuple[int, ...]:
        """A cache key that changes whenever one of these vaults does."""
        return tuple(self.generations.get(vault, 0) for vault in vaults)

    def entries(self, keys: Collection[int]) -> list[Stored]:
        """The entries for keys that `terms` returned, with long bodies cut short."""
        loaded = self.catalog.skim(keys)
        if len(loaded) < len(keys):
            raise MismatchError
        return list(loaded.values())

    def matching(self, filters: Filters) -> Iterator[Stored]:
        """Every entry that passes `filters`, newest first, with long bodies cut short."""
        for batch in self.batches(filters):
            yield from batch

    def batches(self, filters: Filters, query: Query | None = None) -> Iterator[list[Stored]]:
        """Like `matching`, a few hundred entries at a time."""
        return map(self.entries, batched(self.terms.every(filters, query), _BATCH, strict=False))

    def page(
        self, filters: Filters, limit: int, offset: int = 0, *, oldest_first: bool = False
    ) -> tuple[list[Stored], int]:
        """One page of entries by their last update, and how many pass `filters` in all."""
        keys, total = self.terms.newest(filters, limit, offset, reverse=oldest_first)
        return self.entries(keys), total

    def keys_with_ids(self, ids: Collection[str], vaults: Collection[str]) -> list[int]:
        """The keys of the entries in these vaults that have one of these ids."""
        return [each.key for each in self.catalog.named(ids) if each.vault in vaults]

    def keys_in_file_of(self, stored: Stored) -> list[int]:
        """The keys of all entries in an entry's file, in the order in which they stand there."""
        return self.catalog.in_file(stored.vault, stored.path)

    def newest(self, filters: Filters, limit: int) -> list[Stored]:
        """The most recently updated entries that pass `filters`, with long bodies cut short."""
        # Each excluded key slows a query down, so first try to drop them afterwards.
        first, total = self.terms.newest(replace(filters, without=()), 2 * limit)
        keys = [key for key in first if key not in filters.without][:limit]
        if len(keys) < limit and len(first) < total:
            keys, _ = self.terms.newest(filters, limit)
        return self.entries(keys)
