"""Gathers the few dozen entries that are worth scoring with care, and measures their signals."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from memd.index.terms import Query
from memd.retrieval.keywords import KeywordMatch, KeywordMatches

if TYPE_CHECKING:
    from memd.index.vectors.vector_index import VectorScan


@dataclass(slots=True)
class Candidate:
    """An entry and its signals. A policy measures those that it needs, and sets the score."""

    key: int
    bm25: float | None = None  # None if it does not match by keyword
    is_exact: bool = False  # it holds the query's words in a row
    is_verbatim: bool = False  # it holds the query character for character
    coverage: float = 0  # the share of the query's words that it holds
    is_named: bool = False  # it is nearly alone in holding an identifier from the query
    is_dated: bool = False  # it was written on a day that the query names
    cosine: float | None = None  # of its nearest passage; None until it has been embedded
    meaning: float = 0  # how well its best passage matches, as a whole and token by token
    passage: int | None = None  # the number of that passage
    replaces: int | None = None  # the superseded entry that matched in its place
    score: float = 0

    @classmethod
    def of(cls, match: KeywordMatch) -> Candidate:
        return cls(match.key, match.bm25, match.is_exact)


def gather(
    matches: KeywordMatches,
    count: int,
    scan: VectorScan | None = None,
    conditions: Query | None = None,
    also: Iterable[int] = (),
) -> list[Candidate]:
    """The best `count` entries by keyword and, with a scan, the nearest `count` by meaning.

    The nearest must pass the same filters as the others, and also match `conditions`. The entries
    in `also` are candidates in any case.
    """
    found = {match.key: Candidate.of(match) for match in islice(matches, count)}
    nearest = _nearest(matches, count, scan, conditions) if scan and count else []
    others = [key for key in dict.fromkeys([*nearest, *also]) if key not in found]
    found |= {key: Candidate(key) for key in others}
    if matches.total > count:
        found |= {match.key: Candidate.of(match) for match in matches.among(others)}
    for key, similarity in scan.similarities(found).items() if scan else ():
        each = found[key]
        each.meaning, each.passage, each.cosine = similarity
    return list(found.values())


def keys_of(candidates: Iterable[Candidate]) -> list[int]:
    """The candidates' keys in the index."""
    return [each.key for each in candidates]


def best_first(candidates: Collection[Candidate]) -> list[Candidate]:
    """By score. Candidates with equal scores keep the order in which they were gathered."""
    return sorted(candidates, key=lambda each: -each.score)


def _nearest(
    matches: KeywordMatches, count: int, scan: VectorScan, conditions: Query | None
) -> list[int]:
    """A scan knows only vaults, so the other filters are applied to what it finds."""
    terms, filters = matches.terms, matches.filters
    nearest = scan.nearest(count)
    allowed = terms.passing(nearest, filters, conditions)
    if 2 * len(allowed) >= len(nearest):
        return allowed
    # Most were ruled out, so scan again among only the entries that are allowed.
    return scan.nearest(count, among=terms.every(filters, conditions))
