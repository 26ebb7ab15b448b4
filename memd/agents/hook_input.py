"""Reads the JSON that an agent sends to a hook, whatever its dialect."""

from collections.abc import Iterable

import msgspec

from memd.agents.dialects import dialect_of
from memd.agents.dialects.protocol import Fields, HookDialect
from memd.agents.shell_files import shell_files
from memd.conversations.turns import patched_files
from memd.entries.surrogates import without_lone_surrogates
from memd.errors import InvalidError


class _ToolInput(msgspec.Struct):
    file_path: str | None = None
    notebook_path: str | None = None
    command: str | list[str] | None = None


class Payload(msgspec.Struct):
    """The fields that memd reads, of any event, by Claude Code's names for them."""

    hook_event_name: str = ""
    session_id: str | None = None
    transcript_path: str | None = None
    turn_id: str | None = None  # Codex alone sends this
    agent_id: str | None = None
    cwd: str | None = None
    source: str | None = None
    prompt: str | None = None
    tool_name: str | None = None
    tool_input: _ToolInput | str | None = None
    error: str | None = None  # the output of a failed command
    is_interrupt: bool | None = None
    last_assistant_message: str | None = None

    @property
    def command(self) -> str:
        """The command line that a shell tool ran, or a patch."""
        command = self.tool_input.command if isinstance(self.tool_input, _ToolInput) else None
        return " ".join(command) if isinstance(command, list) else command or ""


def read_input(stdin: bytes) -> tuple[HookDialect, Payload]:
    """The dialect of the agent that sent a hook's input, and the fields of that input."""
    text = without_lone_surrogates(stdin.decode("utf-8-sig", "replace").strip() or "{}")
    try:
        fields = msgspec.json.decode(text, type=Fields)
        dialect = dialect_of(fields)
        # Over MCP, Claude Code sends each value as a string, and a missing one as an empty string.
        given = {key: value for key, value in dialect.translate(fields).items() if value != ""}
        return dialect, msgspec.convert(given, Payload, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InvalidError(f"the hook's input is not what an agent sends: {error}") from error


def files_of(payload: Payload, folder: str) -> Iterable[str]:
    """The files that a tool call read or edited."""
    tool = payload.tool_input
    if isinstance(tool, _ToolInput) and (path := tool.file_path or tool.notebook_path):
        return [path]
    if payload.tool_name == "apply_patch":
        return patched_files(payload.command)
    return shell_files(payload.command, folder)
