"""One queue of what in memory needs a person's judgement, the most useful first."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Annotated, Literal, NamedTuple

import msgspec

from memd.access.handles import handle_of, with_handles
from memd.access.reader import Reader
from memd.access.remarks import describe
from memd.access.replies import Answer, Reference, Summary
from memd.access.requests import Breadth, InVault, Limit, Offset
from memd.access.view import View
from memd.entries.markdown import shorten
from memd.entries.model import digest
from memd.entries.times import DAY_S, epoch
from memd.errors import NotFoundError
from memd.index.filters import Filters
from memd.index.records import LONGEST_OPENING, Stored, mark
from memd.memory.replace import is_editable
from memd.memory.stale import citing_entries
from memd.retrieval.subjects import NOT_COMPARED, repeats

Kind = Literal["conflict", "repeat", "stale", "citation", "todo", "unused"]
Action = Literal["replace", "merge", "confirm", "done", "edit", "forget", "keep"]


_OLD_TODO_DAYS = 30
_OFTEN_OFFERED = 10
_MOST_PAIRS = _MOST_UNUSED = 200
_EXCERPT_CHARS = 600
# A pair's worth is its lead, so the other kinds fall between the sure pairs and the doubtful ones.
_WORTH: dict[Kind, float] = {"stale": 0.2, "citation": 0.15, "todo": 0.12, "unused": 0.1}
_ACTIONS: dict[Kind, list[Action]] = {
    "conflict": ["replace", "merge", "forget", "keep"],
    "repeat": ["replace", "merge", "forget", "keep"],
    "stale": ["confirm", "edit", "forget", "keep"],
    "citation": ["edit", "forget", "keep"],
    "todo": ["done", "forget", "keep"],
    "unused": ["edit", "forget", "keep"],
}


class ReviewRequest(InVault, kw_only=True):
    """Without `kind`, items of every kind."""

    scope: Breadth = "both"
    kind: list[Kind] = []
    limit: Limit = 20
    offset: Offset = 0


class KeepRequest(InVault, kw_only=True):
    """A pair by its two ids, or one entry for all its other items. `undo` brings them back."""

    ids: Annotated[list[str], msgspec.Meta(min_length=1, max_length=2)]
    scope: Breadth = "both"
    undo: bool = False


class ReviewedEntry(Summary, kw_only=True):
    """An entry with the opening of its body."""

    text: str


class ReviewItem(msgspec.Struct):
    """One entry, or a pair with the newer first, and what can be done about it."""

    kind: Kind
    reason: str
    entries: list[ReviewedEntry]
    actions: list[Action]


class Review(Answer, kw_only=True):
    """One page of the queue. `counts` are of the whole queue, whatever `kind` was asked for."""

    items: list[ReviewItem]
    total: int
    counts: dict[str, int]


class Kept(msgspec.Struct):
    """The entries that the queue no longer asks about, until what they say changes."""

    entries: list[Reference]


class _Concern(NamedTuple):
    worth: float
    kind: Kind
    reason: str
    entries: list[Stored]
    digest: str  # what a dismissal is stored under


def review(reader: Reader, request: ReviewRequest) -> Review:
    """List repeats, contradictions, stale entries, dead citations, old todos and unused entries."""
    dismissed = reader.store.dismissals.all()
    with reader.view(request) as view:
        filters = _reviewed(view)
        concerns = [
            *islice(_pairs(reader, view, filters, dismissed), _MOST_PAIRS),
            *(each for each in _singles(reader, view, filters) if each.digest not in dismissed),
        ]
        concerns.sort(key=lambda each: -each.worth)
        wanted = [each for each in concerns if each.kind in (request.kind or _ACTIONS)]
        return Review(
            items=[_item(view, each) for each in wanted[request.offset :][: request.limit]],
            total=len(wanted),
            counts=dict(Counter(each.kind for each in concerns)),
            state=view.state,
            notices=view.notices,
        )


def keep(reader: Reader, request: KeepRequest) -> Kept:
    """Dismiss an item of the review. It stays away until its text, or its cited code, changes."""
    with reader.view(request) as view:
        entries = [view.locate(each) for each in request.ids]
        keys = list(dict.fromkeys(each.key for each in entries))
        if len(keys) > 1:
            digests = [_digest("pair", entries)]
        else:
            filters = replace(_reviewed(view), only=keys)
            digests = [each.digest for each in _singles(reader, view, filters)]
        if not digests:
            raise NotFoundError(
                f"the review has no item on {entries[0].entry.id} alone. For a pair, give both ids."
            )
        reader.store.dismissals.change(digests, dismissed=not request.undo)
        return Kept(view.references(keys))


def _reviewed(view: View) -> Filters:
    """The current notes, except those in the project's other checkouts."""
    elsewhere = view.scope.standing.elsewhere
    return view.current([vault for vault in view.note_vaults if vault.key not in elsewhere])


