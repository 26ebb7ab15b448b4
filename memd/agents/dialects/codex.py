"""Codex, whose hooks have Claude Code's form."""

from memd.agents.dialects.protocol import Fields, HookDialect, transcript_name


def _recognises(fields: Fields) -> bool:
    return bool(fields.get("turn_id")) or transcript_name(fields).startswith("rollout-")


DIALECT = HookDialect("codex", _recognises)
