"""Search or list as a person types: sorted, with excerpts, and with a count for each filter."""

import re
from dataclasses import replace
from functools import partial
from typing import Literal

import msgspec

from memd.access.reader import Reader
from memd.access.replies import Answer, Summary
from memd.access.requests import Limit, Offset, Selection
from memd.access.scope import keys_of, scope_of
from memd.access.view import View
from memd.entries.times import local_day
from memd.entries.turns import prompt_and_reply
from memd.index.filters import Filters
from memd.index.reader import IndexReader
from memd.index.records import Stored
from memd.index.terms import Facet, Query
from memd.index.text.passages import Snippet
from memd.index.text.query import parse_query
from memd.memory.search import hits_of
from memd.retrieval.excerpts import excerpt, pieces, with_properties
from memd.retrieval.matching import Matcher

Sort = Literal["relevance", "updated-desc", "updated-asc", "title-asc", "title-desc"]
_AGES = ("1d", "7d", "30d", "365d")
_MOST_VALUES = 200
_LAST_WORD = re.compile(r"(?<!\S)[\w./-]{1,100}(?<=[^\W_])\Z")


class ExploreRequest(Selection, kw_only=True):
    """The last word of `q` may be unfinished. Without `q`, the newest are the most relevant.

    Turns of conversations would bury the notes, so only a query, a type or a vault brings them in.
    """

    q: str = ""
    sort: Sort = "relevance"
    find_tag: str = ""  # only the tags that contain this are counted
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
    day: str  # the day under which the date filters count it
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


def explore(reader: Reader, request: ExploreRequest) -> Exploration:
    """List the entries that match a query and filters."""
    text = request.q.strip()
    vectors = reader.meaning.vectors(wait_for_load=True) if text else None
    with reader.view(msgspec.structs.replace(request, vault=None)) as opened:
        view = replace(opened, scope=scope_of(reader.store, request)) if request.vault else opened
        # The search runs without the filters, which then only narrow what it found. That way each
        # count is exactly the number of rows that its filter leaves.
        vaults = {each.key: each for each in (*opened.scope.vaults, *view.scope.vaults)}
        whole = replace(view, scope=view.scope.narrowed(list(vaults.values())))
        unfiltered = Selection(all_versions=request.all_versions)
        query = parse_query(_completed(whole, request.q))
        outcome = whole.search(query, unfiltered, vectors) if text else None
        members = outcome.ranking.members if outcome else None
        filters = _filters(view, request)
        terms = frozenset(outcome.weights if outcome else ())
        if outcome and request.sort == "relevance":
            ranking = outcome.ranking.narrowed(filters)
            hits = hits_of(view, outcome, ranking.page(request.offset, request.limit))
            rows, total = [row_of(hit, hit.snippet, terms) for hit in hits], ranking.total
        else:
            keys, total = _sorted(view, filters, members, request)
            rows = [_row(view, stored, terms) for stored in view.index.entries(keys)]
        return Exploration(
            rows=rows,
            total=total,
            counts=_counts(whole, view, request, members),
            corrections=outcome.corrections if outcome else {},
            state=view.state,
            notices=view.notices,
        )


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
        day=local_day(entry.updated),
        stale=entry.stale,
        superseded=bool(entry.superseded_by) or entry.withdrawn,
        resolved=bool(entry.resolved_by),
    )


def _completed(view: View, text: str) -> str:
    """`text` with its last word as a prefix, if only that finds anything."""

    def finds(words: str) -> bool:
        terms = view.index.terms
        query = Matcher(terms, parse_query(words)).query
        return terms.count(Filters(keys_of(view.scope.vaults)), query) > 0

    last = _LAST_WORD.search(text)
    return f"{text}*" if last and not finds(last[0]) and finds(f"{last[0]}*") else text


def _sorted(
    view: View, filters: Filters, query: Query | None, request: ExploreRequest
) -> tuple[list[int], int]:
    index = view.index
    if not request.sort.startswith("title"):
        oldest = request.sort == "updated-asc"
        return index.terms.newest(filters, request.limit, request.offset, query, reverse=oldest)
    titles: dict[int, str] = {}
    for vault in view.scope.vaults:
        titles |= index.cache.get(
            (_titles, vault, index.generation([vault.key])), partial(_titles, index, vault.key)
        )
    keys = index.terms.every(filters, query)
    keys.sort(key=lambda key: titles.get(key, ""), reverse=request.sort == "title-desc")
    return keys[request.offset : request.offset + request.limit], len(keys)


def _titles(index: IndexReader, vault: str) -> dict[int, str]:
    catalog = index.catalog
    stubs = msgspec.json.decode(f"[{catalog.stubs(vault)}]", type=list[_Stub])
    titles = {stub.id: stub.title.casefold() for stub in stubs}
    return {address.key: titles.get(address.id, "") for address in catalog.addresses(vault)}


def _row(view: View, stored: Stored, terms: frozenset[str]) -> Row:
    entry = stored.entry
    if terms:
        snippet = view.index.catalog.snippet(stored, dict.fromkeys(terms, 1.0))
    else:
        snippet = Snippet(prompt_and_reply(entry.body)[1] if entry.conversation else entry.body)
    return row_of(Summary(**view.summary(stored)), with_properties(snippet, entry, terms), terms)


def _counts(
    whole: View, view: View, request: ExploreRequest, members: Query | None
) -> dict[str, list[tuple[str, int]]]:
    """A vault, type or age is counted as if none were chosen. Tags add to one another."""
    terms = view.index.terms

    def among(within: View, *, with_turns: bool = False, **changed: object) -> Filters:
        return _filters(within, msgspec.structs.replace(request, **changed), with_turns=with_turns)

    def facet(name: Facet, filters: Filters, part: str = "") -> list[tuple[str, int]]:
        counts = terms.facet(filters, name, members).items()
        return [(value, count) for value, count in counts if part in value][:_MOST_VALUES]

    ages = [(age, terms.count(among(view, since=age, until=None), members)) for age in _AGES]
    return {
        "vault": [
            (whole.scope.by_key[key].name, count)
            for key, count in facet("vault", among(whole, with_turns=True))
        ],
        "type": facet("type", among(view, with_turns=True, type=[])),
        "tag": facet("tag", among(view), request.find_tag.strip().lstrip("#").lower()),
        "since": ages,
    }


def _filters(view: View, request: ExploreRequest, *, with_turns: bool = False) -> Filters:
    """A search finds closed todos too, and has dealt with superseded entries itself."""
    filters = view.filters(request)
    if request.q.strip():
        return replace(filters, without=())
    return filters if with_turns or request.type or request.vault else notes_only(view, filters)


def notes_only(view: View, filters: Filters) -> Filters:
    """These filters, less the turns of conversations."""
    return filters.within(keys_of(view.note_vaults))
