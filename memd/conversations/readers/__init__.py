"""A reader for each agent, behind the protocol in `protocol`."""

import os
import shlex

from memd.conversations.readers import claude_code, codex, copilot_cli, gemini_cli, opencode
from memd.conversations.readers.protocol import TranscriptFormat
from memd.entries.model import Entry

READERS: dict[str, TranscriptFormat] = {
    each.FORMAT.agent: each.FORMAT
    for each in (claude_code, codex, gemini_cli, opencode, copilot_cli)
}


def resume_command(turn: Entry) -> str:
    """The shell command that resumes a turn's conversation, or nothing if there is none."""
    reader = READERS.get(turn.agent)
    if reader is None or not turn.conversation:
        return ""
    is_there = os.path.isabs(turn.folder) and os.path.isdir(turn.folder)
    change = f"cd {shlex.quote(turn.folder)} && " if is_there else ""
    return f"{change}{reader.resume}{shlex.quote(turn.conversation)}"
