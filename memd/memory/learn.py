"""Hands an agent the user's prompts since the last time, so that it can save the lasting ones.

A turn may be recorded some time after its prompt, so a project's bookmark is not just a time. It
stays a day behind the last prompt that was handed out, and lists the turns handed out since.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import batched
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from memd.access.reader import Reader
from memd.access.replies import Answer
from memd.access.requests import Request
from memd.access.scope import keys_of, scope_of
from memd.access.view import View
from memd.entries.markdown import shorten
from memd.entries.times import DAY_S, epoch, parse_bound
from memd.entries.turns import parse_steps
from memd.host import files
from memd.host.places import PRIVATE
from memd.index.filters import Filters
from memd.index.records import Stored

_OVERLAP_S = DAY_S
_MOST_TURNS = 500
_PAGE_BYTES = 9000  # Codex cuts a command's output at about 10,000
_LABEL_BYTES = 45
_START_CHARS, _END_CHARS = 500, 300
_OWN_COMMANDS = ("/learn", "$learn")


class LearnRequest(Request, kw_only=True):
    """Without `since`, the prompts that have not been handed out in this project yet."""

    since: Annotated[str, Meta(description="Start again from a date, or an age like 7d")] | None = (
        None
    )


class PastPrompt(msgspec.Struct):
    """What the user typed, on one line. A long prompt has lost its middle."""

    turn: str
    time: str
    text: str


class PastPrompts(Answer, kw_only=True):
    """One page of prompts, oldest first. `remaining` turns are left for the next call."""

    prompts: list[PastPrompt]
    remaining: int


class _Bookmark(msgspec.Struct):
    since: float = 0
    handed_out: dict[str, float] = {}  # each turn's time, by its id


def learn(reader: Reader, request: LearnRequest) -> PastPrompts:
    """Hand out the user's prompts in this project since the last time, a page a call."""
    scope = scope_of(reader.store, request)
    folder = reader.store.places.data / "learn"
    path = folder / f"{scope.required_project().id}.json"
    files.make_folder(folder, PRIVATE)
    with reader.view(scope) as view, files.locked(folder):
        bookmark = _read(path)
        if request.since:
            bookmark = _Bookmark(parse_bound("since", request.since, end_of_day=False).timestamp())
        records = keys_of(view.record_vaults)
        seen = view.index.keys_with_ids(bookmark.handed_out, records)
        unseen = Filters(records, since=bookmark.since, without=seen)
        keys, remaining = view.index.terms.newest(unseen, _MOST_TURNS, reverse=True)
        prompts: list[PastPrompt] = []
        left = _PAGE_BYTES
        for turn in _turns(view, keys):
            typed = list(_prompts_of(turn))
            left -= sum(len(each.text.encode()) + _LABEL_BYTES for each in typed)
            if left < 0 and prompts:
                break
            prompts += typed
            bookmark.handed_out[turn.entry.id] = epoch(turn.entry.updated)
            remaining -= 1
        if view.state != "indexing":  # otherwise older turns may still appear
            bookmark = _moved_on(bookmark)
        files.replace(path, msgspec.json.encode(bookmark), 0o600)
        return PastPrompts(
            prompts=prompts, remaining=remaining, state=view.state, notices=view.notices
        )


def _turns(view: View, keys: list[int]) -> Iterator[Stored]:
    for some in batched(keys, 20, strict=False):
        yield from view.whole(some)


def _prompts_of(turn: Stored) -> Iterator[PastPrompt]:
    for step in parse_steps(turn.entry.body):
        words = step.text.split() if step.kind == "User" else []
        if words and words[0] not in _OWN_COMMANDS:
            text = " ".join(words)
            if len(text) > _START_CHARS + _END_CHARS:
                text = f"{shorten(text, _START_CHARS)} {text[-_END_CHARS:]}"
            yield PastPrompt(turn.entry.id, turn.entry.updated, text)


def _moved_on(bookmark: _Bookmark) -> _Bookmark:
    since = max(bookmark.since, max(bookmark.handed_out.values(), default=0) - _OVERLAP_S)
    kept = {turn: time for turn, time in bookmark.handed_out.items() if time >= int(since)}
    return _Bookmark(since, kept)


def _read(path: Path) -> _Bookmark:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=_Bookmark)
    return _Bookmark()
