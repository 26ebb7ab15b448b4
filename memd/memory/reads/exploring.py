"""Search or list as a person types: sorted, with excerpts, and with a count for each filter."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Literal

import msgspec

from memd.index.filters import Filters
from memd.index.records import Stored
from memd.index.terms import Facet, Query, any_of, has_key
from memd.index.text.query import parse_query
from memd.memory.core import Memory
from memd.memory.presenting import summary_fields
from memd.memory.reads.excerpts import excerpt, pieces
from memd.memory.reads.searching import search_in
from memd.memory.requests import Limit, Offset, SearchRequest, Selection
from memd.memory.scope import Scope, keys_of, scope_of
from memd.memory.views import Answer, Results, Summary
from memd.retrieval.matching import Matcher

Sort = Literal["relevance", "updated-desc", "updated-asc", "title-asc", "title-desc"]
_AGES = ("1d", "7d", "30d", "365d")
_MOST_VALUES = 200
_LAST_WORD = re.compile(r"(?<!\S)[\w./-]{1,100}(?<=[^\W_])\Z")


class ExploreRequest(Selection, kw_only=True):
    """The last word of `q` may be unfinished. Without `q`, the newest are the most relevant."""

    q: str = ""
    sort: Sort = "relevance"
    limit: Limit = 20
    offset: Offset = 0


class Row(msgspec.Struct, kw_only=True):
    """An entry in a list. Every second piece of `title` and of `excerpt` is a match."""

    id: str
    vault: str
    type: str
    title: list[str]
    excerpt: list[str]
    tags: list[str]
    updated: str
    stale: bool
    superseded: bool
    resolved: bool


class Exploration(Answer, kw_only=True):
    """One page of rows. `counts` has, for each filter, how many entries each value would leave."""

    rows: list[Row]
    total: int
    counts: dict[str, list[tuple[str, int]]]
    corrections: dict[str, str]


class _Stub(msgspec.Struct):
    id: str
    title: str


def explore(memory: Memory, request: ExploreRequest) -> Exploration:
    """List the entries that match a query and filters."""
    whole = scope_of(memory, msgspec.structs.replace(request, vault=None), request.scope).settle()
    scope = scope_of(memory, request, request.scope) if request.vault else whole
    return memory.index.consistently(lambda: _explore(whole, scope, request))


def row_of(entry: Summary, text: str = "", terms: frozenset[str] = frozenset()) -> Row:
    """The row for an entry, with an excerpt of `text`."""
    return Row(
        id=entry.id,
        vault=entry.vault,
        type=entry.type,
        title=pieces(entry.title, terms),
        excerpt=pieces(excerpt(text, entry.title, terms), terms),
        tags=entry.tags,
        updated=entry.updated,
        stale=entry.stale,
        superseded=bool(entry.superseded_by),
        resolved=bool(entry.resolved_by),
    )


def _explore(whole: Scope, scope: Scope, request: ExploreRequest) -> Exploration:
    state, notices = scope.health()  # first, or a commit could pass an older answer off as whole
    results, matching = _search(scope, request) if request.q.strip() else (None, None)
    hidden = scope.relations.superseded_by if results else scope.relations.retired
    terms = frozenset(results.terms if results else ())
    if results and request.sort == "relevance":
        rows, total = [row_of(hit, hit.snippet, terms) for hit in results.hits], results.total
    else:
        keys, total = _sorted(scope, scope.filters(request, hidden), matching, request)
        rows = [_row(scope, stored, terms) for stored in scope.memory.index.skim(keys)]
    return Exploration(
        rows=rows,
        total=total,
        counts=_counts(whole, scope, request, matching, hidden),
        corrections=results.corrections if results else {},
        state=state,
        notices=notices,
    )


def _search(scope: Scope, request: ExploreRequest) -> tuple[Results, Query]:
    """The ranked hits, and a query for them all: those with its words, and those found without."""
    index = scope.memory.index
    text = _completed(scope, request.q)
    given = {name: getattr(request, name) for name in Selection.__struct_fields__}
    offset = request.offset if request.sort == "relevance" else 0
    query = parse_query(text)
    results = search_in(
        scope, query, SearchRequest(**given, q=text, limit=request.limit, offset=offset)
    )
    by_words = Matcher(index.terms, query.respelled(results.corrections)).query
    if not results.total and index.terms.count(scope.filters(request, ()), by_words):
        return results, any_of([])  # ranking judged them all beside the point
    hits = {(hit.vault, hit.id) for hit in results.hits}
    named = index.catalog.named({entry_id for _, entry_id in hits})
    names = {vault.key: vault.name for vault in scope.vaults}
    found = [each.key for each in named if (names.get(each.vault), each.id) in hits]
    return results, any_of([by_words, has_key(found)])


def _completed(scope: Scope, text: str) -> str:
    """`text` with its last word as a prefix, if only that finds anything."""

    def finds(words: str) -> bool:
        terms = scope.memory.index.terms
        query = Matcher(terms, parse_query(words)).query
        return terms.count(Filters(keys_of(scope.vaults)), query) > 0

    last = _LAST_WORD.search(text)
    return f"{text}*" if last and not finds(last[0]) and finds(f"{last[0]}*") else text


def _sorted(
    scope: Scope, filters: Filters, query: Query | None, request: ExploreRequest
) -> tuple[list[int], int]:
    index = scope.memory.index
    if not request.sort.startswith("title"):
        oldest = request.sort == "updated-asc"
        return index.terms.newest(filters, request.limit, request.offset, query, reverse=oldest)
    titles: dict[int, str] = {}
    for vault in scope.vaults:
        titles |= _titles(scope.memory, vault.key, index.generations[vault.key])
    keys = index.terms.every(filters, query)
    keys.sort(key=lambda key: titles.get(key, ""), reverse=request.sort == "title-desc")
    return keys[request.offset : request.offset + request.limit], len(keys)


@lru_cache(maxsize=8)
def _titles(memory: Memory, vault: str, _generation: int) -> dict[int, str]:
    catalog = memory.index.catalog
    stubs = msgspec.json.decode(f"[{catalog.stubs(vault)}]", type=list[_Stub])
    titles = {stub.id: stub.title.casefold() for stub in stubs}
    return {address.key: titles.get(address.id, "") for address in catalog.addresses(vault)}


def _row(scope: Scope, stored: Stored, terms: frozenset[str]) -> Row:
    text = stored.entry.body
    if terms:
        text = scope.memory.index.catalog.snippet(stored, dict.fromkeys(terms, 1.0)).text
    return row_of(Summary(**summary_fields(scope, scope.relations, stored)), text, terms)


def _counts(
    whole: Scope,
    scope: Scope,
    request: ExploreRequest,
    matching: Query | None,
    hidden: Collection[int],
) -> dict[str, list[tuple[str, int]]]:
    """A vault, type or age is counted as if none were chosen. Tags add to one another."""
    terms = scope.memory.index.terms

    def among(within: Scope, **changed: object) -> Filters:
        return within.filters(msgspec.structs.replace(request, **changed), hidden)

    def facet(name: Facet, filters: Filters) -> list[tuple[str, int]]:
        return list(terms.facet(filters, name, matching).items())[:_MOST_VALUES]

    ages = [(age, terms.count(among(scope, since=age, until=None), matching)) for age in _AGES]
    return {
        "vault": [(whole.by_key[key].name, count) for key, count in facet("vault", among(whole))],
        "type": facet("type", among(scope, type=[])),
        "tag": facet("tag", among(scope)),
        "since": ages,
    }
