"""Cursor, which also runs the hooks in Claude Code's settings.

It starts a user's hooks in the folder of their settings, so only the input tells the project.
"""

import os

from memd.agents.dialects.protocol import Fields, HookDialect


def _recognises(fields: Fields) -> bool:
    return "cursor_version" in fields or "workspace_roots" in fields


def _translate(fields: Fields) -> Fields:
    return fields | {
        "session_id": fields.get("conversation_id") or fields.get("session_id"),
        "cwd": fields.get("cwd") or _workspace(fields),
        "transcript_path": None,  # memd cannot read Cursor's, so it records from the hooks
        "error": fields.get("error_message"),
        "last_assistant_message": fields.get("text"),
    }


def _workspace(fields: Fields) -> object:
    match fields.get("workspace_roots"):
        case [first, *_]:
            return first
    return os.path.expanduser("~")  # a window without a folder belongs to no project


DIALECT = HookDialect(
    "cursor",
    _recognises,
    _translate,
    reply=lambda _event, context: {"additional_context": context},
    # Cursor documents context for sessionStart and postToolUse only.
    uncertain_events=frozenset({"beforeSubmitPrompt", "postToolUseFailure"}),
)
