"""Mends a mistyped word with one that a note in scope really holds.

The index has stems only. They lead to a few notes, and the spelling is taken from those.
"""

from collections.abc import Collection, Iterator
from string import ascii_lowercase
from typing import TYPE_CHECKING

from tantivy import Query as TermQuery

from memd.index.filters import Filters
from memd.index.reader import IndexReader
from memd.index.terms import SCHEMA, TEXT, has_term
from memd.index.text.analysis import analyse, fold, stem
from memd.index.text.query import LETTERS, Query

if TYPE_CHECKING:
    from memd.index.vectors.vector_index import VectorIndex

_LENGTHS = range(4, 33)
_LONGEST_ACRONYM = 5
_TWO_SLIPS_FROM = 9
_MOST_WORDS = 4
_MOST_STEMS = 4
_NOTES_READ = 3


def corrections_for(
    index: IndexReader,
    query: Query,
    unknown: Collection[str],
    filters: Filters,
    vectors: VectorIndex | None,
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
        and not (vectors and vectors.encoder.knows(word))  # a real word, to be found by meaning
    ]
    mended = {word: _mend(index, fold(word), filters) for word in suspects[:_MOST_WORDS]}
    return {word: spelling for word, spelling in mended.items() if spelling}


def _has_known_parts(index: IndexReader, word: str) -> bool:
    """An identifier made of known words, such as `getUser`, is no typo for `setUser`."""
    parts = analyse(word)[1].split()
    return bool(parts) and all(map(index.terms.holders, parts))


def _mend(index: IndexReader, word: str, filters: Filters) -> str | None:
    """The most common word that is one slip away, or else any that is two away."""
    edits = set(_edits(word))
    holders = {term: count for term in map(stem, edits) if (count := index.terms.holders(term))}
    seen: dict[str, str] = {}
    for term in sorted(holders, key=lambda term: (-holders[term], term))[:_MOST_STEMS]:
        seen |= _words(index, has_term(term), filters, term)
        if spelling := next((each for each in seen if each in edits and stem(each) == term), None):
            return seen[spelling]
    if len(word) < _TWO_SLIPS_FROM:
        return None
    seen |= _words(index, TermQuery.fuzzy_term_query(SCHEMA, TEXT, stem(word), 2), filters)
    alike = (each for each in seen if each[:1] == word[0] and abs(len(each) - len(word)) <= 2)
    return next((seen[each] for each in alike if not edits.isdisjoint(_edits(each))), None)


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


def _words(
    index: IndexReader, query: TermQuery, filters: Filters, term: str = ""
) -> dict[str, str]:
    """The words in the first few matching notes, near their start or near `term`.

    Each is in lower case, and its key is the same word without accents.
    """
    best, _ = index.terms.best(filters, query, _NOTES_READ)
    words: set[str] = set()
    for stored in index.catalog.skim(dict(best)).values():
        entry = stored.entry
        texts = [entry.title, *entry.tags, *entry.aliases, entry.details, entry.body]
        texts.append(index.catalog.snippet(stored, {term: 1}).text)
        words.update(LETTERS.findall(" ".join(texts)))
    return dict(sorted((fold(word), word.lower()) for word in words))
