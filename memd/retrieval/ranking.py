"""Fixes one order for all of a query's matches, so that pages and counts always agree.

The scored candidates are merged with the remaining keyword matches, which are fetched only as far
as a page needs them. Nothing in the order depends on the page that is asked for.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import batched, islice
from typing import NamedTuple

from memd.index.filters import Filters
from memd.index.reader import IndexReader
from memd.index.terms import Query, any_of, has_key
from memd.retrieval.candidates import Candidate, best_first
from memd.retrieval.keywords import KeywordMatches
from memd.retrieval.versions import Relations

_TURNS_PER_CONVERSATION = 3
_BATCH = 16


class Pool(NamedTuple):
    """The keyword matches of one kind of entry, and how one of them is scored."""

    matches: KeywordMatches
    score: Callable[[Candidate], float]
    is_history: bool = False

    def scored(self, candidates: Iterable[Candidate]) -> Iterator[Candidate]:
        for candidate in candidates:
            candidate.score = self.score(candidate)
            yield candidate


@dataclass(frozen=True)
class Ranking:
    """Every match, best first. `leaders` have been scored, and take their own keys' places."""

    index: IndexReader
    pools: Sequence[Pool] = ()
    leaders: Sequence[Candidate] = ()
    hidden: frozenset[int] = frozenset()  # keyword matches that have been folded into successors

    @property
    def total(self) -> int:
        by_keyword = sum(pool.matches.total for pool in self.pools)
        return by_keyword - len(self.hidden) + len(self._without_keyword)

    @cached_property
    def members(self) -> Query:
        """Matches the entries of this ranking, given its filters. For counting and sorting."""
        by_keyword = [pool.matches.query for pool in self.pools[:1]]
        everything = any_of([*by_keyword, has_key(self._without_keyword)])
        return everything.and_must_not_match(has_key(self.hidden))

    def page(self, offset: int, limit: int) -> list[Candidate]:
        placed = {each.key for each in self.leaders} | self.hidden
        rest = (
            pool.scored(Candidate.of(match) for match in pool.matches if match.key not in placed)
            for pool in self.pools
        )
        ordered: Iterable[Candidate] = heapq.merge(self.leaders, *rest, key=lambda c: -c.score)
        if history := [v for p in self.pools if p.is_history for v in p.matches.filters.vaults]:
            ordered = self._spread(ordered, history)
        return list(islice(ordered, offset, offset + limit))

    def folded(self, relations: Relations, conditions: Query | None) -> Ranking:
        """Put current entries in the place of the superseded ones that match.

        A successor need not hold the query's words, but it must pass the filters and `conditions`.
        """
        superseded = relations.superseded
        pools = [p for p in self.pools if not relations.vaults.isdisjoint(p.matches.filters.vaults)]
        if not superseded or not pools:
            return self
        by_key = {each.key: each for each in self.leaders}
        hidden = set()
        for pool in pools:
            for candidate in pool.scored(map(Candidate.of, pool.matches.among(superseded))):
                hidden.add(candidate.key)
                by_key.setdefault(candidate.key, candidate)
        old = best_first([by_key.pop(key) for key in list(by_key) if key in superseded])
        # The best of a successor's predecessors comes last, and so is the one that is kept.
        best = {head: each for each in reversed(old) for head in relations.heads[each.key]}
        for pool in pools:
            heads = self.index.terms.passing(best, pool.matches.filters, conditions)
            unscored = pool.matches.among([key for key in heads if key not in by_key])
            by_key |= {each.key: each for each in pool.scored(map(Candidate.of, unscored))}
            for key in heads:
                head = by_key.setdefault(key, Candidate(key, replaces=best[key].key))
                head.score = max(head.score, best[key].score)
        return replace(self, leaders=best_first(by_key.values()), hidden=frozenset(hidden))

    def narrowed(self, filters: Filters) -> Ranking:
        """Only the entries that also pass these filters, which are stricter than its own."""
        pools = [
            pool._replace(matches=replace(pool.matches, filters=filters.within(own.vaults)))
            for pool in self.pools
            if (own := pool.matches.filters)
        ]
        keys = [*(each.key for each in self.leaders), *self.hidden]
        kept = set(self.index.terms.passing(keys, filters))
        leaders = [each for each in self.leaders if each.key in kept]
        return Ranking(self.index, pools, leaders, self.hidden & kept)

    @property
    def _without_keyword(self) -> list[int]:
        return [each.key for each in self.leaders if each.bm25 is None]

    def _spread(self, ordered: Iterable[Candidate], history: list[str]) -> Iterator[Candidate]:
        """Move all but the best few turns of each conversation to the end."""
        turns: Counter[str] = Counter()
        deferred = []
        for batch in batched(ordered, _BATCH, strict=False):
            files = self.index.catalog.files([each.key for each in batch], history)
            for candidate in batch:
                if file := files.get(candidate.key):
                    turns[file] += 1
                    if turns[file] > _TURNS_PER_CONVERSATION:
                        deferred.append(replace(candidate, score=0))
                        continue
                yield candidate
        yield from deferred
