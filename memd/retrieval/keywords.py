"""The entries that match a query by keyword, best first, fetched only as far as they are read."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from memd.index.filters import Filters
from memd.index.terms import Query, TermReader, unscored

_FIRST_FETCH = 32
_GROWTH = 4


class KeywordMatch(NamedTuple):
    """`is_exact` means that the entry holds all of the query's words in a row."""

    key: int
    bm25: float
    is_exact: bool


@dataclass(frozen=True)
class KeywordMatches:
    """The matches of `query` that pass `filters`. Those that also match `exact` come first."""

    terms: TermReader
    filters: Filters
    query: Query
    exact: Query | None = None

    @property
    def total(self) -> int:
        return self._all.total

    def __iter__(self) -> Iterator[KeywordMatch]:
        exact = set()
        for key, bm25 in self._exact or ():
            exact.add(key)
            yield KeywordMatch(key, bm25, True)
        if len(exact) < self.total:
            yield from (
                KeywordMatch(key, bm25, False) for key, bm25 in self._all if key not in exact
            )

    def among(self, keys: Collection[int]) -> list[KeywordMatch]:
        """Those of these entries that match, wherever they rank."""
        scores = self._all.among(keys)
        exact = self._exact.among(scores) if self._exact else {}
        return [KeywordMatch(key, bm25, key in exact) for key, bm25 in scores.items()]

    @cached_property
    def _all(self) -> _Hits:
        return _Hits(self.terms, self.filters, self.query)

    @cached_property
    def _exact(self) -> _Hits | None:
        if self.exact is None or not self.total:
            return None
        if self.exact is self.query:
            return self._all
        return _Hits(self.terms, self.filters, self.query.and_must_match(unscored(self.exact)))


class _Hits:
    """One tantivy query's keys and scores. It searches again when a reader wants more."""

    def __init__(self, terms: TermReader, filters: Filters, query: Query) -> None:
        self._terms, self._filters, self._query = terms, filters, query
        self._fetched, self.total = terms.best(filters, query, _FIRST_FETCH)

    def __iter__(self) -> Iterator[tuple[int, float]]:
        for position in range(self.total):
            if position == len(self._fetched):
                self._fetched, _ = self._terms.best(self._filters, self._query, position * _GROWTH)
            yield self._fetched[position]

    def among(self, keys: Collection[int]) -> dict[int, float]:
        """The scores of those of these entries that match, best first."""
        fetched = {key: score for key, score in self._fetched if key in keys}
        if len(self._fetched) == self.total or len(fetched) == len(keys):
            return fetched
        return self._terms.scores(self._query, keys, self._filters)
