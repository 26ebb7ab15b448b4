"""Copilot CLI: hooks, the MCP server and the skill."""

from memd.agents.install import wishes
from memd.agents.install.machine import Machine, Plan
from memd.agents.install.merging import Target
from memd.agents.install.wishes import Hook

# With Claude Code's names for the events, Copilot also uses its names for fields and tools.
_HOOKS = (
    Hook("SessionStart", "session-start"),
    Hook("SubagentStart", "session-start"),
    Hook("UserPromptSubmit", "prompt"),
    Hook("PostToolUse", "file", "Read|Edit|Write|Bash"),
    Hook("Stop", "stop"),
)


def plan(machine: Machine) -> Plan:
    """The settings and files that this agent needs on `machine`."""
    folder = machine.folder("COPILOT_HOME", ".copilot")
    hooks = [
        wishes.listed_hook(
            each, {"type": "command", "bash": each.command(machine), "timeoutSec": each.seconds}
        )
        for each in _HOOKS
    ]
    server = wishes.server(
        "mcpServers", {"type": "local", **wishes.launch(machine), "tools": ["*"]}
    )
    return Plan(
        machine.has("copilot", folder),
        [
            Target(folder / "hooks/memd.json", "json", [wishes.FORMAT_VERSION, *hooks]),
            Target(folder / "mcp-config.json", "json", [server]),
            wishes.skill(machine, folder),
        ],
    )
