"""Codex: a JSON Lines "rollout" for each conversation.

Current versions log completed items. Earlier ones log events and the model's tool calls, and the
earliest log only the model's messages and calls, without an envelope.
"""

import glob
import os
import re
import shlex
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from memd.conversations.prompts import typed_text
from memd.conversations.readers.protocol import TranscriptFormat, read_lines
from memd.conversations.turns import Call, TurnBuilder, patched_files
from memd.vaults.checkout import remote_key

_END_BYTES = 256 * 1024
_SHELL_TOOLS = frozenset({"exec_command", "shell", "shell_command", "container.exec"})
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_FOLDER = re.compile(r"<environment_context>.*?(?:<cwd>|working directory: )([^<\n]+)", re.DOTALL)


class _CodexText(msgspec.Struct):
    text: str = ""


class _CodexGit(msgspec.Struct):
    branch: str | None = None
    repository_url: str | None = None


class _CodexPayload(msgspec.Struct):
    """The fields that memd reads, of any event, item or call."""

    type: str = ""
    id: str | None = None
    timestamp: str = ""
    forked_from_id: str | None = None
    turn_id: str | None = None
    cwd: str | None = None
    git: _CodexGit | None = None
    source: Any = None
    thread_source: str | None = None
    history_mode: str | None = None
    item: _CodexPayload | None = None
    role: str = ""
    message: str = ""
    content: list[_CodexText] | None = None
    call_id: str = ""
    name: str = ""
    arguments: Any = None
    input: str = ""
    output: str | list[_CodexText] = ""
    command: str | list[str] = ""
    status: str | None = None
    exit_code: int | None = None
    aggregated_output: str | None = None
    changes: dict[str, msgspec.Raw] = {}

    @property
    def text(self) -> str:
        return self.message or _joined(self.content or "")


class _CodexLine(msgspec.Struct):
    type: str = ""
    timestamp: str = ""
    payload: _CodexPayload | None = None


class _CodexArguments(msgspec.Struct):
    cmd: str = ""
    command: str | list[str] = ""
    session_id: int | None = None


class _CodexOutcome(msgspec.Struct):
    output: str
    metadata: _CodexPayload | None = None


_LINES = msgspec.json.Decoder(_CodexLine, strict=False)  # takes "1" and 1.0 for 1


def find_rollout(folders: list[str], conversation: str) -> str:
    """The path of a conversation's transcript in these folders, or an empty string."""
    pattern = f"sessions/*/*/*/rollout-*-{glob.escape(conversation)}.jsonl"
    return next((str(path) for folder in folders for path in Path(folder).glob(pattern)), "")


def last_exit_code(rollout: str, command: str) -> int | None:
    """A command's exit code, which Codex tells no hook, if the end of a transcript has it."""
    if not os.path.isfile(rollout):
        return None
    with suppress(OSError), open(rollout, "rb") as file:
        file.seek(max(os.path.getsize(rollout) - _END_BYTES, 0))
        for raw in reversed(file.read(_END_BYTES).splitlines()):
            with suppress(ValueError, RecursionError):
                event = _LINES.decode(raw).payload if b'"exit_code"' in raw else None
                if event and _command((item := event.item or event).command) == command:
                    return item.exit_code
    return None


def _take(builder: TurnBuilder, raw: bytes) -> None:
    line = _LINES.decode(raw)
    payload = line.payload
    if payload is None:
        _take_bare(builder, msgspec.json.decode(raw, type=_CodexPayload, strict=False))
    elif line.type == "session_meta":
        _take_header(builder, payload)
    elif line.type == "turn_context" or payload.type == "task_started":
        builder.update(folder=payload.cwd)
        _note(builder, turn=payload.turn_id or "")
    elif line.type == "event_msg":
        _take_event(builder, payload.item or payload, line.timestamp)
    elif line.type == "response_item" and builder.setting.notes.get("mode") != "paginated":
        _take_call(builder, payload)


def _take_header(builder: TurnBuilder, header: _CodexPayload) -> None:
    if builder.setting.conversation:  # a fork repeats the header of the original after its own
        return
    git = header.git or _CodexGit()
    builder.update(
        conversation=header.id,
        parent=header.forked_from_id,
        folder=header.cwd,
        branch=git.branch,
        remote=git.repository_url and remote_key(git.repository_url).removeprefix("remote:"),
        is_subagent=header.thread_source == "subagent"
        or (isinstance(header.source, dict) and "subagent" in header.source),
    )
    original = header.forked_from_id or header.id or ""
    _note(builder, original=original, mode=header.history_mode or "", started=header.timestamp)


