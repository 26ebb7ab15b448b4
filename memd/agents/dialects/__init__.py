"""Each agent's form of a hook's input and reply. Claude Code's is the common form."""

from memd.agents.dialects import codex, copilot_cli, cursor, gemini_cli, opencode
from memd.agents.dialects.protocol import Fields, HookDialect

_CLAUDE_CODE = HookDialect("claude-code", recognises=lambda _: True)
# The first that recognises an input takes it, so those with the surest signs come first.
_DIALECTS = (
    opencode.DIALECT,
    cursor.DIALECT,
    gemini_cli.DIALECT,
    copilot_cli.DIALECT,
    codex.DIALECT,
    _CLAUDE_CODE,
)


def dialect_of(fields: Fields) -> HookDialect:
    """The dialect of the agent that sent a hook's input."""
    return next(each for each in _DIALECTS if each.recognises(fields))
