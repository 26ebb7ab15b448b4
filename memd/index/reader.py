"""The index as it stood at one commit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from memd.host.cache import Cache
from memd.index.catalog import Catalog
from memd.index.damage import MismatchError
from memd.index.filters import Filters
from memd.index.records import Stored
from memd.index.terms import TermReader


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

    def entries(self, keys: list[int]) -> list[Stored]:
        """The entries for keys that `terms` returned, with long bodies cut short."""
        loaded = self.catalog.skim(keys)
        if len(loaded) < len(keys):
            raise MismatchError
        return list(loaded.values())

    def newest(self, filters: Filters, limit: int) -> list[Stored]:
        """The most recently updated entries that pass `filters`, with long bodies cut short."""
        # Each excluded key slows a query down, so first try to drop them afterwards.
        first, total = self.terms.newest(replace(filters, without=()), 2 * limit)
        keys = [key for key in first if key not in filters.without][:limit]
        if len(keys) < limit and len(first) < total:
            keys, _ = self.terms.newest(filters, limit)
        return self.entries(keys)