def _take_bare(builder: TurnBuilder, item: _CodexPayload) -> None:
    time = builder.setting.notes.get("started", "")
    if item.id and not item.type:
        _take_header(builder, item)
    elif item.role == "user" and (folder := _FOLDER.match(item.text)):
        builder.update(folder=folder[1])
    elif item.role == "user":
        _take_prompt(builder, item.text, time)
    elif item.role == "assistant":
        builder.reply(builder.setting.conversation, time, item.text)
    else:
        _take_call(builder, item)


def _take_event(builder: TurnBuilder, event: _CodexPayload, time: str) -> None:
    failure = (
        (event.aggregated_output or "") if event.exit_code or event.status == "failed" else None
    )
    match event.type:
        case "user_message" | "UserMessage":
            _take_prompt(builder, event.text, time)
        case "agent_message" | "AgentMessage":
            builder.reply(builder.setting.conversation, time, event.text)
        case "exec_command_end":
            _finish(builder, builder.calls.get(event.call_id), failure)
        case "CommandExecution" | "FileChange" if event.status != "declined":
            call = Call(_command(event.command), list(event.changes))
            _finish(builder, builder.calls.get(event.id or "", call), failure)


def _take_prompt(builder: TurnBuilder, message: str, time: str) -> None:
    """A fork gives its copies new times, so a turn is known by its id, or else by its number."""
    if text := typed_text(message):
        notes = builder.setting.notes
        number = str(int(notes.get("prompts", 0)) + 1)
        _note(builder, prompts=number)
        builder.prompt(notes.get("turn") or f"{notes.get('original')} {number}", time, text)


def _take_call(builder: TurnBuilder, item: _CodexPayload) -> None:
    if item.type.endswith("_call_output"):
        if call := builder.calls.get(item.call_id):
            _take_output(builder, call, _joined(item.output))
    elif item.name == "apply_patch" and item.input:
        builder.calls[item.call_id] = Call(paths=patched_files(item.input))
    elif item.name in {*_SHELL_TOOLS, "write_stdin"} and isinstance(item.arguments, str):
        given = msgspec.json.decode(item.arguments, type=_CodexArguments, strict=False)
        if isinstance(given.command, list) and given.command[:1] == ["apply_patch"]:
            builder.calls[item.call_id] = Call(paths=patched_files(given.command[-1]))
        elif command := given.cmd or _command(given.command):
            builder.calls[item.call_id] = Call(command)
        elif running := builder.calls.get(f"process {given.session_id}"):
            builder.calls[item.call_id] = running


def _take_output(builder: TurnBuilder, call: Call, output: str) -> None:
    header, _, text = output.partition("\nOutput:\n")
    if running := _RUNNING.search(header):
        builder.calls[f"process {running[1]}"] = call
    elif output.startswith("{"):
        outcome = msgspec.json.decode(output, type=_CodexOutcome, strict=False)
        has_failed = outcome.metadata and outcome.metadata.exit_code
        _finish(builder, call, outcome.output if has_failed else None)
    elif code := _EXIT_CODE.search(header):
        _finish(builder, call, text if int(code[1]) else None)
    else:
        _finish(builder, call, None if output.startswith("Success") else output)


def _finish(builder: TurnBuilder, call: Call | None, failure: str | None) -> None:
    """A long command is known by several ids: its own, its process's, and those of its polls."""
    builder.calls = {key: other for key, other in builder.calls.items() if other is not call}
    builder.finish(call, failure)


def _note(builder: TurnBuilder, **notes: str) -> None:
    builder.update(notes=builder.setting.notes | notes)


def _command(command: str | list[str]) -> str:
    if isinstance(command, str):
        return command
    return command[2] if command[1:-1] in (["-lc"], ["-c"]) else shlex.join(command)


def _joined(content: str | list[_CodexText]) -> str:
    return content if isinstance(content, str) else "\n".join(part.text for part in content)


FORMAT = TranscriptFormat(
    agent="codex",
    variable="CODEX_HOME",
    default=".codex",
    below="",
    patterns=("sessions/*/*/*/*.jsonl", "sessions/*.jsonl", "archived_sessions/*.jsonl"),
    resume="codex resume ",
    read=partial(read_lines, take=_take),
)
