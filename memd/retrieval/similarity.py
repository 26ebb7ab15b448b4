"""Finds the entries that are like a given one."""

import math
from bisect import bisect_right
from itertools import accumulate
from typing import TYPE_CHECKING

from tantivy import Occur, Query

from memd.entries.model import Entry
from memd.index.filters import Filters
from memd.index.reader import IndexReader
from memd.index.records import Stored
from memd.index.terms import TermReader, has_term
from memd.index.text.analysis import STOP_TERMS, words_of
from memd.retrieval.candidates import best_first, gather
from memd.retrieval.keywords import KeywordMatches
from memd.retrieval.search import chance_cosine

if TYPE_CHECKING:
    from memd.index.vectors.vector_index import VectorIndex

_COMPARED_CHARS = 8000
_RELATED_MARGIN = 0.15  # of cosine, above what a search would still return
_RELATED_OVERLAP = 0.15
_TERMS_WEIGHED = 32
_FEWEST_SOUGHT, _MOST_SOUGHT = 3, 8
_MOST_HOLDERS = 1000
_CANDIDATES = 4
_LARGER_COPY = 3  # how many times as long a near copy can be
_NEAR_COPY = 0.6  # the share of two entries' terms that they have in common


def term_set(entry: Entry) -> frozenset[str]:
    """The terms by which entries are compared."""
    return frozenset(words_of(_compared(entry))) - STOP_TERMS


def is_near_copy(one: frozenset[str], other: frozenset[str]) -> bool:
    """Whether two entries say nearly the same."""
    shared = len(one & other)
    return shared > 0 and shared >= _NEAR_COPY * (len(one) + len(other) - shared)


def near_copies(
    index: IndexReader, entry: Entry, terms: frozenset[str], filters: Filters
) -> list[Stored]:
    """The entries that say nearly the same as `entry`, which has these terms."""
    matches = KeywordMatches(index.terms, filters, rare_terms(index.terms, terms, 1))
    keys = [each.key for each in gather(matches, _CANDIDATES)]
    # A long note holds most words, so it is often a candidate, and costly to compare.
    longest = _LARGER_COPY * len(_compared(entry))
    return [
        each
        for each in index.catalog.skim(keys).values()
        if len(_compared(each.entry)) <= longest and is_near_copy(terms, term_set(each.entry))
    ]


def related(
    index: IndexReader, stored: Stored, filters: Filters, limit: int, vectors: VectorIndex | None
) -> list[int]:
    """The keys of the entries that are close to this one: first in meaning, then in words."""
    terms = term_set(stored.entry)
    matches = KeywordMatches(index.terms, filters, rare_terms(index.terms, terms, 2))
    scan = vectors.scan(vectors.embed_entry(stored), filters) if vectors else None
    candidates = gather(matches, 2 * limit, scan)
    bar = chance_cosine(index.terms.size_of(filters.vaults)) + _RELATED_MARGIN
    sharing = index.catalog.skim([each.key for each in candidates if each.bm25][:limit])
    for each in candidates:
        if each.cosine is not None and each.cosine >= bar:
            each.score = 1 + each.cosine
        elif other := sharing.get(each.key):
            each.score = overlap(index, terms, term_set(other.entry))
    return [each.key for each in best_first(candidates) if each.score >= _RELATED_OVERLAP][:limit]


def overlap(index: IndexReader, one: frozenset[str], other: frozenset[str]) -> float:
    """The cosine of two sets of terms, in which the rarer terms count for more."""
    weights = {term: index.terms.idf(index.terms.holders(term)) for term in one | other}
    shared, first, second = (sum(map(weights.__getitem__, s)) for s in (one & other, one, other))
    return shared and shared / math.sqrt(first * second)


def rare_terms(reader: TermReader, terms: frozenset[str], holders: int) -> Query:
    """Matches entries with two of the rarest of `terms` that at least `holders` entries hold."""
    longest = sorted(sorted(terms), key=len)[-_TERMS_WEIGHED:]
    counted = sorted((reader.holders(term), term) for term in longest)
    held = [(count, term) for count, term in counted if count >= holders][:_MOST_SOUGHT]
    # A search takes as long as its terms have holders, which must not grow with the vault.
    affordable = bisect_right(list(accumulate(count for count, _ in held)), _MOST_HOLDERS)
    rarest = [term for _, term in held[: max(affordable, _FEWEST_SOUGHT)]]
    clauses = [(Occur.Should, has_term(term)) for term in rarest]
    return Query.boolean_query(clauses, minimum_number_should_match=min(len(rarest), 2) or None)


def _compared(entry: Entry) -> str:
    return f"{entry.title}\n{entry.body[:_COMPARED_CHARS]}"
