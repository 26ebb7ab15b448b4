"""Answers the hooks of Claude Code, Codex and Gemini CLI, which share one shape."""

import os
import re
import threading
from collections.abc import Callable

import msgspec

from memd.errors import InvalidError
from memd.memory import recall
from memd.memory.briefing import SHORT_BYTES, brief
from memd.memory.conversations import Conversation
from memd.memory.core import Memory
from memd.memory.digest import Digest, without_injected
from memd.memory.requests import Request
from memd.memory.scope import Scope, scope_of

_NOT_THE_USER = ("<task-notification>", "<command-name>", "<local-command-")
_EDITING_TOOLS = frozenset(
    {"Edit", "Write", "MultiEdit", "NotebookEdit", "apply_patch", "write_file", "replace"}
)
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Update|Add|Delete) File|Move to): (.+)$", re.MULTILINE)
_SHELL_WORD = re.compile(r"""[^\s"'`|;&<>()=]{1,1024}""")
_MOST_FILES = 20
_COMMAND_CHARS = 2000
_briefing_turn = threading.Lock()  # twin hooks run at once


class _ToolInput(msgspec.Struct):
    file_path: str | None = None
    notebook_path: str | None = None
    command: str | list[str] | None = None


class Payload(msgspec.Struct):
    """The fields that memd reads, of any event of any of the agents."""

    hook_event_name: str = ""
    session_id: str = ""
    agent_id: str | None = None
    cwd: str | None = None
    source: str | None = None
    prompt: str | None = None
    tool_name: str | None = None
    tool_input: _ToolInput | str | None = None
    last_assistant_message: str | None = None
    prompt_response: str | None = None


class _Notification(msgspec.Struct, rename="kebab"):
    type: str
    thread_id: str | None = None
    turn_id: str | None = None
    cwd: str | None = None
    input_messages: list[str] = []
    last_assistant_message: str | None = None


def run_hook(memory: Memory, name: str, stdin: bytes, cwd: str) -> str:
    """The hook's reply: one JSON object, or nothing."""
    if name not in HOOKS:
        raise InvalidError(f"there is no hook {name!r}. Use {', '.join(HOOKS)}.")
    try:
        text = stdin.decode("utf-8-sig", "replace").strip() or "{}"
        payload = msgspec.json.decode(_without_lone_surrogates(text), type=Payload)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InvalidError(f"the hook's input is not what an agent sends: {error}") from error
    event, handle = HOOKS[name]
    folder = os.path.join(cwd, payload.cwd or "")
    context = handle(scope_of(memory, Request(cwd=folder)), payload, folder)
    if not context:
        return ""
    reply = {"hookEventName": payload.hook_event_name or event, "additionalContext": context}
    return msgspec.json.encode({"hookSpecificOutput": reply}).decode()


def codex_notify(memory: Memory, event: str, cwd: str) -> None:
    """Record a turn that Codex reports through `notify`, which needs no trust step."""
    try:
        turn = msgspec.json.decode(_without_lone_surrogates(event), type=_Notification)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InvalidError(f"that is not an event of Codex's `notify`: {error}") from error
    if turn.type == "agent-turn-complete" and (session := turn.thread_id or turn.turn_id):
        conversation = Conversation(memory, session)
        conversation.note("asked", "".join(turn.input_messages[-1:]))
        conversation.note("ended", turn.last_assistant_message or "")
        conversation.record(scope_of(memory, Request(cwd=os.path.join(cwd, turn.cwd or ""))))


def _session_start(scope: Scope, payload: Payload, _folder: str) -> str:
    is_subagent = payload.hook_event_name == "SubagentStart"
    most = min(SHORT_BYTES, scope.memory.settings.current.briefing_bytes)
    briefing = brief(scope, most if is_subagent else None)
    with _briefing_turn:
        conversation = _conversation(scope, payload)
        if not conversation.is_first_briefing(f"{payload.source} {briefing.text}"):
            return ""
        if payload.source in {"compact", "clear"}:
            conversation.note_compacted()
        return _shown(conversation, briefing)


def _prompt(scope: Scope, payload: Payload, _folder: str) -> str:
    prompt = without_injected(payload.prompt or "").strip()
    if not prompt or prompt.startswith(_NOT_THE_USER):
        return ""
    conversation = _conversation(scope, payload)
    conversation.note("asked", prompt)
    return _shown(conversation, recall.for_prompt(scope, prompt, conversation.is_new))


def _file(scope: Scope, payload: Payload, folder: str) -> str:
    paths = [os.path.realpath(os.path.join(folder, each)) for each in _files_of(payload, folder)]
    conversation = _conversation(scope, payload)
    if payload.tool_name in _EDITING_TOOLS and scope.project:
        for path in paths:
            conversation.note("changed", path.removeprefix(f"{scope.project.checkout.root}/"))
    return _shown(conversation, recall.for_files(scope, paths, conversation.is_new))


def _stop(scope: Scope, payload: Payload, _folder: str) -> str:
    conversation = _conversation(scope, payload)
    conversation.note("ended", payload.last_assistant_message or payload.prompt_response or "")
    conversation.record(scope)
    return ""


HOOKS: dict[str, tuple[str, Callable[[Scope, Payload, str], str]]] = {
    "session-start": ("SessionStart", _session_start),
    "prompt": ("UserPromptSubmit", _prompt),
    "file": ("PostToolUse", _file),
    "stop": ("Stop", _stop),
    "session-end": ("SessionEnd", _stop),
}


def _conversation(scope: Scope, payload: Payload) -> Conversation:
    return Conversation(scope.memory, payload.session_id, payload.agent_id or "")


def _shown(conversation: Conversation, digest: Digest | None) -> str:
    if digest is None:
        return ""
    conversation.note_shown(digest.shown)
    return digest.text


def _files_of(payload: Payload, folder: str) -> list[str]:
    """The files that a tool call touched. Codex reads files only through the shell."""
    tool = payload.tool_input
    if not isinstance(tool, _ToolInput):
        return []
    command = " ".join(tool.command) if isinstance(tool.command, list) else tool.command or ""
    if path := tool.file_path or tool.notebook_path:
        found = [path]
    elif payload.tool_name == "apply_patch":
        found = [each.strip() for each in _PATCHED_FILE.findall(command)]
    else:
        words = _SHELL_WORD.findall(command, 0, _COMMAND_CHARS)
        found = [word for word in words if os.path.isfile(os.path.join(folder, word))]
    return [each for each in dict.fromkeys(found) if each.isprintable()][:_MOST_FILES]


def _without_lone_surrogates(text: str) -> str:
    """JavaScript agents cut text in the middle of an emoji, which strict JSON readers refuse."""
    escapes = r"\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|.)"
    if "\\ud" not in text:
        return text
    return re.sub(escapes, lambda found: "\\ufffd" if found[1] else found[0], text)
