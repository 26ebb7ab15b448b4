"""Copilot CLI: a JSON Lines file of events for each conversation."""

import re
from functools import partial
from typing import Any

import msgspec

from memd.conversations.prompts import typed_text
from memd.conversations.readers.protocol import TranscriptFormat, read_lines
from memd.conversations.turns import Call, TurnBuilder, patched_files

_EDITING_TOOLS = frozenset({"edit", "create", "str_replace", "str_replace_editor"})
# What hooks add to a command's output follows this line.
_EXIT_LINE = re.compile(r"^<[^<>\n]*with exit code (-?\d+)>", re.MULTILINE)


class _CopilotPlace(msgspec.Struct):
    cwd: str | None = None
    branch: str | None = None


class _CopilotOutcome(msgspec.Struct, rename="camel"):
    content: str = ""
    message: str = ""
    exit_code: int | None = None


class _CopilotData(_CopilotPlace, rename="camel"):
    session_id: str | None = None
    context: _CopilotPlace | None = None
    content: str = ""
    source: str | None = None  # set on a message that a skill or an agent sent
    parent_tool_call_id: str | None = None
    tool_call_id: str = ""
    tool_name: str = ""
    arguments: dict[str, Any] | str | None = None
    success: bool = True
    result: _CopilotOutcome | None = None
    error: _CopilotOutcome | None = None
    shell_execution: _CopilotOutcome | None = None


class _CopilotEvent(msgspec.Struct, rename="camel"):
    type: str
    data: _CopilotData
    id: str = ""
    timestamp: str = ""
    agent_id: str | None = None


_EVENTS = msgspec.json.Decoder(_CopilotEvent)


def _take(builder: TurnBuilder, raw: bytes) -> None:
    event = _EVENTS.decode(raw)
    data, key = event.data, event.id + event.timestamp
    if event.agent_id or data.parent_tool_call_id:  # the event is a subagent's
        return
    match event.type:
        case "session.start" | "session.resume" | "session.context_changed":
            place = data.context or data
            builder.update(conversation=data.session_id, folder=place.cwd, branch=place.branch)
        case "user.message" if data.source in {None, "user"}:
            builder.prompt(key, event.timestamp, typed_text(data.content))
        case "assistant.message":
            builder.reply(key, event.timestamp, data.content)
        case "tool.execution_start" if call := _call(data):
            builder.calls[data.tool_call_id] = call
        case "tool.execution_complete":
            builder.finish(builder.calls.pop(data.tool_call_id, None), _failure(data))


def _call(data: _CopilotData) -> Call | None:
    given = data.arguments or {}
    if isinstance(given, str):
        return Call(paths=patched_files(given))
    if data.tool_name == "bash":
        return Call(str(given.get("command", "")))
    if data.tool_name in _EDITING_TOOLS and given.get("command") != "view":
        return Call(paths=[str(given.get("path", ""))])
    return None


def failure_in(result: str) -> str | None:
    """The output in a shell tool's result, if that says that the command failed."""
    ending = _EXIT_LINE.search(result)
    return result[: ending.start()] if ending and int(ending[1]) else None


def _failure(data: _CopilotData) -> str | None:
    if not data.success:
        return data.error.message if data.error else ""
    output = data.result.content if data.result else ""
    if _EXIT_LINE.search(output):
        return failure_in(output)
    return output if data.shell_execution and data.shell_execution.exit_code else None


FORMAT = TranscriptFormat(
    agent="copilot-cli",
    variable="COPILOT_HOME",
    default=".copilot",
    below="",
    patterns=("session-state/*/events.jsonl", "session-state/*.jsonl"),
    resume="copilot --resume=",
    read=partial(read_lines, take=_take),
)
