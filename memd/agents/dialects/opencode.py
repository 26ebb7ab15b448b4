"""OpenCode, whose hooks memd's own plugin puts into Claude Code's form."""

from memd.agents.dialects.protocol import HookDialect

DIALECT = HookDialect(
    "opencode", lambda fields: fields.get("agent") == "opencode", always_has_transcript=True
)
