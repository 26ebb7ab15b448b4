"""Copilot CLI, which also runs the hooks that a project commits for Claude Code."""

from memd.agents.dialects.protocol import Fields, HookDialect, transcript_name
from memd.conversations.readers.copilot_cli import failure_in


def _recognises(fields: Fields) -> bool:
    return "timestamp" in fields and transcript_name(fields) in {"", "events.jsonl"}


def _translate(fields: Fields) -> Fields:
    if "sessionId" in fields:  # SubagentStart has only Copilot's own form
        event = "SubagentStart" if fields.get("agent_id") else ""
        return fields | {"session_id": fields["sessionId"], "hook_event_name": event}
    match fields:
        case {"tool_name": "Bash", "tool_result": {"text_result_for_llm": str(result)}}:
            return fields | {"error": failure_in(result)}
        case {"tool_input": str(patch)}:
            return fields | {"tool_name": "apply_patch", "tool_input": {"command": patch}}
        case {"tool_input": {"path": path}}:
            return fields | {"tool_input": {"file_path": path}}
    return fields


DIALECT = HookDialect(
    "copilot-cli",
    _recognises,
    _translate,
    reply=lambda _event, context: {"additionalContext": context},
    always_has_transcript=True,
)
