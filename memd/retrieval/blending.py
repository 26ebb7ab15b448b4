"""Weighs a few dozen entries by keyword and by meaning together. docs/search.md has the reasons."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from memd.index.filters import Filters
from memd.index.text.analysis import analyse, words_of
from memd.index.text.query import Query
from memd.retrieval.matching import EXACT, Matcher, phrase
from memd.retrieval.verbatim import is_code

if TYPE_CHECKING:
    from memd.index.vectors.vector_index import Similarity, VectorIndex, VectorScan

KEYWORD_WEIGHT = 0.15
_COVERAGE_WEIGHT = 0.07
_MEANING_WEIGHT = 0.65
_PERIOD_WEIGHT = 0.13
_NAME_WEIGHT = 0.2
_NEAREST = 20
_SHORTEST_NAME = 5
_MOST_NAMES = 3
_MOST_NAMED = 2
_WORD = re.compile(r"[^\W_]+")
_POINT = 256  # for each word held; its rarity, at most 1, is added to that


@dataclass
class Candidate:
    """All that speaks for one entry."""

    key: int
    by_keyword: bool  # whether a keyword search finds it too
    bm25: float
    exact: bool
    named: bool
    held: int  # how many of the query's words
    rarity: float  # theirs together, each from 0 to 1
    score: float = 0
    cosine: float | None = None  # None until it has vectors
    passage: int | None = None


def weigh(
    matcher: Matcher,
    query: Query,
    filters: Filters,
    leaders: Mapping[int, float],
    library: VectorIndex | None,
) -> list[Candidate]:
    """The leaders by keyword and the nearest by meaning, best first."""
    likeness: dict[int, Similarity] = {}
    if library is None:
        points = _points(matcher, filters, leaders)
    else:
        wording = query.wording()
        probe = library.encoder.embed_query(wording, _weights(matcher, wording))
        scan = library.scan(probe, filters)
        points = _points_with_nearest(matcher, filters, leaders, scan)
        likeness = scan.similarities(points)
    reader = matcher.reader
    bm25 = {**leaders, **reader.scores(matcher.query, points.keys() - leaders.keys())}
    dated = reader.scores(matcher.period, points) if matcher.period else {}
    named = _named(matcher, query, points)
    top = top_of(bm25.values())
    meaning = _meaning(likeness, sorted(bm25, key=lambda key: -bm25[key]))

    candidates = []
    for key, tally in points.items():
        (exact, keyword), (held, rarity) = divmod(bm25.get(key, 0), EXACT), divmod(tally, _POINT)
        each = Candidate(key, key in bm25, keyword, bool(exact), key in named, int(held), rarity)
        each.score = (
            each.exact
            + KEYWORD_WEIGHT * keyword / top
            + _COVERAGE_WEIGHT * held / max(len(matcher.words), 1)
            + _MEANING_WEIGHT * max(meaning.get(key, 0), 0)
            + _PERIOD_WEIGHT * (key in dated)
            + _NAME_WEIGHT * each.named
        )
        if key in likeness:
            _, each.passage, each.cosine = likeness[key]
        candidates.append(each)
    return sorted(candidates, key=lambda each: (-each.score, each.key))


def top_of(scores: Iterable[float]) -> float:
    """The best BM25 among some of tantivy's scores, or 1 if there is none to divide by."""
    return max((score % EXACT for score in scores), default=0) or 1


def floor_for(entries: int) -> float:
    """The cosine that the nearest of so many entries may reach by chance."""
    return 0.17 + 0.05 * math.log10(entries or 1)


def is_on_topic(matcher: Matcher, candidates: list[Candidate], floor: float) -> bool:
    """False when all that matches is a stray word or two, in entries about something else."""
    words = len(matcher.words)
    enough = max(min(words - 1, words // 2 + 1), 1)  # all but one, or most
    return any(
        each.cosine is None or each.cosine >= floor or each.held >= enough or each.named
        for each in candidates
    )


def _weights(matcher: Matcher, text: str) -> dict[str, float]:
    """The telling words as typed. A name that is in every note must not steer the model."""
    terms = {word: analyse(word)[0] for word in _WORD.findall(text)}
    telling = set(matcher.words)
    return {word: matcher.rarity(term) ** 0.5 for word, term in terms.items() if term in telling}


def _named(matcher: Matcher, query: Query, keys: Collection[int]) -> set[int]:
    """The entries that are all but alone in holding an identifier from within the query."""
    words = (each.text for each in query.loose if len(each.text) >= _SHORTEST_NAME)
    names = [words_of(word) for word in words if is_code(word)][:_MOST_NAMES]
    holders = (matcher.reader.scores(phrase(name), keys) for name in names)
    return {key for each in holders if len(each) <= _MOST_NAMED for key in each}


def _points(matcher: Matcher, filters: Filters, keys: Iterable[int]) -> dict[int, float]:
    """A tally of words held, for those of these entries that pass the filters and operators."""
    points = {term: _POINT + matcher.rarity(term) for term in matcher.words}
    return matcher.reader.scores(matcher.tally(points), set(keys), filters)


def _points_with_nearest(
    matcher: Matcher, filters: Filters, leaders: Iterable[int], scan: VectorScan
) -> dict[int, float]:
    nearest = scan.nearest(_NEAREST)
    points = _points(matcher, filters, [*leaders, *nearest])
    if sum(key not in points for key in nearest) * 2 <= len(nearest):
        return points
    # Most were ruled out, so look again among only those that are allowed.
    allowed = matcher.reader.every(filters, matcher.tally({}))
    return _points(matcher, filters, [*leaders, *scan.nearest(_NEAREST, among=allowed)])


def _meaning(likeness: Mapping[int, Similarity], by_keyword: list[int]) -> dict[int, float]:
    """Scores for meaning. An entry without vectors gets the one typical of its place by keyword."""
    meaning = {key: each.score for key, each in likeness.items()}
    if known := sorted((meaning[key] for key in by_keyword if key in meaning), reverse=True):
        for place, key in enumerate(by_keyword):
            meaning.setdefault(key, known[place * len(known) // len(by_keyword)])
    elif meaning:
        meaning |= dict.fromkeys(by_keyword, max(meaning.values()))
    return meaning
