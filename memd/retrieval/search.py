"""How a search scores its candidates. docs/search.md gives the reasons for the weights."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from memd.index.filters import Filters
from memd.index.reader import IndexReader
from memd.index.text.analysis import is_code
from memd.index.text.query import Query
from memd.retrieval import verbatim
from memd.retrieval.candidates import Candidate, best_first, gather
from memd.retrieval.matching import Matcher, with_property_filters
from memd.retrieval.ranking import Pool, Ranking
from memd.retrieval.spelling import corrections_for
from memd.retrieval.versions import Relations

if TYPE_CHECKING:
    from memd.index.vectors.vector_index import VectorIndex

# Together these stay below 1, so that at equal strength a note beats a turn.
_TURN_WEIGHT = 0.85
_SECOND_TURN_WEIGHT = 0.14


class _Weights(NamedTuple):
    """What each signal adds to a score, and how many candidates are gathered in each way."""

    candidates: int
    keyword: float
    coverage: float = 0
    meaning: float = 0
    dated: float = 0
    named: float = 0


_BY_KEYWORD = _Weights(verbatim.MOST_READ, keyword=1)
_BLENDED = _Weights(20, keyword=0.15, coverage=0.07, meaning=0.65, dated=0.13, named=0.2)


@dataclass(frozen=True)
class Outcome:
    """A search's ranking, the weights of the terms that it looked for, and the typos it mended."""

    ranking: Ranking
    weights: dict[str, float] = field(default_factory=dict)
    corrections: dict[str, str] = field(default_factory=dict)


def run_search(
    index: IndexReader,
    query: Query,
    filters: Filters,
    vectors: VectorIndex | None = None,
    *,
    history: Collection[str] = (),
    versions: Relations | None = None,
) -> Outcome:
    """Rank the entries that match. Without `vectors`, by keyword alone.

    `history` names the vaults that hold conversations. With `versions`, a superseded entry gives
    way to its successor. A score is up to 1, plus 1 for holding the query's words in a row, plus 1
    for holding its very characters.
    """
    query = verbatim.as_meant(index, with_property_filters(index.terms, query, filters), filters)
    matcher = Matcher(index.terms, query)
    if corrections := corrections_for(index, query, matcher.unknown(), filters, vectors):
        query = query.respelled(corrections)
        matcher = Matcher(index.terms, query)

    vectors = vectors if _names_a_subject(query) else None
    weights = _BLENDED if vectors else _BY_KEYWORD
    embedding = vectors and vectors.encoder.embed_query(query.wording(), matcher.word_weights())
    # Notes and turns are gathered apart, so that neither can crowd the other out.
    gathered = []
    for is_history in (False, True):
        among = filters.within([v for v in filters.vaults if (v in history) == is_history])
        if index.terms.size_of(among.vaults):
            matches = matcher.matches(among)
            scan = vectors.scan(embedding, among) if vectors and embedding else None
            found = gather(matches, weights.candidates, scan, matcher.conditions)
            gathered.append((matches, is_history, found))
    candidates = [each for _, _, found in gathered for each in found]

    floor = chance_cosine(index.terms.size_of(filters.vaults))
    if vectors:
        matcher.measure(candidates)
        _estimate_missing_meaning(candidates)
        if not query.required and not _is_on_topic(candidates, len(matcher.words), floor):
            return Outcome(Ranking(index))

    best_bm25 = max((each.bm25 or 0 for each in candidates), default=0) or 1
    pools: list[Pool] = []
    leaders: list[Candidate] = []
    for matches, is_history, found in gathered:
        score = partial(_score, weights, best_bm25, _TURN_WEIGHT if is_history else 1)
        pools.append(pool := Pool(matches, score, is_history))
        leaders += pool.scored(c for c in found if c.bm25 is not None or (c.cosine or 0) >= floor)
    _lift_conversations(index, history, best_first(leaders))
    _lift_verbatim(index, query.wording(), best_first(leaders))

    ranking = Ranking(index, pools, best_first(leaders))
    if versions and versions.superseded:
        ranking = ranking.folded(versions, Matcher(index.terms, query.conditions()).conditions)
    return Outcome(ranking, matcher.weights(), corrections)


def chance_cosine(entries: int) -> float:
    """The cosine that the nearest of so many unrelated entries may reach by chance."""
    return 0.17 + 0.05 * math.log10(entries or 1)


def _score(weights: _Weights, best_bm25: float, scale: float, candidate: Candidate) -> float:
    return scale * (
        candidate.is_exact
        + weights.keyword * min((candidate.bm25 or 0) / best_bm25, 1)
        + weights.coverage * candidate.coverage
        + weights.meaning * max(candidate.meaning, 0)
        + weights.dated * candidate.is_dated
        + weights.named * candidate.is_named
    )


def _names_a_subject(query: Query) -> bool:
    """False for an identifier, a prefix or a bare phrase, which ask for certain characters."""
    has_prefix = any(text.prefix for text in query.loose)
    return bool(query.loose) and not has_prefix and not is_code(query.wording())


def _is_on_topic(candidates: Sequence[Candidate], words: int, floor: float) -> bool:
    """False when all that matches is a stray word or two, in entries about something else."""
    enough = max(min(words - 1, words // 2 + 1), 1)  # all the words but one, or most of them
    return any(
        each.cosine is None
        or each.cosine >= floor
        or round(each.coverage * words) >= enough
        or each.is_named
        for each in candidates
    )


def _estimate_missing_meaning(candidates: Sequence[Candidate]) -> None:
    """Give an entry that is not embedded yet the meaning that is typical of its keyword rank."""
    by_keyword = [each for each in candidates if each.bm25 is not None]
    by_keyword.sort(key=lambda each: (not each.is_exact, -(each.bm25 or 0)))
    known = sorted((each.meaning for each in by_keyword if each.cosine is not None), reverse=True)
    known = known or [max((each.meaning for each in candidates), default=0)]
    for rank, each in enumerate(by_keyword):
        if each.cosine is None:
            each.meaning = known[rank * len(known) // len(by_keyword)]


def _lift_conversations(
    index: IndexReader, history: Collection[str], ranked: Sequence[Candidate]
) -> None:
    """Add a share of each conversation's second turn to its best.

    A conversation that is about a subject comes back to it, unlike one that mentions it in passing.
    """
    records = index.catalog.files([each.key for each in ranked], history) if history else {}
    turns: defaultdict[str, list[Candidate]] = defaultdict(list)
    for each in ranked:
        if each.key in records:
            turns[records[each.key]].append(each)
    for best, *others in turns.values():
        if others:
            best.score += others[0].score * _SECOND_TURN_WEIGHT / _TURN_WEIGHT


def _lift_verbatim(index: IndexReader, text: str, ranked: Sequence[Candidate]) -> None:
    """Tell apart the first few exact matches by reading them. Their terms are all alike."""
    exact = [each for each in ranked[: verbatim.MOST_READ] if each.is_exact]
    if len(exact) > 1 and not verbatim.is_plain(text):
        holders = verbatim.holders(index, text, [each.key for each in exact])
        for each in exact:
            each.is_verbatim = each.key in holders
            each.score += each.is_verbatim
