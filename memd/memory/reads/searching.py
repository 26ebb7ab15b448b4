"""Search."""

import dataclasses
import os
from functools import partial
from typing import TYPE_CHECKING

from memd.errors import InvalidError
from memd.index.filters import Filters
from memd.index.records import Stored
from memd.index.text.query import Query, parse_query
from memd.memory.core import Memory
from memd.memory.presenting import summary_fields
from memd.memory.relations import Relations
from memd.memory.requests import SearchRequest
from memd.memory.scope import Scope, keys_of, scope_of
from memd.memory.views import Hit, Results
from memd.retrieval.matching import Matcher
from memd.retrieval.ranking import Match, Ranking, rank

if TYPE_CHECKING:
    from memd.index.vectors.library import Library

_CONVERSATION_WEIGHT = 0.4
_SPARE_MATCHES = 30  # to make up for those that fold into their successors, or sink


def search(memory: Memory, request: SearchRequest) -> Results:
    """Find entries by their words and their meaning, best first."""
    if not request.q.strip():
        raise InvalidError("`q` is empty. Give some words to search for, or list entries instead.")
    return search_in(scope_of(memory, request, request.scope), parse_query(request.q), request)


def search_in(scope: Scope, query: Query, request: SearchRequest) -> Results:
    """`search`, for a scope and a query that the caller has worked out."""
    index = scope.settle().memory.index
    library = scope.memory.meaning.library(patient=True) if request.mode == "auto" else None
    search_once = partial(_search, scope, query, request, library)
    results = index.consistently(search_once)
    if _noticed_gone(scope, results.hits):
        scope.settle()
        results = index.consistently(search_once)
    return results


def _search(scope: Scope, query: Query, request: SearchRequest, library: Library | None) -> Results:
    state, notices = scope.health()  # first, or a commit could pass an older answer off as whole
    index, relations = scope.memory.index, scope.relations
    filters = scope.filters(request, outdated=())  # those lead to their successors
    conversations = [vault for vault in scope.vaults if not vault.holds_notes]
    folding = bool(relations.superseded_by) and not request.all_versions
    end = request.offset + request.limit
    wanted = end + _SPARE_MATCHES * bool(conversations or folding)
    while True:
        ranking = rank(index, query, filters, wanted, library)
        exhausted = len(ranking.matches) < wanted
        if conversations:
            _sink(scope, ranking, keys_of(conversations))
        led_from = _fold(scope, relations, ranking, query, filters) if folding else {}
        if exhausted or len(ranking.matches) >= end:
            break
        wanted *= 4
    page = ranking.matches[request.offset : end]
    stored = index.skim([match.key for match in page])
    return Results(
        hits=[
            _hit(scope, relations, each, match, ranking, led_from.get(match.key))
            for match, each in zip(page, stored, strict=True)
        ],
        total=ranking.total,
        terms=list(ranking.weights),
        corrections=ranking.corrections,
        state=state,
        notices=notices,
    )


def _sink(scope: Scope, ranking: Ranking, vaults: list[str]) -> None:
    """Rank records of conversations below the notes that someone chose to write."""
    among = Filters(vaults, only=[match.key for match in ranking.matches])
    records = set(scope.memory.index.terms.every(among))
    weighted = [
        match._replace(score=match.score * _CONVERSATION_WEIGHT) if match.key in records else match
        for match in ranking.matches
    ]
    ranking.matches = sorted(weighted, key=lambda match: (match.key in records, -match.score))


def _fold(
    scope: Scope, relations: Relations, ranking: Ranking, query: Query, filters: Filters
) -> dict[int, str]:
    """Put successors in the place of superseded matches. Returns the id that led to each."""
    old = [match.key for match in ranking.matches if match.key in relations.superseded_by]
    if not old:
        return {}
    index = scope.memory.index
    heads = {key: relations.heads(key) for key in old}
    conditions = query.conditions()
    among = dataclasses.replace(filters, only={key for each in heads.values() for key in each})
    is_conditional = conditions.required or conditions.excluded
    required = Matcher(index.terms, conditions).query if is_conditional else None
    allowed = set(index.terms.every(among, required))
    direct = {match.key: match for match in ranking.matches}
    folded: dict[int, Match] = {}
    led_from = {}
    for match in ranking.matches:
        keys = [key for key in heads[match.key] if key in allowed] if match.key in heads else None
        for key in [match.key] if keys is None else keys:
            if key not in folded:
                folded[key] = direct.get(key, Match(key, 0))._replace(score=match.score)
                if key not in direct:
                    led_from[key] = relations.superseded_ids[match.key]
    ranking.total += len(folded) - len(ranking.matches)
    ranking.matches = list(folded.values())
    return led_from


def _hit(
    scope: Scope,
    relations: Relations,
    stored: Stored,
    match: Match,
    ranking: Ranking,
    matched: str | None,
) -> Hit:
    text, heading, above = scope.memory.index.catalog.snippet(
        stored, ranking.weights, match.passage
    )
    return Hit(
        **summary_fields(scope, relations, stored),
        score=round(match.score, 4),
        snippet=text,
        heading=heading,
        line=stored.entry.line + above,
        matched=matched,
    )


def _noticed_gone(scope: Scope, hits: list[Hit]) -> bool:
    """Whether a hit's file is gone. A search can outrun the event that says so."""
    indexer, noticed = scope.memory.indexer, False
    for hit in hits:
        if not os.access(hit.path, os.F_OK):
            vault = next(vault for vault in scope.vaults if vault.name == hit.vault)
            if not indexer.tracked(vault).trouble:
                indexer.look_at(vault, hit.path.removeprefix(f"{vault.path}/"))
                noticed = True
    return noticed
