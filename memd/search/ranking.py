"""Ranks the entries that match a query."""

from dataclasses import dataclass, field
from typing import NamedTuple

from memd.search.index import Index
from memd.search.matching import Matcher
from memd.search.query import Query
from memd.search.terms import Filters


class Match(NamedTuple):
    """An entry's key and score, and its best passage if ranking has settled that already."""

    key: int
    score: float
    passage: int | None = None


@dataclass
class Ranking:
    """The best matches, best first."""

    matches: list[Match]
    total: int
    weights: dict[str, float]  # of the terms that were looked for
    corrections: dict[str, str] = field(default_factory=dict)


def rank(index: Index, query: Query, filters: Filters, limit: int) -> Ranking:
    """The `limit` best entries by BM25."""
    terms = index.terms
    matcher = Matcher(terms, query)
    best, total = terms.best(filters.restrict(matcher.query), limit)
    return Ranking([Match(key, score) for key, score in best], total, matcher.weights())
