"""Claude Code: a JSON Lines file for each conversation, from version 1.0 on."""

import re
from contextlib import suppress
from functools import partial

import msgspec

from memd.conversations.prompts import typed_text
from memd.conversations.readers.protocol import TranscriptFormat, read_lines
from memd.conversations.turns import Call, TurnBuilder

_EDITING_TOOLS = frozenset({"Edit", "Write", "MultiEdit", "NotebookEdit"})
_SLASH_COMMAND = re.compile(r"<command-(name|args)>(.*?)</command-\1>", re.DOTALL)
_APPROVED_PLAN = "Implement the following plan:\n\n"  # opens the conversation after the planning
_REFUSED = "The user doesn't want to"
_REFUSAL_REASON = re.compile(
    r"(?:the user said|reason for the rejection):(.*?)(?:\n\nNote: The user's next|\Z)", re.DOTALL
)
_ANSWER = re.compile(r'"(.+?)"="(.*?)"(?=, "|\. You can|\.?\s*\Z| user notes| selected)', re.DOTALL)
_CLARIFYING = "The user wants to clarify these questions."  # Claude Code's words, not the user's
_EARLY_ANSWER = re.compile(r'^- "(.+)"\n +Answer: (.+)', re.MULTILINE)
_NEVER_RAN = ("<tool_use_error>", "[Request interrupted", "Permission ")
_NULL = msgspec.Raw(b"null")


class _ClaudeInput(msgspec.Struct):
    command: str = ""
    file_path: str = ""
    notebook_path: str = ""
    plan: str = ""


class _ClaudeBlock(msgspec.Struct):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: msgspec.Raw = _NULL
    tool_use_id: str = ""
    is_error: bool | None = None
    content: msgspec.Raw = _NULL  # most of a transcript, so it is decoded only when needed


class _ClaudeMessage(msgspec.Struct):
    content: str | list[_ClaudeBlock] = ""
    model: str | None = None


class _ClaudeOrigin(msgspec.Struct):
    kind: str = "human"


class _ClaudeAttachment(msgspec.Struct, rename="camel"):
    type: str = ""
    command_mode: str = "prompt"
    prompt: str | list[_ClaudeBlock] = ""
    origin: _ClaudeOrigin | None = None
    is_meta: bool | None = None


class _ClaudeLine(msgspec.Struct, rename="camel"):
    type: str = ""
    uuid: str = ""
    timestamp: str = ""
    session_id: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    plan_content: str | None = None
    origin: _ClaudeOrigin | None = None
    message: _ClaudeMessage | None = None
    attachment: _ClaudeAttachment | None = None

    @property
    def key(self) -> str:
        return self.uuid + self.timestamp


_LINES = msgspec.json.Decoder(_ClaudeLine)
_INPUTS = msgspec.json.Decoder(_ClaudeInput)
_CONTENTS = msgspec.json.Decoder(str | list[_ClaudeBlock] | None)


def _take(builder: TurnBuilder, raw: bytes) -> None:
    line = _LINES.decode(raw)
    if line.type not in {"user", "assistant", "attachment"} or line.is_sidechain:
        return
    builder.update(conversation=line.session_id, folder=line.cwd, branch=line.git_branch)
    if queued := line.attachment:
        is_prompt = queued.type == "queued_command" and queued.command_mode == "prompt"
        if is_prompt and _is_human(queued.origin) and not queued.is_meta:
            _take_prompt(builder, line, queued.prompt)
    elif line.message and line.type == "user":
        _take_user(builder, line, line.message.content)
    elif line.message and line.message.model != "<synthetic>":  # such as an API error
        _take_assistant(builder, line, line.message.content)


def _take_user(builder: TurnBuilder, line: _ClaudeLine, content: str | list[_ClaudeBlock]) -> None:
    for block in _blocks(content):
        if block.type == "tool_result":
            _take_result(builder, line, block)
    if isinstance(content, str) and content.startswith(_APPROVED_PLAN):
        plan = line.plan_content or content.removeprefix(_APPROVED_PLAN)
        builder.reply(line.key, line.timestamp, plan, opens_turn=True)
    elif _is_human(line.origin) and not (line.is_meta or line.is_compact_summary):
        _take_prompt(builder, line, content)


def _take_prompt(
    builder: TurnBuilder, line: _ClaudeLine, content: str | list[_ClaudeBlock]
) -> None:
    texts = _texts(content)
    if texts and texts[0].startswith("<command-"):
        parts = dict(_SLASH_COMMAND.findall(texts[0]))
        command = f"{parts.get('name', '')} {parts.get('args', '')}".strip()
        builder.prompt(line.key, line.timestamp, command, needs_answer=True)
    elif texts:
        builder.prompt(line.key, line.timestamp, "\n\n".join(filter(None, map(typed_text, texts))))


def _take_result(builder: TurnBuilder, line: _ClaudeLine, block: _ClaudeBlock) -> None:
    call = builder.calls.pop(block.tool_use_id, None)
    is_question = call == Call()
    if not (block.is_error or is_question):
        builder.finish(call)
        return
    output = "\n".join(_texts(_CONTENTS.decode(block.content) or ""))
    is_clarifying = is_question and _CLARIFYING in output
    if output.startswith(_REFUSED) and not is_clarifying:
        if reason := _REFUSAL_REASON.search(output):
            builder.prompt(line.key, line.timestamp, typed_text(reason[1]))
    elif is_question:
        for question, answer in (_EARLY_ANSWER if is_clarifying else _ANSWER).findall(output):
            builder.reply(line.key, line.timestamp, question)
            builder.answer(answer)
    elif not output.startswith(_NEVER_RAN):
        builder.finish(call, output)


def _take_assistant(
    builder: TurnBuilder, line: _ClaudeLine, content: str | list[_ClaudeBlock]
) -> None:
    for block in _blocks(content):
        if block.type == "text":
            builder.reply(line.key, line.timestamp, block.text)
        elif block.type == "tool_use":
            with suppress(msgspec.DecodeError):
                _take_call(builder, line, block)


def _take_call(builder: TurnBuilder, line: _ClaudeLine, block: _ClaudeBlock) -> None:
    if block.name == "Bash":
        builder.calls[block.id] = Call(_INPUTS.decode(block.input).command)
    elif block.name in _EDITING_TOOLS:
        given = _INPUTS.decode(block.input)
        builder.calls[block.id] = Call(paths=[given.file_path or given.notebook_path])
    elif block.name == "AskUserQuestion":
        builder.calls[block.id] = Call()
    elif block.name == "ExitPlanMode":
        builder.reply(line.key, line.timestamp, _INPUTS.decode(block.input).plan)


def _is_human(origin: _ClaudeOrigin | None) -> bool:
    return origin is None or origin.kind == "human"


def _blocks(content: str | list[_ClaudeBlock]) -> list[_ClaudeBlock]:
    return [_ClaudeBlock("text", content)] if isinstance(content, str) else content


def _texts(content: str | list[_ClaudeBlock]) -> list[str]:
    return [block.text for block in _blocks(content) if block.type == "text"]


FORMAT = TranscriptFormat(
    agent="claude-code",
    variable="CLAUDE_CONFIG_DIR",
    default=".claude",
    below="",
    patterns=("projects/*/*.jsonl",),
    resume="claude --resume ",
    read=partial(read_lines, take=_take),
)
