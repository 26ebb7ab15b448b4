"""Codex: hooks, `notify`, the MCP server and the skill."""

from memd.agents.install import wishes
from memd.agents.install.documents import Slot
from memd.agents.install.machine import Machine, Plan
from memd.agents.install.merging import Target, Wish
from memd.agents.install.wishes import Hook

_HOOKS = (
    Hook("SessionStart", "session-start"),
    Hook("SubagentStart", "session-start"),
    Hook("UserPromptSubmit", "prompt"),
    Hook("PostToolUse", "file", "Bash|apply_patch"),
    Hook("Stop", "stop"),
    Hook("SessionEnd", "session-end", seconds=3),  # the most that Codex allows
)


def plan(machine: Machine) -> Plan:
    """The settings and files that this agent needs on `machine`."""
    folder = machine.folder("CODEX_HOME", ".codex")
    hooks = [wishes.grouped_hook(each, wishes.command_handler(machine, each)) for each in _HOOKS]
    variables = [f"{name}={value}" for name, value in machine.overrides.items()]
    notify = [*(["env", *variables] if variables else []), str(machine.memctl), "codex-notify"]
    approved = {tool: {"approval_mode": "approve"} for tool in wishes.ADDING_TOOLS}
    settings = [
        Wish("notify command", notify, Slot(("notify",))),
        wishes.server("mcp_servers", {**wishes.launch(machine), "tools": approved}),
    ]
    return Plan(
        machine.has("codex", folder),
        [
            Target(folder / "hooks.json", "json", hooks, strict=True),
            Target(folder / "config.toml", "toml", settings),
            wishes.skill(machine, folder),
        ],
        after_hooks="start Codex and trust memd's hooks under /hooks. Until then it skips them.",
    )
