"""Compares a query with entries character for character, which the index's terms cannot do."""

from collections.abc import Collection

from memd.index.filters import Filters
from memd.index.reader import IndexReader
from memd.index.records import Stored
from memd.index.text.analysis import words_of
from memd.index.text.query import Query, Text, plain_query
from memd.retrieval.matching import Matcher, phrase

MOST_READ = 10
_FEWEST_QUOTED_WORDS = 3


def as_meant(index: IndexReader, query: Query, filters: Filters) -> Query:
    """`query`, or its text without operators if it turns out to quote a program's message."""
    is_message = (query.excluded and _is_quotation(index, query.text, filters)) or (
        _quotes_names(query) and not index.terms.count(filters, Matcher(index.terms, query).query)
    )
    return plain_query(query.text) if is_message else query


def is_plain(text: str) -> bool:
    """Whether this is ordinary words, for which another ending is as good a match."""
    return text[1:] == text[1:].lower() and text.replace(" ", "").isalpha()


def holders(index: IndexReader, text: str, keys: Collection[int]) -> set[int]:
    """Those of these entries that hold `text`, in any case, and not as part of a longer name."""
    loaded = index.catalog.load(keys).items()
    return {key for key, each in loaded if _stands_in(text.lower(), _text_of(each).lower())}


def _quotes_names(query: Query) -> bool:
    """Whether the query is a sentence around quoted names, as in `relation "x" does not exist`."""
    are_names = [type(each) is Text and " " not in each.text for each in query.required]
    return len(query.loose) >= _FEWEST_QUOTED_WORDS and bool(are_names) and all(are_names)


def _is_quotation(index: IndexReader, text: str, filters: Filters) -> bool:
    """Whether an entry holds all of `text` with its capitals, as in `NOT NULL constraint`."""
    words = words_of(text)
    if len(words) < _FEWEST_QUOTED_WORDS:
        return False
    best, _ = index.terms.best(filters, phrase(words), MOST_READ)
    return any(text in _text_of(each) for each in index.catalog.load(dict(best)).values())


def _text_of(stored: Stored) -> str:
    return f" {stored.entry.title}\n{stored.entry.body}\n{stored.entry.details} "


def _stands_in(part: str, text: str) -> bool:
    at = text.find(part)
    while at > 0:
        edges = (text[at - 1] + part[0], part[-1] + text[at + len(part)])
        if not any(edge.replace("_", "a").isalnum() for edge in edges):
            return True
        at = text.find(part, at + 1)
    return False
