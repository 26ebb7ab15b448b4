"""Show one entry."""

from dataclasses import replace
from datetime import UTC, datetime

from memd.access.handles import handle_of
from memd.access.links import backlinks
from memd.access.reader import Reader
from memd.access.replies import Detail, Neighbour, Uses, content_fields
from memd.access.requests import EntryRequest
from memd.access.scope import Scope, scope_of
from memd.access.usage import Usage
from memd.access.view import View
from memd.conversations.readers import resume_command
from memd.entries.markdown import shorten
from memd.entries.times import format_time
from memd.entries.turns import prompt_and_reply
from memd.index.records import Stored
from memd.retrieval.similarity import related

_MOST_BACKLINKS = 60
_MOST_RELATED = 5
_LONGEST_CHAIN = 100
_NEIGHBOUR_CHARS = 500


def show(reader: Reader, request: EntryRequest, *, is_use: bool = False) -> Detail:
    """Read one entry, with its versions, its backlinks and the entries related to it."""
    usage, scope = reader.store.usage, scope_of(reader.store, request)
    wanted = _first_turn(reader, scope, request.id) or request.id
    with reader.entry(scope, wanted) as (view, stored):
        vault = view.scope.by_key[stored.vault]
        uses = _uses(usage, handle_of(vault, stored.entry.id))
        if is_use:
            usage.record_opened(vault, stored.entry)
        relations = view.relations
        chain = relations.chain(stored.key)
        notes = view.current([each for each in view.scope.context if each.holds_notes])
        others = replace(notes, without={*relations.superseded, *chain})
        alike = related(view.index, stored, others, _MOST_RELATED, reader.meaning.vectors())
        problems = view.index.catalog.problems(stored.vault, stored.path)
        previous, following = _neighbours(view, stored)
        linking = backlinks(view, stored, others)
        return Detail(
            **view.summary(stored),
            **content_fields(stored.entry),
            chain=view.references(chain[-_LONGEST_CHAIN:]) if len(chain) > 1 else [],
            resolvers=view.references([e.key for e in relations.resolved_by.get(stored.key, [])]),
            backlinks=view.references(linking.keys[:_MOST_BACKLINKS]),
            more_backlinks=max(linking.total - min(len(linking.keys), _MOST_BACKLINKS), 0),
            related=view.references(alike),
            previous=previous,
            next=following,
            resume=resume_command(stored.entry),
            usage=uses,
            warnings=[
                *(f"line {each.line}: {each.cause}" for _, each in problems),
                *(cause for source, cause in relations.problems if source.key == stored.key),
            ],
        )


def _first_turn(reader: Reader, scope: Scope, conversation: str) -> str | None:
    """The id of a conversation's first turn, if there is such a conversation."""
    with reader.peek(scope) as view:
        turns, _ = view.index.page(view.turns_of(conversation), 1, oldest_first=True)
        return turns[0].entry.id if turns else None


def _uses(usage: Usage, handle: str) -> Uses | None:
    counts = usage.counts([handle])[handle]
    if counts.last_offered is None:
        return None
    last_opened = _time(counts.last_opened) if counts.last_opened else None
    return Uses(
        counts.briefed, counts.offered, counts.opened, _time(counts.last_offered), last_opened
    )


def _time(seconds: float) -> str:
    return format_time(datetime.fromtimestamp(seconds, UTC))


def _neighbours(view: View, stored: Stored) -> tuple[Neighbour | None, Neighbour | None]:
    """The turns before and after a turn of a conversation."""
    if not stored.entry.conversation:
        return None, None
    keys = view.index.keys_in_file_of(stored)
    position = keys.index(stored.key)
    previous = _neighbour(view, keys[position - 1]) if position > 0 else None
    following = _neighbour(view, keys[position + 1]) if position + 1 < len(keys) else None
    return previous, following


def _neighbour(view: View, key: int) -> Neighbour:
    (turn,) = view.whole([key])
    prompt, reply = (shorten(each, _NEIGHBOUR_CHARS) for each in prompt_and_reply(turn.entry.body))
    return Neighbour(turn.entry.id, prompt, reply)
