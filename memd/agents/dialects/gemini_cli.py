"""Gemini CLI, which has Claude Code's form with other names for the events.

When headless, it puts the context from SessionStart in front of the first prompt, and on resuming
it drops every message that opens with such context. A prompt's own context follows the prompt.
"""

from memd.agents.dialects.protocol import Fields, HookDialect, transcript_name
from memd.conversations.readers.gemini_cli import failure_in

_EVENTS = ("BeforeAgent", "AfterTool", "AfterAgent")


def _recognises(fields: Fields) -> bool:
    is_own_event = fields.get("hook_event_name") in _EVENTS or "prompt_response" in fields
    return is_own_event or transcript_name(fields).startswith("session-")


def _translate(fields: Fields) -> Fields:
    match fields:
        case {"tool_name": "run_shell_command", "tool_response": {"llmContent": str(result)}}:
            return fields | {"error": failure_in(result)}
    return fields | {"last_assistant_message": fields.get("prompt_response")}


DIALECT = HookDialect("gemini-cli", _recognises, _translate, briefs_with_prompt=True)
