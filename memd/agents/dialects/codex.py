"""Codex, whose hooks have Claude Code's form."""

from memd.agents.dialects.protocol import Fields, HookDialect, transcript_name
from memd.conversations.readers.codex import last_exit_code
from memd.entries import shell


def _recognises(fields: Fields) -> bool:
    return bool(fields.get("turn_id")) or transcript_name(fields).startswith("rollout-")


def _translate(fields: Fields) -> Fields:
    """Codex gives a command's output but not its exit code, which only the transcript has."""
    match fields:
        case {"tool_name": "Bash", "tool_input": {"command": str(line)}, "tool_response": str(out)}:
            status = last_exit_code(str(fields.get("transcript_path")), line)
            if status is None:  # a command that only looks around may print another's error
                status = not all(map(shell.only_looks, shell.simple_commands(line)))
            return fields | {"error": out if status else None}
    return fields


DIALECT = HookDialect("codex", _recognises, _translate)
