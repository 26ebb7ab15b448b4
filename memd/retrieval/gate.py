"""Decides which entries bear on a prompt clearly enough to be offered unasked."""

import math
from typing import TYPE_CHECKING

from memd.index.filters import Filters
from memd.index.reader import IndexReader
from memd.index.records import Stored
from memd.index.text.passages import Snippet
from memd.index.text.query import plain_query
from memd.retrieval.blending import Candidate, weigh
from memd.retrieval.matching import Matcher

if TYPE_CHECKING:
    from memd.index.vectors.vector_index import VectorIndex

_LEADERS = 10
_FEWEST_WORDS = 2
_SMALL_VAULT = 25
_MOST_RARITY = 3  # or a long prompt would pass on its length alone


def clearly_relevant(
    index: IndexReader,
    prompt: str,
    filters: Filters,
    limit: int,
    library: VectorIndex | None = None,
) -> list[tuple[Stored, Snippet]]:
    """The entries that are close to the prompt in words and meaning."""
    query = plain_query(prompt)
    matcher = Matcher(index.terms, query)
    if len(matcher.words) - len(matcher.unknown()) < _FEWEST_WORDS:
        return []
    leaders, _ = matcher.reader.best(filters, matcher.query, _LEADERS)
    candidates = weigh(matcher, query, filters, dict(leaders), library)
    entries = matcher.reader.size_of(filters.vaults)
    clear = [each for each in candidates if _is_clear(each, matcher, entries)]
    chosen, weights = clear[:limit], matcher.weights()
    return [
        (stored, index.catalog.snippet(stored, weights, each.passage))
        for each, stored in zip(chosen, index.entries([each.key for each in chosen]), strict=True)
    ]


def _is_clear(candidate: Candidate, matcher: Matcher, entries: int) -> bool:
    """The bars let through about 1% of the questions that are about some other vault."""
    if candidate.held < _FEWEST_WORDS:
        return False
    words = candidate.held / len(matcher.words) + candidate.bm25 / matcher.par()
    rarity = min(candidate.rarity, _MOST_RARITY)
    # Among a handful of entries no word is rare, and none comes close by chance.
    leeway = max(math.log10(_SMALL_VAULT / entries), 0)
    if candidate.cosine is None:
        return words + 0.35 * rarity + 0.6 * leeway >= 2.25
    return candidate.cosine + 0.15 * words + 0.04 * rarity + 0.15 * leeway >= 0.69
