"""OpenCode: a plugin that runs the hooks, the MCP server, the skill and the slash commands."""

from memd.agents.install import texts, wishes
from memd.agents.install.machine import Machine, Plan
from memd.agents.install.merging import Target


def plan(machine: Machine) -> Plan:
    """The settings and files that this agent needs on `machine`."""
    folder = machine.folder("XDG_CONFIG_HOME", ".config") / "opencode"
    settings = folder / "opencode.jsonc"
    if not settings.exists():
        settings = folder / "opencode.json"
    launch = {"command": [str(machine.memctl), "mcp"], "environment": machine.overrides}
    plugin = texts.opencode_plugin(str(machine.memctl), machine.overrides)
    targets = [
        Target(settings, "json", [wishes.server("mcp", {"type": "local", **launch})]),
        wishes.text_file(folder / "plugins/memd.js", "plugin with the hooks", plugin),
        wishes.skill(machine, folder),
    ]
    for name in texts.COMMANDS:
        command = texts.text(name, machine.shell())
        targets.append(
            wishes.text_file(folder / "commands" / f"{name}.md", f"/{name} command", command)
        )
    return Plan(machine.has("opencode", folder), targets)
