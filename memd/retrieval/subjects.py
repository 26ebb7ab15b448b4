"""Decides whether two entries are on the same subject.

Likeness alone cannot tell: in a project's busy areas, all entries are alike. What counts is a
pair's lead, which is how far its likeness exceeds that of each entry to its other neighbours.
"""

import re
from collections.abc import Sequence

from memd.entries.model import Entry
from memd.index.records import mark
from memd.retrieval.similarity import is_near_copy, term_set

# Logs and overviews touch on many subjects, and none of them replaces another.
NOT_COMPARED = tuple(mark("type", each) for each in ("session", "context", "instructions"))
WORDS_WEIGHT = 0.3  # the share of shared words in a likeness; the rest is meaning
NEIGHBOURS = 11  # the nearest, which may be the partner, and ten that set the background
LEAST_LEAD = 0.08
_CHANCE_BY_MEANING, _CHANCE_BY_WORDS = 0.2, 0.08  # a small vault has too few neighbours to tell
_HIGHEST_BACKGROUND = 0.85  # so that many copies of one entry do not hide each other
_DECISIVE = re.compile(r"(?:\b(?:not?|never|without|avoid|over|instead of|than)|n['’]t) \w+|\d+")


def background(likeness: Sequence[float], *, by_meaning: bool) -> float:
    """An entry's usual likeness to others, given that to its nearest neighbours, best first."""
    usual = sum(likeness[1:NEIGHBOURS]) / (NEIGHBOURS - 1)
    chance = _CHANCE_BY_MEANING if by_meaning else _CHANCE_BY_WORDS
    return min(max(usual, chance), _HIGHEST_BACKGROUND)


def repeats(one: Entry, other: Entry) -> bool:
    """Whether two entries have nearly the same words, with the same negations and numbers."""
    first, second = (set(_DECISIVE.findall(f"{e.title}\n{e.body}".lower())) for e in (one, other))
    return first == second and is_near_copy(term_set(one), term_set(other))
