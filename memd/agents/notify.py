"""Records the turns that Codex reports through its `notify` setting."""

import os

import msgspec

from memd.conversations.choices import known_folders
from memd.conversations.hooked import HookedConversation
from memd.conversations.prompts import typed_text
from memd.conversations.readers.codex import find_rollout
from memd.conversations.turns import TranscriptState
from memd.core import Memory
from memd.entries.surrogates import without_lone_surrogates
from memd.errors import InvalidError


class _Notification(msgspec.Struct, rename="kebab"):
    type: str
    thread_id: str | None = None
    turn_id: str | None = None
    cwd: str | None = None
    input_messages: list[str] = []
    last_assistant_message: str | None = None


def codex_notify(memory: Memory, event: str, cwd: str) -> None:
    """Record a turn that Codex reports through `notify`, which needs no trust step."""
    try:
        turn = msgspec.json.decode(without_lone_surrogates(event), type=_Notification)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InvalidError(f"that is not an event of Codex's `notify`: {error}") from error
    if turn.type == "agent-turn-complete" and (session := turn.thread_id or turn.turn_id):
        state = TranscriptState(session, os.path.normpath(os.path.join(cwd, turn.cwd or "")))
        transcript = find_rollout(known_folders(memory.store.places, "codex"), session)
        conversation = HookedConversation(memory.follower, "codex", state, transcript)
        conversation.prompted(typed_text("".join(turn.input_messages[-1:])), turn.turn_id)
        conversation.ended(turn.last_assistant_message or "")
