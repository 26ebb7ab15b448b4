"""Decides whether two entries are on the same subject.

Likeness alone cannot tell: in a project's busy areas, all entries are alike. What counts is a
pair's lead, which is how far its likeness exceeds that of each entry to its other neighbours.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from memd.entries.model import TEMPLATE, Entry
from memd.index.filters import Filters
from memd.index.reader import IndexReader
from memd.index.records import Stored, mark
from memd.retrieval.candidates import gather
from memd.retrieval.keywords import KeywordMatches
from memd.retrieval.similarity import is_near_copy, overlap, rare_terms, term_set

if TYPE_CHECKING:
    from memd.index.vectors.vector_index import VectorIndex

# Logs and overviews touch on many subjects, and none of them replaces another.
NOT_COMPARED = tuple(
    mark("type", each) for each in ("session", "context", "instructions", TEMPLATE)
)
WORDS_WEIGHT = 0.5  # the share of shared words in a likeness; the rest is meaning
NEIGHBOURS = 6  # the nearest, which may be the partner, and five that set the background
LEAST_LEAD = 0.05  # for the review, which shows its most doubtful pairs last
_SURE_LEAD = 0.11  # for the reply to a write, which interrupts an agent's work
_BY_WORDS = _NEWEST = 3  # further candidates, which may have no vector yet
_CHANCE_BY_MEANING, _CHANCE_BY_WORDS = 0.16, 0.08  # a small vault has too few neighbours to tell
_HIGHEST_BACKGROUND = 0.6  # so that many copies of one entry do not hide each other
_DECISIVE = re.compile(r"(?:\b(?:not?|never|without|avoid|over|instead of|than)|n['’]t) \w+|\d+")


def background(likeness: Sequence[float], *, by_meaning: bool) -> float:
    """An entry's usual likeness to others, given that to its nearest neighbours, best first."""
    usual = sum(likeness[1:NEIGHBOURS]) / (NEIGHBOURS - 1)
    chance = _CHANCE_BY_MEANING if by_meaning else _CHANCE_BY_WORDS
    return min(max(usual, chance), _HIGHEST_BACKGROUND)


def same_subject(
    index: IndexReader, new: Stored, filters: Filters, vectors: VectorIndex
) -> Stored | None:
    """The entry that is clearly on the subject of one that is being written, if there is one."""
    filters, terms = replace(filters, without_marks=NOT_COMPARED), term_set(new.entry)
    query = vectors.embed_entry(new)
    matches = KeywordMatches(index.terms, filters, rare_terms(index.terms, terms, 1))
    scan = vectors.scan(query, filters)
    keys = {*scan.nearest(2 * NEIGHBOURS), *(each.key for each in gather(matches, _BY_WORDS))}
    keys.update(each.key for each in index.newest(filters, _NEWEST))
    found = scan.similarities(keys)

    def likeness(other: Stored) -> float:
        known = found.get(other.key)
        cosine = known.cosine if known else float(query.cosines(vectors.embed_entry(other).vector))
        words = overlap(index, terms, term_set(other.entry))
        return WORDS_WEIGHT * words + (1 - WORDS_WEIGHT) * cosine

    others = [
        each
        for each in index.entries(list(keys))
        if each.entry.version != new.entry.version  # the index may have the new entry already
        if mark("type", each.entry.type) not in NOT_COMPARED
    ]
    scores = {each.key: likeness(each) for each in others}
    ranked = sorted(scores.values(), reverse=True)
    if not ranked or ranked[0] - background(ranked, by_meaning=True) < _SURE_LEAD:
        return None
    return max(others, key=lambda each: scores[each.key])


def repeats(one: Entry, other: Entry) -> bool:
    """Whether two entries have nearly the same words, with the same negations and numbers."""
    first, second = (set(_DECISIVE.findall(f"{e.title}\n{e.body}".lower())) for e in (one, other))
    return first == second and is_near_copy(term_set(one), term_set(other))
