"""Search entries, and build a page of hits."""

import os

from memd.access.reader import Reader
from memd.access.replies import Hit, Results
from memd.access.requests import SearchRequest
from memd.access.scope import Scope, scope_of
from memd.access.view import View
from memd.errors import InvalidError
from memd.index.text.query import Query, parse_query
from memd.retrieval.candidates import Candidate
from memd.retrieval.excerpts import with_properties
from memd.retrieval.search import Outcome


def search(reader: Reader, request: SearchRequest) -> Results:
    """Find entries by their words and their meaning, best first."""
    if not request.q.strip():
        raise InvalidError("`q` is empty. Give some words to search for, or list entries instead.")
    return search_in(reader, scope_of(reader.store, request), parse_query(request.q), request)


def search_in(reader: Reader, scope: Scope, query: Query, request: SearchRequest) -> Results:
    """`search`, for a scope and a query that the caller has worked out."""
    vectors = reader.meaning.vectors(wait_for_load=True) if request.mode == "auto" else None

    def attempt() -> Results:
        with reader.view(scope) as view:
            outcome = view.search(query, request, vectors)
            return Results(
                hits=hits_of(view, outcome, outcome.ranking.page(request.offset, request.limit)),
                total=outcome.ranking.total,
                terms=list(outcome.weights),
                corrections=outcome.corrections,
                state=view.state,
                notices=view.notices,
            )

    results = attempt()
    return attempt() if _noticed_gone(reader, scope, results.hits) else results


def hits_of(view: View, outcome: Outcome, page: list[Candidate]) -> list[Hit]:
    """The hits for one page of a search, each with the passage that matched."""
    hits = []
    for each, stored in zip(page, view.index.entries([c.key for c in page]), strict=True):
        # An entry that holds the very words shows them, not the passage nearest in meaning.
        passage = None if each.is_exact else each.passage
        snippet = view.index.catalog.snippet(stored, outcome.weights, passage)
        matched = None if each.replaces is None else view.relations.superseded_ids[each.replaces]
        hits.append(
            Hit(
                **view.summary(stored),
                score=round(each.score, 4),
                snippet=with_properties(snippet, stored.entry, outcome.weights),
                heading=snippet.heading,
                line=stored.entry.line + snippet.lines_above,
                matched=matched,
            )
        )
    return hits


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