def _pairs(reader: Reader, view: View, filters: Filters, dismissed: set[str]) -> Iterator[_Concern]:
    from memd.retrieval.pairs import find_pairs  # it loads numpy, which is slow to import

    vectors = reader.meaning.vectors(wait_for_load=True)
    pairs = find_pairs(view.index, replace(filters, without_marks=NOT_COMPARED), vectors)
    if not pairs.by_meaning and reader.store.settings.current.meaning:
        view.notices.append(f"Pairs were found by their words alone. {reader.meaning.status()}")
    for pair in pairs.found:
        both = view.index.entries([pair.newer, pair.older])
        vaults = [view.scope.by_key[each.vault] for each in both]
        are_apart = len({vault.project for vault in vaults} - {None}) > 1
        name = _digest("pair", both)
        if name in dismissed or are_apart or not any(map(is_editable, vaults)):
            continue
        if repeats(both[0].entry, both[1].entry):
            yield _Concern(pair.lead, "repeat", "They say nearly the same.", both, name)
        else:
            reason = "They are on one subject, and may contradict or repeat each other."
            yield _Concern(pair.lead, "conflict", reason, both, name)


def _singles(reader: Reader, view: View, filters: Filters) -> Iterator[_Concern]:
    """The items that are about one entry."""
    scope = view.scope
    editable = filters.within([vault.key for vault in scope.vaults if is_editable(vault)])
    for stored in citing_entries(reader, view, editable):
        drift = view.drift(stored)
        if stale := [each for each in drift if each.is_stale]:
            facts = [fact for each in stale for fact in (each.citation, each.change)]
            yield _single("stale", f"{describe(stale)}.".removeprefix("STALE: "), stored, *facts)
        where = (scope.project, scope.by_key[stored.vault], stored.path, stored.entry)
        if faults := reader.staleness.dead_ends(*where, but=[each.citation for each in drift]):
            yield _single("citation", f"{'; '.join(faults.values())}.", stored, *faults)

    old = time.time() - _OLD_TODO_DAYS * DAY_S
    todos = replace(editable, marks=[[mark("type", "todo")]], until=old)
    for stored in reversed(list(view.index.matching(todos))):
        days = (time.time() - epoch(stored.entry.updated)) // DAY_S
        yield _single("todo", f"This todo has not changed for {days:.0f} days.", stored)

    counts = reader.store.usage.never_opened(scope.vaults, _OFTEN_OFFERED, _MOST_UNUSED)
    for stored in with_handles(view.index, scope.by_key, editable, counts):
        offered = counts[handle_of(scope.by_key[stored.vault], stored.entry.id)].offered
        yield _single(
            "unused", f"Agents were offered it {offered} times, and none opened it.", stored
        )


def _single(kind: Kind, reason: str, stored: Stored, *facts: str) -> _Concern:
    return _Concern(_WORTH[kind], kind, reason, [stored], _digest(kind, [stored], *facts))


def _digest(kind: str, entries: list[Stored], *facts: str) -> str:
    """A name for an item, from its entries' text alone, so that it outlasts a move or a new tag."""
    texts = sorted(f"{e.entry.title}\n{e.entry.body[:LONGEST_OPENING].strip()}" for e in entries)
    return digest(kind, *texts, *facts)


def _item(view: View, concern: _Concern) -> ReviewItem:
    entries = [
        ReviewedEntry(**view.summary(each), text=shorten(each.entry.body, _EXCERPT_CHARS))
        for each in concern.entries
    ]
    return ReviewItem(concern.kind, concern.reason, entries, _ACTIONS[concern.kind])
