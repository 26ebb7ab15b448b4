"""Ranks the entries that match a query: by words, then by meaning where there are vectors."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from memd.index.filters import Filters
from memd.index.reader import IndexReader
from memd.index.text.query import Query, plain_query
from memd.retrieval import blending, verbatim
from memd.retrieval.matching import EXACT, Matcher
from memd.retrieval.spelling import corrections_for

if TYPE_CHECKING:
    from memd.index.vectors.vector_index import VectorIndex

# A fixed number are ranked again, whatever the page, so that all pages are cut from one order.
_BLENDED = 20


class Match(NamedTuple):
    """An entry's key and score, and its best passage if ranking has settled that already."""

    key: int
    score: float
    passage: int | None = None


@dataclass
class Ranking:
    """The best matches, best first."""

    matches: list[Match]
    total: int
    weights: dict[str, float]  # of the terms that were looked for
    corrections: dict[str, str] = field(default_factory=dict)


def rank(
    index: IndexReader,
    query: Query,
    filters: Filters,
    limit: int,
    library: VectorIndex | None = None,
) -> Ranking:
    """The `limit` best entries. Without a library, by keyword alone.

    A score is up to 1, plus 1 for holding the query's words in a row, plus 1 for holding its very
    characters.
    """
    if query.excluded and verbatim.is_quotation(index, query.text, filters):
        query = plain_query(query.text)  # such as `NOT NULL constraint failed`
    terms = index.terms
    matcher = Matcher(terms, query)
    if corrections := corrections_for(index, query, matcher.unknown(), filters, library):
        query = query.respelled(corrections)
        matcher = Matcher(terms, query)

    by_meaning = library is not None and _names_a_subject(query)
    wanted = max(limit, _BLENDED if by_meaning else verbatim.MOST_READ)
    best, total = terms.best(filters, matcher.query, wanted)
    if by_meaning:
        candidates = blending.weigh(matcher, query, filters, dict(best[:_BLENDED]), library)
        floor = blending.floor_for(terms.size_of(filters.vaults))
        if not query.required and not blending.is_on_topic(matcher, candidates, floor):
            return Ranking([], 0, {})
        matches, total = _blend(candidates, floor, best, total)
    else:
        top = blending.top_of(score for _, score in best)
        matches = [Match(key, score // EXACT + score % EXACT / top) for key, score in best]

    exact = [match.key for match in matches[: verbatim.MOST_READ] if match.score > 1]
    if len(exact) > 1 and not verbatim.is_plain(query.text):
        holders = verbatim.holders(index, query.text, exact)
        matches = [match._replace(score=match.score + (match.key in holders)) for match in matches]
    matches.sort(key=lambda match: -match.score)
    return Ranking(matches[:limit], total, matcher.weights(), corrections)


def _names_a_subject(query: Query) -> bool:
    """An identifier, a prefix or a bare phrase asks for certain characters instead."""
    has_prefix = any(text.prefix for text in query.loose)
    return bool(query.loose) and not has_prefix and not verbatim.is_code(query.wording())


def _blend(
    candidates: list[blending.Candidate],
    floor: float,
    best: list[tuple[int, float]],
    total: int,
) -> tuple[list[Match], int]:
    kept = [each for each in candidates if each.by_keyword or (each.cosine or 0) >= floor]
    # An entry that holds the very words shows them, not the passage that is nearest in meaning.
    matches = [Match(each.key, each.score, None if each.exact else each.passage) for each in kept]
    weighed = {each.key for each in candidates}
    top = blending.top_of(score for _, score in best[:_BLENDED]) / blending.KEYWORD_WEIGHT
    matches += [
        Match(key, score // EXACT + min(score % EXACT / top, blending.KEYWORD_WEIGHT))
        for key, score in best
        if key not in weighed
    ]
    matches.sort(key=lambda match: -match.score)
    return matches, total + sum(not each.by_keyword for each in kept)
