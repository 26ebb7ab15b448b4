"""A stretch of a conversation, with what memd told the agent during each turn."""

from bisect import bisect_right
from collections import defaultdict
from itertools import groupby
from typing import Annotated

import msgspec

from memd.access.handles import handle_of, with_handles
from memd.access.reader import Reader
from memd.access.replies import Reference
from memd.access.requests import EntryRequest
from memd.access.scope import keys_of, scope_of
from memd.access.usage import BRIEFING_HOOK, Offer
from memd.access.view import View
from memd.entries.times import epoch
from memd.entries.turns import Step, StepKind, parse_steps
from memd.index.filters import Filters
from memd.index.records import Stored
from memd.memory.history import ConversationSummary, summarise
from memd.viewer.links import Links
from memd.viewer.markup import to_html

_Count = Annotated[int, msgspec.Meta(ge=0)]
_PROMPT_HOOK = "prompt"
_ROUNDING_S = 1  # a turn's time is cut to whole seconds


class ThreadRequest(EntryRequest, kw_only=True):
    """The turn `id`, with this many of the turns `before` and `after` it."""

    before: _Count = 0
    after: _Count = 0


class ThreadStep(msgspec.Struct):
    """A step of a turn. The `text` of an agent's reply is safe HTML; any other is plain text."""

    kind: StepKind
    text: str
    output: str


class Told(msgspec.Struct):
    """The entries that one hook gave the agent. `missing` counts those forgotten or moved since."""

    hook: str
    entries: list[Reference]
    missing: int


class ThreadTurn(msgspec.Struct):
    """A prompt, and what followed it."""

    id: str
    title: str
    time: str
    steps: list[ThreadStep]
    told: list[Told]


class Thread(msgspec.Struct):
    """Some turns in order, and how many more lie on either side of them."""

    conversation: ConversationSummary
    turns: list[ThreadTurn]
    earlier: int
    later: int


def thread(reader: Reader, request: ThreadRequest) -> Thread:
    """Read the turns around one."""
    with reader.entry(scope_of(reader.store, request), request.id) as (view, stored):
        keys = view.index.keys_in_file_of(stored)
        position = keys.index(stored.key)
        start, end = max(position - request.before, 0), position + request.after + 1
        # The turn on either side is read too, to take the offers that belong outside the stretch.
        around = keys[max(start - 1, 0) : end + 1]
        turns = {each.key: each for each in view.whole(around)}
        times = [epoch(turns[key].entry.created) for key in around]
        offers: defaultdict[int, list[Offer]] = defaultdict(list)
        if conversation := stored.entry.conversation:
            for offer in reader.store.usage.offers_to(conversation):
                offers[around[turn_of(offer, times)]].append(offer)
        return Thread(
            summarise(view, stored),
            [_turn(view, turns[key], offers[key]) for key in keys[start:end]],
            earlier=start,
            later=len(keys[end:]),
        )


def turn_of(offer: Offer, times: list[float]) -> int:
    """Which of the turns that began at these times an offer was made for."""
    if offer.hook == _PROMPT_HOOK:  # an agent may log a prompt before or after it runs the hook
        return min(range(len(times)), key=lambda turn: abs(times[turn] - offer.time))
    if offer.hook == BRIEFING_HOOK:  # it comes before the turn that it is for
        return min(bisect_right(times, offer.time - _ROUNDING_S), len(times) - 1)
    return max(bisect_right(times, offer.time) - 1, 0)


def _turn(view: View, stored: Stored, offers: list[Offer]) -> ThreadTurn:
    links = Links(view, view.scope.by_key[stored.vault], "")

    def readable(step: Step) -> ThreadStep:
        text = to_html(step.text, links.link, links.image) if step.kind == "Agent" else step.text
        return ThreadStep(step.kind, text, step.output)

    entry = stored.entry
    steps = [readable(step) for step in parse_steps(entry.body)]
    return ThreadTurn(entry.id, entry.title, entry.created, steps, _told(view, offers))


def _told(view: View, offers: list[Offer]) -> list[Told]:
    """Name the offered entries, superseded ones too, in the order that the agent got them."""
    vaults, handles = view.scope.by_key, {offer.handle for offer in offers}
    known = {
        handle_of(vaults[each.vault], each.entry.id): each.key
        for each in with_handles(view.index, vaults, Filters(keys_of(vaults.values())), handles)
    }
    told = []
    for hook, group in groupby(offers, lambda offer: offer.hook):
        given = dict.fromkeys(offer.handle for offer in group)
        keys = [known[handle] for handle in given if handle in known]
        told.append(Told(hook, view.references(keys), len(given) - len(keys)))
    return told
