"""Gemini CLI: a log in JSON Lines that repeats a message as it changes, or one JSON document."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from memd.conversations.prompts import typed_text
from memd.conversations.readers.protocol import Transcript, TranscriptFormat, read_lines
from memd.conversations.turns import Call, Cursor, Excerpt, TurnBuilder

HASHED_FOLDER = "sha256:"  # older versions keep only this digest of a project's folder
_EDITING_TOOLS = frozenset({"write_file", "replace"})
_FAILED = re.compile(r"^Exit Code: -?[1-9]", re.MULTILINE)
_FRAME = re.compile(
    r"^(?:</?untrusted_context>|Output: |(?:Command|Directory|Signal|Background PIDs|"
    r"Process Group PGID): .*|Error: \(none\))\n?",
    re.MULTILINE,
)


class _GeminiResponse(msgspec.Struct):
    response: dict[str, Any] = {}


class _GeminiPart(msgspec.Struct, rename="camel"):
    text: str = ""
    thought: Any = None
    function_response: _GeminiResponse | None = None


class _GeminiCall(msgspec.Struct):
    id: str = ""
    name: str = ""
    args: dict[str, Any] = {}
    status: str = ""
    result: list[_GeminiPart] | None = None


class _GeminiLine(msgspec.Struct, rename="camel"):
    """A header or a message. In the older format the header holds the messages."""

    session_id: str = ""
    project_hash: str = ""
    kind: str = ""
    messages: list[msgspec.Raw] = []
    id: str = ""
    type: str = ""
    timestamp: str = ""
    content: str | list[_GeminiPart | str] | None = None
    tool_calls: list[_GeminiCall] = []


def _read(transcript: Transcript, cursor: Cursor) -> Excerpt:
    path, folder = Path(transcript.path), ""
    with suppress(OSError):
        folder = (path.parent.parent / ".project_root").read_text("utf-8-sig", "replace").strip()
    if path.suffix == ".jsonl":
        return read_lines(transcript, cursor, partial(_take, folder))
    builder = TurnBuilder(transcript.agent, Cursor())
    _take(folder, builder, path.read_text("utf-8-sig", "replace"))
    return builder.excerpt()


def _take(folder: str, builder: TurnBuilder, raw: bytes | str | msgspec.Raw) -> None:
    line = msgspec.json.decode(raw, type=_GeminiLine)
    if line.session_id:
        builder.update(
            conversation=line.session_id,
            folder=folder or HASHED_FOLDER + line.project_hash,
            is_subagent=line.kind == "subagent",
        )
        for message in [] if builder.setting.is_subagent else line.messages:
            with suppress(ValueError):
                _take(folder, builder, message)
    elif line.type == "user":
        builder.prompt(line.id + line.timestamp, line.timestamp, typed_text(_text(line)))
    elif line.type == "gemini":
        if (text := _text(line)) and _is_new(builder, line.id):
            builder.reply(line.id, line.timestamp, text)
        for call in line.tool_calls:
            if call.status in {"success", "error"} and _is_new(builder, f"{line.id} {call.id}"):
                _take_call(builder, call)


def failure_in(result: str, *, is_error: bool = False) -> str | None:
    """What a command printed, if the shell tool's result says that it failed."""
    has_failed = is_error or _FAILED.search(result)
    return _FRAME.sub("", result.partition("<hook_context>")[0]) if has_failed else None


def _is_new(builder: TurnBuilder, key: str) -> bool:
    """A key stays among the open calls until the turn ends, so the next read sees it again."""
    is_new = key not in builder.calls
    builder.calls[key] = Call()
    return is_new


def _take_call(builder: TurnBuilder, call: _GeminiCall) -> None:
    if call.name == "run_shell_command":
        responses = (p.function_response.response for p in call.result or [] if p.function_response)
        output = "\n".join(str(each.get("output") or each.get("error", "")) for each in responses)
        failure = failure_in(output, is_error=call.status == "error")
        builder.finish(Call(str(call.args.get("command", ""))), failure)
    elif call.name in _EDITING_TOOLS and call.status == "success":
        builder.finish(Call(paths=[str(call.args.get("file_path", ""))]))


def _text(line: _GeminiLine) -> str:
    parts = line.content if isinstance(line.content, list) else [line.content or ""]
    texts = (p if isinstance(p, str) else "" if p.thought else p.text for p in parts)
    return "\n".join(texts).strip()


FORMAT = TranscriptFormat(
    agent="gemini-cli",
    variable="GEMINI_CLI_HOME",
    default="",
    below=".gemini",
    patterns=("tmp/*/chats/*.jsonl", "tmp/*/chats/*.json"),
    resume="gemini --resume ",
    read=_read,
)
