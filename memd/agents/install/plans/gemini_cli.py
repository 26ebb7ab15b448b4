"""Gemini CLI: hooks, the MCP server, the skill and the slash commands."""

import frontmatter
import tomlkit

from memd.agents.install import texts, wishes
from memd.agents.install.machine import Machine, Plan
from memd.agents.install.merging import Target
from memd.agents.install.wishes import Hook

# There is no SessionStart hook, since the briefing comes with the first prompt.
_HOOKS = (
    Hook("BeforeAgent", "prompt"),
    Hook("AfterTool", "file", "^(read_file|write_file|replace|run_shell_command)$"),
    Hook("AfterAgent", "stop"),
    Hook("SessionEnd", "session-end"),
)


def plan(machine: Machine) -> Plan:
    """The settings and files that this agent needs on `machine`."""
    folder = machine.folder("GEMINI_CLI_HOME") / ".gemini"
    settings = [
        wishes.grouped_hook(
            each, wishes.command_handler(machine, each) | {"timeout": each.seconds * 1000}
        )
        for each in _HOOKS
    ]
    settings.append(wishes.server("mcpServers", wishes.launch(machine)))
    targets = [Target(folder / "settings.json", "json", settings), wishes.skill(machine, folder)]
    for name in texts.COMMANDS:
        header, body = frontmatter.parse(texts.text(name, machine.shell()))
        prompt = tomlkit.string(body.replace("$ARGUMENTS", "{{args}}"), multiline=True)
        command = tomlkit.dumps({"description": header["description"], "prompt": prompt})
        targets.append(
            wishes.text_file(folder / "commands" / f"{name}.toml", f"/{name} command", command)
        )
    return Plan(machine.has("gemini", folder), targets)
