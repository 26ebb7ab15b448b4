"""Decides which entries bear on a prompt clearly enough to be offered unasked."""

import math
from typing import TYPE_CHECKING

from memd.index.filters import Filters
from memd.index.reader import IndexReader
from memd.index.records import Stored
from memd.index.text.passages import Snippet
from memd.index.text.query import plain_query
from memd.retrieval.candidates import Candidate, gather
from memd.retrieval.matching import Matcher

if TYPE_CHECKING:
    from memd.index.vectors.vector_index import VectorIndex

_LEADERS = 10
_FEWEST_WORDS = 2
_SMALL_VAULT = 25
_MOST_RARITY = 3  # or a long prompt would pass on its length alone


def clearly_relevant(
    index: IndexReader, prompt: str, filters: Filters, limit: int, vectors: VectorIndex | None
) -> list[tuple[Stored, Snippet]]:
    """The entries that are close to the prompt in words and meaning."""
    query = plain_query(prompt)
    matcher = Matcher(index.terms, query)
    if len(matcher.words) - len(matcher.unknown()) < _FEWEST_WORDS:
        return []
    embedding = vectors and vectors.encoder.embed_query(prompt, matcher.word_weights())
    scan = vectors.scan(embedding, filters) if vectors and embedding else None
    candidates = gather(matcher.matches(filters), _LEADERS, scan)
    matcher.measure(candidates)
    candidates.sort(key=lambda each: (-each.meaning, -(each.bm25 or 0)))
    entries = matcher.reader.size_of(filters.vaults)
    clear = [each for each in candidates if _is_clear(each, matcher, entries)]
    chosen, weights = clear[:limit], matcher.weights()
    return [
        (stored, index.catalog.snippet(stored, weights, each.passage))
        for each, stored in zip(chosen, index.entries([each.key for each in chosen]), strict=True)
    ]


def _is_clear(candidate: Candidate, matcher: Matcher, entries: int) -> bool:
    """The bars let through about 1% of the questions that are about some other vault."""
    held = round(candidate.coverage * len(matcher.words))
    if held < _FEWEST_WORDS:
        return False
    words = candidate.coverage + (candidate.bm25 or 0) / matcher.par()
    rarity = min(held * sum(map(matcher.rarity, matcher.words)) / len(matcher.words), _MOST_RARITY)
    # Among a handful of entries no word is rare, and none comes close by chance.
    leeway = max(math.log10(_SMALL_VAULT / entries), 0)
    if candidate.cosine is None:
        return words + 0.35 * rarity + 0.6 * leeway >= 2.25
    return candidate.cosine + 0.15 * words + 0.04 * rarity + 0.15 * leeway >= 0.69
