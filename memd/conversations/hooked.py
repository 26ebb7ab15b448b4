"""Records a conversation that hooks report: from its transcript, or else from their input."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

import msgspec

from memd.conversations.follower import Follower
from memd.conversations.placement import Placement
from memd.conversations.sources import agent_of
from memd.conversations.turns import Call, Cursor, TranscriptState, TurnBuilder
from memd.entries.model import digest
from memd.entries.times import format_time, now
from memd.entries.turns import Turn
from memd.host.places import PRIVATE

_PATIENCE_S = 1.0


class HookedConversation:
    """Without a transcript, the open turn waits in the cache folder until it ends."""

    def __init__(
        self, follower: Follower, agent: str, setting: TranscriptState, transcript: str
    ) -> None:
        self._follower = follower
        self._store = follower.recorder.store
        self._agent = agent_of(transcript) or agent
        self._setting = setting
        self._transcript = os.path.realpath(transcript) if os.path.isfile(transcript) else None
        name = f"{digest(setting.conversation)[:12]}.turn"
        self._open_turn = self._store.places.cache / "conversations" / name

    def prompted(self, text: str, turn_id: str | None) -> None:
        if text and self._needs_input() and not self._is_open_with(text):
            self._close_turn("")
            builder = TurnBuilder(self._agent, Cursor(setting=self._setting))
            builder.prompt(turn_id or str(time.time()), format_time(now()), text)
            self._keep(builder.excerpt().turns)

    def changed(self, paths: list[str]) -> None:
        if self._needs_input():
            self._keep(self._extended(lambda builder: builder.finish(Call(paths=paths))))

    def ended(self, reply: str) -> None:
        if self._needs_input():
            self._close_turn(reply)
            return
        self._open_turn.unlink(missing_ok=True)
        if self._transcript and self._setting.conversation:
            self._follower.hint(self._agent, self._transcript, _PATIENCE_S)

    def _needs_input(self) -> bool:
        is_on = self._store.settings.current.record_conversations
        return is_on and bool(self._setting.conversation) and self._transcript is None

    def _is_open_with(self, prompt: str) -> bool:
        """True in the second call of a hook that both the user and the project registered."""
        return any([step.text for step in turn.steps] == [prompt] for turn in self._waiting())

    def _close_turn(self, reply: str) -> None:
        if turns := self._extended(lambda builder: builder.reply("", "", reply)):
            self._follower.recorder.add(turns)
        self._open_turn.unlink(missing_ok=True)

    def _extended(self, add_steps: Callable[[TurnBuilder], None]) -> list[Turn]:
        turns = self._waiting()
        for turn in turns:
            builder = TurnBuilder(self._agent, Cursor(turn=turn))
            add_steps(builder)
            turn.steps += [step for each in builder.excerpt().turns for step in each.steps]
        return turns

    def _waiting(self) -> list[Turn]:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(self._open_turn.read_bytes(), type=list[Turn])
        return []

    def _keep(self, turns: list[Turn]) -> None:
        if turns and all(map(Placement(self._store).admits, turns)):
            with suppress(OSError):  # a hook is worth running even where it cannot record
                self._open_turn.parent.mkdir(PRIVATE, exist_ok=True)
                self._open_turn.touch(0o600)
                self._open_turn.write_bytes(msgspec.json.encode(turns))
