"""Knows which recorded turns a conversation holds in its own context.

A fork inherits turns that are recorded under another conversation's id. Claude Code copies them
into the fork's transcript, while Codex only names the parent. Either way, a small file lists the
ids of what was inherited, so that a hook can read it without waiting for the recorder.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from memd.entries.model import Entry, digest
from memd.host import files
from memd.host.places import PRIVATE, Places


@dataclass(frozen=True)
class Lineage:
    """The turns that one conversation inherited. Its file is empty while those are unknown."""

    places: Places
    conversation: str

    def expect(self) -> None:
        """Note that the conversation is a fork, whose transcript may not have been written yet."""
        with suppress(OSError):  # a hook is worth running even where it cannot record
            files.make_folder(self._path.parent, PRIVATE)
            self._path.touch(0o600)

    def inherit(self, turns: Collection[str], parents: Collection[str]) -> None:
        """Add the ids of turns and of conversations. Call this while the ledger is open."""
        ancestors = (Lineage(self.places, parent)._read() or () for parent in parents)
        ids = {self.conversation, *turns, *parents}.union(*ancestors)
        known = self._read()
        if not ids <= ({self.conversation} if known is None else known):
            files.make_folder(self._path.parent, PRIVATE)
            files.replace(self._path, "\n".join(sorted(ids.union(known or ()))).encode(), 0o600)

    def context(self) -> OwnContext:
        """What the conversation holds by now."""
        known = self._read()
        return OwnContext(frozenset({self.conversation} if known is None else known))

    def _read(self) -> set[str] | None:
        with suppress(OSError):
            return set(self._path.read_text("utf-8", "replace").splitlines())
        return None

    @property
    def _path(self) -> Path:
        return self.places.conversations / "forks" / f"{digest(self.conversation)}.ids"


@dataclass(frozen=True)
class OwnContext:
    """The ids of the turns and conversations in a context. It is unknown if there are none."""

    ids: frozenset[str]

    def may_hold(self, turn: Entry) -> bool:
        return not self.ids or turn.id in self.ids or turn.conversation in self.ids
