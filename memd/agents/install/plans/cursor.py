"""Cursor: hooks, the MCP server and the skill."""

from memd.agents.install import wishes
from memd.agents.install.machine import Machine, Plan
from memd.agents.install.merging import Target
from memd.agents.install.wishes import Hook

_HOOKS = (
    Hook("sessionStart", "session-start"),
    Hook("beforeSubmitPrompt", "prompt"),
    Hook("postToolUse", "file", "Read|Write|Shell"),
    Hook("postToolUseFailure", "failure", "Shell"),
    Hook("afterAgentResponse", "stop"),
    Hook("sessionEnd", "session-end"),
)


def plan(machine: Machine) -> Plan:
    """The settings and files that this agent needs on `machine`."""
    folder = machine.home / ".cursor"
    # Cursor does not start a user's server in the workspace, which is how memd knows the project.
    enter = ["-c", 'cd "$1" 2>/dev/null; shift; exec "$@"', "sh", "${workspaceFolder}"]
    launch = wishes.launch(machine) | {
        "command": "/bin/sh",
        "args": [*enter, str(machine.memctl), "mcp"],
    }
    hooks = [
        wishes.listed_hook(each, {"command": each.command(machine), "timeout": each.seconds})
        for each in _HOOKS
    ]
    return Plan(
        machine.has("cursor", folder),
        [
            Target(folder / "hooks.json", "json", [wishes.FORMAT_VERSION, *hooks]),
            Target(folder / "mcp.json", "json", [wishes.server("mcpServers", launch)]),
            wishes.skill(machine, folder),
        ],
    )
