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
from memd.index.terms import has_key, has_term
from memd.index.text.analysis import words_of
from memd.index.text.english import STOP_WORDS
from memd.retrieval.blending import floor_for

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
    return frozenset(words_of(_compared(entry))) - STOP_WORDS


def is_near_copy(one: frozenset[str], other: frozenset[str]) -> bool:
    """Whether two entries say nearly the same."""
    shared = len(one & other)
    return shared > 0 and shared >= _NEAR_COPY * (len(one) + len(other) - shared)


def near_copies(
    index: IndexReader, entry: Entry, terms: frozenset[str], filters: Filters
) -> list[Stored]:
    """The entries that say nearly what this one, with these terms, does. On the write path."""
    keys = _sharing(index, terms, filters, _CANDIDATES, holders=1)
    # A long note holds most words, so it is often a candidate, and costly to compare.
    longest = _LARGER_COPY * len(_compared(entry))
    return [
        each
        for each in index.catalog.skim(keys).values()
        if len(_compared(each.entry)) <= longest and is_near_copy(terms, term_set(each.entry))
    ]


def related(
    index: IndexReader,
    stored: Stored,
    filters: Filters,
    limit: int,
    library: VectorIndex | None = None,
) -> list[int]:
    """The keys of the entries that are close to this one: first in meaning, then in words."""
    near = _near_in_meaning(index, stored, filters, limit, library) if library else []
    terms = term_set(stored.entry)
    keys = _sharing(index, terms, filters, limit, holders=2)
    alike = [
        key
        for key, other in index.catalog.skim(keys).items()
        if _overlap(index, terms, term_set(other.entry)) >= _RELATED_OVERLAP
    ]
    return list(dict.fromkeys(near + alike))[:limit]


def _near_in_meaning(
    index: IndexReader, stored: Stored, filters: Filters, limit: int, library: VectorIndex
) -> list[int]:
    scan = library.scan(library.embed_entry(stored), filters)
    likeness = scan.similarities(index.terms.every(filters, has_key(scan.nearest(4 * limit))))
    bar = floor_for(index.terms.size_of(filters.vaults)) + _RELATED_MARGIN
    near = [key for key, each in likeness.items() if each.cosine >= bar]
    return sorted(near, key=lambda key: -likeness[key].cosine)


def _overlap(index: IndexReader, one: frozenset[str], other: frozenset[str]) -> float:
    """The cosine of two sets of terms, in which the rarer terms count for more."""
    weights = {term: index.terms.idf(index.terms.holders(term)) for term in one | other}
    shared, first, second = (sum(map(weights.__getitem__, s)) for s in (one & other, one, other))
    return shared and shared / math.sqrt(first * second)


def _sharing(
    index: IndexReader, terms: frozenset[str], filters: Filters, limit: int, holders: int
) -> list[int]:
    reader = index.terms
    longest = sorted(sorted(terms), key=len)[-_TERMS_WEIGHED:]
    counted = sorted((reader.holders(term), term) for term in longest)
    held = [(count, term) for count, term in counted if count >= holders][:_MOST_SOUGHT]
    # A search takes as long as its terms have holders, which must not grow with the vault.
    affordable = bisect_right(list(accumulate(count for count, _ in held)), _MOST_HOLDERS)
    rarest = [term for _, term in held[: max(affordable, _FEWEST_SOUGHT)]]
    if not rarest:
        return []
    clauses = [(Occur.Should, has_term(term)) for term in rarest]
    query = Query.boolean_query(clauses, minimum_number_should_match=min(len(rarest), 2))
    return [key for key, _ in reader.best(filters, query, limit)[0]]


def _compared(entry: Entry) -> str:
    return f"{entry.title}\n{entry.body[:_COMPARED_CHARS]}"
