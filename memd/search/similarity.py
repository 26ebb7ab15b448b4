"""Finds the entries that are like a given one."""

import heapq

from tantivy import Occur, Query

from memd.entries.model import Entry
from memd.search.analysis import analyse
from memd.search.english import STOP_WORDS
from memd.search.index import Index
from memd.search.records import Stored
from memd.search.terms import SCHEMA, TEXT, Filters

_COMPARED_CHARS = 8000
_TERMS_WEIGHED = 24
_TERMS_SOUGHT = 8
_CANDIDATES = 4
_NEAR_COPY = 0.6  # the share of two entries' terms that they have in common


def term_set(entry: Entry) -> frozenset[str]:
    """The terms by which entries are compared."""
    words, _ = analyse(f"{entry.title}\n{entry.body[:_COMPARED_CHARS]}")
    return frozenset(words.split()) - STOP_WORDS


def is_near_copy(one: frozenset[str], other: frozenset[str]) -> bool:
    """Whether two entries say nearly the same."""
    shared = len(one & other)
    return shared > 0 and shared >= _NEAR_COPY * (len(one) + len(other) - shared)


def near_copies(index: Index, terms: frozenset[str], filters: Filters) -> list[Stored]:
    """The entries that say nearly what `terms` do. This is on the write path."""
    candidates = index.catalog.load(_sharing(index, terms, filters, _CANDIDATES, holders=1))
    return [each for each in candidates.values() if is_near_copy(terms, term_set(each.entry))]


def related(index: Index, stored: Stored, filters: Filters, limit: int) -> list[int]:
    """The keys of the entries that share the most of this one's rarer terms."""
    return _sharing(index, term_set(stored.entry), filters, limit, holders=2)


def _sharing(
    index: Index, terms: frozenset[str], filters: Filters, limit: int, holders: int
) -> list[int]:
    reader = index.terms
    longest = heapq.nlargest(_TERMS_WEIGHED, terms, key=lambda term: (len(term), term))
    counted = sorted((reader.searcher.doc_freq(TEXT, term), term) for term in longest)
    rarest = [term for count, term in counted if count >= holders][:_TERMS_SOUGHT]
    if not rarest:
        return []
    clauses = [(Occur.Should, Query.term_query(SCHEMA, TEXT, term, "freq")) for term in rarest]
    query = Query.boolean_query(clauses, minimum_number_should_match=min(len(rarest), 2))
    return [key for key, _ in reader.best(filters.restrict(query), limit)[0]]
