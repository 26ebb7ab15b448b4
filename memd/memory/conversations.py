"""What a conversation has been shown, and the short record that it leaves behind."""

import os
import time
from contextlib import suppress
from itertools import takewhile
from typing import Literal

import msgspec

from memd.access.destination import made
from memd.access.digest import without_injected
from memd.access.scope import Scope
from memd.access.store import Store
from memd.entries.markdown import shorten
from memd.entries.model import Draft, digest
from memd.entries.redaction import redact
from memd.entries.times import now
from memd.host import files
from memd.host.places import PRIVATE
from memd.index.records import Stored
from memd.indexing.indexer import Indexer
from memd.vaults import discovery

_QUOTED_CHARS = {"asked": 240, "changed": 240, "ended": 500}
_REDACTED_CHARS = 16_000  # well past the quote, so that a credential at its end is seen whole
_MOST_PROMPTS = 8
_MOST_FILES = 20
_REPEAT_WINDOW_S = 5
_DAY_S = 86_400


class _Event(msgspec.Struct, array_like=True):
    kind: Literal["shown", "compacted", "briefed", "asked", "changed", "ended"]
    text: str = ""
    time: float = 0


_EVENTS = msgspec.json.Decoder(_Event)


class Conversation:
    """One agent's conversation, kept as a log so that it outlives a restart of the daemon."""

    def __init__(self, store: Store, session: str, agent: str = "") -> None:
        self._store = store
        self._name = digest(session)[:12]
        self._agent = agent  # a subagent sees nothing that its parent was shown
        self._path = store.places.cache / "conversations" / self._name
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

    def is_first_briefing(self, occasion: str) -> bool:
        """False for the twin call of a hook that both the user and the project have registered."""
        token = digest(self._agent, occasion)
        for event in takewhile(lambda each: each.kind != "asked", reversed(self._events)):
            if event.text == token and abs(time.time() - event.time) < _REPEAT_WINDOW_S:
                return False
        self._log(_Event("briefed", token, time.time()))
        return True

    def note(self, kind: Literal["asked", "changed", "ended"], text: str) -> None:
        """Keep something for the record, unless it was the last of its kind already."""
        if self._store.settings.current.record_conversations:
            text = redact(without_injected(text)[:_REDACTED_CHARS])[0]
            quote = shorten(text.replace("\0", ""), _QUOTED_CHARS[kind])
            if quote and self._texts(kind)[-1:] != [quote]:
                self._log(_Event(kind, quote))

    def record(self, scope: Scope, indexer: Indexer) -> None:
        """Write or renew this conversation's record, outside any repository or synced vault."""
        asked, ended = self._texts("asked"), self._texts("ended")
        if not (self._store.settings.current.record_conversations and scope.project and asked):
            return
        if len(asked) > _MOST_PROMPTS:
            asked = [asked[0], *asked[1 - _MOST_PROMPTS :]]
        changed = list(dict.fromkeys(self._texts("changed")))[-_MOST_FILES:]
        parts = {
            "Ended": "".join(ended[-1:]),
            "Changed": ", ".join(changed),
            "Asked": " | ".join(asked),
        }
        body = "\n\n".join(f"{name}: {text}" for name, text in parts.items() if text)
        draft = Draft(title=shorten(asked[0], 80), body=body, type="conversation")
        vault = made(
            self._store, scope, discovery.conversations_vault(self._store.places, scope.project)
        )
        name = f"conversation-{self._name}"
        path = f"{vault.layout.inbox}/{name}.md"
        files.make_folder(vault.root / vault.layout.inbox, PRIVATE)
        files.replace(vault.root / path, vault.layout.render(draft, name, now()).encode(), 0o600)
        indexer.wrote(vault, path)

    def _texts(self, kind: str) -> list[str]:
        return [event.text for event in self._events if event.kind == kind]

    def _token(self, stored: Stored) -> str:
        return digest(self._agent, stored.vault, stored.entry.id, stored.entry.version)[:10]

    def _log(self, event: _Event) -> None:
        self._events.append(event)
        if self._is_named:
            with suppress(OSError):  # a hook is worth running even where it cannot keep count
                self._path.parent.mkdir(PRIVATE, exist_ok=True)
                with self._path.open("ab") as log:
                    log.write(msgspec.json.encode(event) + b"\n")


def drop_old_conversations(store: Store) -> None:
    """Delete the records and logs that are past the time for which they are kept."""
    oldest = time.time() - store.settings.current.keep_conversations_days * _DAY_S
    records = store.places.conversations.glob("*/entries/conversation-*.md")
    for path in (*records, *store.places.cache.glob("conversations/*")):
        with suppress(OSError):
            if path.stat().st_mtime < oldest:
                os.unlink(path)
