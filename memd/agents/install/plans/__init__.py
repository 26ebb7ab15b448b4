"""What each agent needs in order to use memd, and where it keeps that."""

from collections.abc import Callable

from memd.agents.install.machine import Machine, Plan
from memd.agents.install.plans import (
    aider,
    claude_code,
    codex,
    copilot_cli,
    cursor,
    gemini_cli,
    opencode,
)

PLANS: dict[str, Callable[[Machine], Plan]] = {
    "claude": claude_code.plan,
    "codex": codex.plan,
    "copilot": copilot_cli.plan,
    "cursor": cursor.plan,
    "gemini": gemini_cli.plan,
    "opencode": opencode.plan,
    "aider": aider.plan,
}
