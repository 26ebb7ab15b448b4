"""Search."""

import dataclasses
import os
from typing import TYPE_CHECKING

from memd.access.reader import Reader
from memd.access.replies import Hit, Results
from memd.access.requests import SearchRequest
from memd.access.scope import Scope, keys_of, scope_of
from memd.access.view import View
from memd.errors import InvalidError
from memd.index.filters import Filters
from memd.index.records import Stored
from memd.index.text.query import Query, parse_query
from memd.retrieval.matching import Matcher
from memd.retrieval.ranking import Match, Ranking, rank
from memd.retrieval.versions import Relations

if TYPE_CHECKING:
    from memd.index.vectors.vector_index import VectorIndex

_CONVERSATION_WEIGHT = 0.4
_SPARE_MATCHES = 30  # to make up for those that fold into their successors, or sink


def search(reader: Reader, request: SearchRequest) -> Results:
    """Find entries by their words and their meaning, best first."""
    if not request.q.strip():
        raise InvalidError("`q` is empty. Give some words to search for, or list entries instead.")
    return search_in(reader, scope_of(reader.store, request), parse_query(request.q), request)


def search_in(reader: Reader, scope: Scope, query: Query, request: SearchRequest) -> Results:
    """`search`, for a scope and a query that the caller has worked out."""
    library = reader.meaning.vectors(wait_for_load=True) if request.mode == "auto" else None
    with reader.view(scope) as view:
        results = search_view(view, query, request, library)
    if _noticed_gone(reader, scope, results.hits):
        with reader.view(scope) as view:
            results = search_view(view, query, request, library)
    return results


def search_view(
    view: View, query: Query, request: SearchRequest, library: VectorIndex | None
) -> Results:
    """Search one view."""
    index, relations = view.index, view.relations
    filters = dataclasses.replace(
        view.filters(request), without=()
    )  # those lead to their successors
    conversations = [vault for vault in view.scope.vaults if not vault.holds_notes]
    folding = bool(relations.superseded_by) and not request.all_versions
    end = request.offset + request.limit
    wanted = end + _SPARE_MATCHES * bool(conversations or folding)
    while True:
        ranking = rank(index, query, filters, wanted, library)
        exhausted = len(ranking.matches) < wanted
        if conversations:
            _sink(view, ranking, keys_of(conversations))
        led_from = _fold(view, relations, ranking, query, filters) if folding else {}
        if exhausted or len(ranking.matches) >= end:
            break
        wanted *= 4
    page = ranking.matches[request.offset : end]
    stored = index.entries([match.key for match in page])
    return Results(
        hits=[
            _hit(view, each, match, ranking, led_from.get(match.key))
            for match, each in zip(page, stored, strict=True)
        ],
        total=ranking.total,
        terms=list(ranking.weights),
        corrections=ranking.corrections,
        state=view.state,
        notices=view.notices,
    )


def _sink(view: View, ranking: Ranking, vaults: list[str]) -> None:
    """Rank records of conversations below the notes that someone chose to write."""
    among = Filters(vaults, only=[match.key for match in ranking.matches])
    records = set(view.index.terms.every(among))
    weighted = [
        match._replace(score=match.score * _CONVERSATION_WEIGHT) if match.key in records else match
        for match in ranking.matches
    ]
    ranking.matches = sorted(weighted, key=lambda match: (match.key in records, -match.score))


def _fold(
    view: View, relations: Relations, ranking: Ranking, query: Query, filters: Filters
) -> dict[int, str]:
    """Put successors in the place of superseded matches. Returns the id that led to each."""
    old = [match.key for match in ranking.matches if match.key in relations.superseded_by]
    if not old:
        return {}
    index = view.index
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
    view: View,
    stored: Stored,
    match: Match,
    ranking: Ranking,
    matched: str | None,
) -> Hit:
    text, heading, above = view.index.catalog.snippet(stored, ranking.weights, match.passage)
    return Hit(
        **view.summary(stored),
        score=round(match.score, 4),
        snippet=text,
        heading=heading,
        line=stored.entry.line + above,
        matched=matched,
    )


def _noticed_gone(reader: Reader, scope: Scope, hits: list[Hit]) -> bool:
    """Whether a hit's file is gone. A search can outrun the event that says so."""
    indexer, noticed = reader.indexer, False
    for hit in hits:
        if not os.access(hit.path, os.F_OK):
            vault = next(vault for vault in scope.vaults if vault.name == hit.vault)
            if not indexer.tracked(vault).trouble:
                indexer.look_at(vault, hit.path.removeprefix(f"{vault.path}/"))
                noticed = True
    return noticed
