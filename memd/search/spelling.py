"""Mends a mistyped word with one that a note in scope really holds.

The index has stems only. They lead to a few notes, and the spelling is taken from those.
"""

from collections.abc import Collection, Iterator
from string import ascii_lowercase
from typing import TYPE_CHECKING

from tantivy import Query as TermQuery

from memd.search.analysis import analyse, fold, stem
from memd.search.index import Index
from memd.search.query import LETTERS, Query
from memd.search.terms import SCHEMA, TEXT, Filters

if TYPE_CHECKING:
    from memd.search.meaning.library import Library

_LENGTHS = range(4, 33)
_LONGEST_ACRONYM = 5
_TWO_SLIPS_FROM = 9
_MOST_WORDS = 4
_MOST_STEMS = 4
_NOTES_READ = 3
_CHARS_READ = 200_000


def corrections_for(
    index: Index,
    query: Query,
    unknown: Collection[str],
    filters: Filters,
    library: "Library | None",
) -> dict[str, str]:
    """Better spellings for the loose words whose terms are `unknown`, by the word as typed."""
    if not unknown:
        return {}
    typed = (word for text in query.loose if not text.prefix for word in LETTERS.findall(text.text))
    suspects = [
        word
        for word in dict.fromkeys(typed)
        if len(word) in _LENGTHS
        and (len(word) > _LONGEST_ACRONYM or word[1:].islower())
        and analyse(word)[0] in unknown
        and not _has_known_parts(index, word)
        and not (library and library.encoder.knows(word))  # a real word, to be found by meaning
    ]
    mended = {word: _mend(index, fold(word), filters) for word in suspects[:_MOST_WORDS]}
    return {word: spelling for word, spelling in mended.items() if spelling}


def _has_known_parts(index: Index, word: str) -> bool:
    """`getUser` is no slip for `setUser`."""
    parts = analyse(word)[1].split()
    return bool(parts) and all(map(index.terms.holders, parts))


def _mend(index: Index, word: str, filters: Filters) -> str | None:
    terms = set(map(stem, _edits(word)))
    holders = {term: count for term in terms if (count := index.terms.holders(term))}
    near: list[str] = []
    for term in sorted(holders, key=lambda term: (-holders[term], term))[:_MOST_STEMS]:
        words = _words(index, TermQuery.term_query(SCHEMA, TEXT, term, "freq"), filters)
        if spelling := _closest(word, [each for each in words if stem(each) == term], slips=1):
            return spelling
        near += words
    if len(word) < _TWO_SLIPS_FROM:
        return None
    near += _words(index, TermQuery.fuzzy_term_query(SCHEMA, TEXT, stem(word), 2), filters)
    return _closest(word, [each for each in near if each[0] == word[0]], slips=2)


def _closest(word: str, spellings: list[str], slips: int) -> str | None:
    from rapidfuzz import distance, process

    best = process.extractOne(word, spellings, scorer=distance.OSA.distance, score_cutoff=slips)
    return best[0] if best else None


def _edits(word: str) -> Iterator[str]:
    """Every word that one slip could have turned into this one."""
    letters = {*ascii_lowercase, *word}
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in letters:
            yield head + letter + tail
            yield head + letter + tail[1:]


def _words(index: Index, query: TermQuery, filters: Filters) -> list[str]:
    """The words of the first few notes in scope that match."""
    best, _ = index.terms.best(filters.restrict(query), _NOTES_READ)
    words: set[str] = set()
    for stored in index.catalog.load(dict(best)).values():
        entry = stored.entry
        text = " ".join([entry.title, *entry.tags, *entry.aliases, entry.details, entry.body])
        words.update(LETTERS.findall(text[:_CHARS_READ]))
    return sorted(map(fold, words))
