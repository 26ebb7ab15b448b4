"""What memd needs to know of an agent to understand its hooks and to answer them."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

type Fields = dict[str, Any]


def nested_reply(event: str, context: str) -> Fields:
    """Context for the model, in the form that Claude Code takes."""
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}


def transcript_name(fields: Fields) -> str:
    """The file name of the transcript that a hook's input names, or nothing."""
    return os.path.basename(str(fields.get("transcript_path") or ""))


@dataclass(frozen=True)
class HookDialect:
    """How one agent's hooks differ from Claude Code's."""

    agent: str
    recognises: Callable[[Fields], bool]
    """Whether this agent sent an input. One agent may run the hooks in another's settings."""
    translate: Callable[[Fields], Fields] = dict
    """The input, with Claude Code's names for its fields."""
    reply: Callable[[str, str], Fields] = nested_reply
    """The reply to an event that gives the model some context."""
    briefs_with_prompt: bool = False
    """Whether the briefing must wait for the first prompt."""
    always_has_transcript: bool = False
    """Whether there is a transcript to record from even when a hook's input names none."""
    uncertain_events: frozenset[str] = frozenset()
    """The events whose context may not reach the model, and so does not count as shown."""
