"""Remembers which entries a conversation has been shown, so that none is shown twice."""

import time
from contextlib import suppress
from itertools import takewhile

import msgspec

from memd.entries.model import digest
from memd.host.places import PRIVATE, Places
from memd.index.records import Stored

_REPEAT_WINDOW_S = 5


class _Event(msgspec.Struct, array_like=True):
    kind: str
    text: str = ""
    time: float = 0


_EVENTS = msgspec.json.Decoder(_Event)


class ShownLog:
    """One conversation's log. It is a file, so that it outlives a restart of the daemon."""

    def __init__(self, places: Places, session: str, subagent: str = "") -> None:
        self._subagent = subagent  # a subagent sees nothing that its parent was shown
        self._path = places.cache / "conversations" / f"{digest(session)[:12]}.shown"
        self._events: list[_Event] = []
        self._is_named = bool(session)
        with suppress(OSError, msgspec.DecodeError):
            self._events = _EVENTS.decode_lines(self._path.read_bytes())
        self._shown: set[str] = set()
        for event in self._events:
            if event.kind == "compacted":
                self._shown.clear()
            elif event.kind == "shown":
                self._shown.update(event.text.split())

    def is_new(self, stored: Stored) -> bool:
        return self._token(stored) not in self._shown

    def note_shown(self, shown: list[Stored]) -> None:
        self._log(_Event("shown", " ".join(map(self._token, shown))))

    def note_compacted(self) -> None:
        self._log(_Event("compacted"))

    def note_prompt(self) -> None:
        """A briefing after this is a new one, however soon it follows the last."""
        if not self._events or self._events[-1].kind != "asked":
            self._log(_Event("asked"))

    def has_briefing(self) -> bool:
        return any(event.kind == "briefed" for event in self._events)

    def note_briefed(self) -> None:
        self._log(_Event("briefed"))

    def is_first_briefing(self, occasion: str) -> bool:
        """False in the second call of a hook that both the user and the project registered."""
        token = digest(self._subagent, occasion)
        for event in takewhile(lambda each: each.kind != "asked", reversed(self._events)):
            if event.text == token and abs(time.time() - event.time) < _REPEAT_WINDOW_S:
                return False
        self._log(_Event("briefed", token, time.time()))
        return True

    def _token(self, stored: Stored) -> str:
        return digest(self._subagent, stored.vault, stored.entry.id, stored.entry.version)[:10]

    def _log(self, event: _Event) -> None:
        self._events.append(event)
        if self._is_named:
            with suppress(OSError):  # a hook is worth running even where it cannot keep count
                self._path.parent.mkdir(PRIVATE, exist_ok=True)
                with self._path.open("ab") as log:
                    log.write(msgspec.json.encode(event) + b"\n")
