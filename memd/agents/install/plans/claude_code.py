"""Claude Code: hooks, the MCP server, permissions, the skill and the slash commands."""

import re

import memctl
from memd.agents.install import project, texts, wishes
from memd.agents.install.documents import EACH, Slot
from memd.agents.install.machine import Machine, Plan
from memd.agents.install.merging import Target, Wish
from memd.agents.install.wishes import Hook

HOOKS = (
    Hook("SessionStart", "session-start"),
    Hook("SubagentStart", "session-start"),
    Hook("UserPromptSubmit", "prompt"),
    Hook("PostToolUse", "file", "Read|Edit|Write|MultiEdit|NotebookEdit|Bash"),
    Hook("PostToolUseFailure", "failure", "Bash"),
    Hook("Stop", "stop"),
    Hook("SessionEnd", "session-end", seconds=3),
)
_MCP_HOOK_SECONDS = 3  # it also limits the wait for a server that is still starting


def _fields(*names: str, of: str = "") -> dict[str, object]:
    """Placeholders that Claude Code fills in from a hook's input."""
    return {name: f"${{{of}{name}}}" for name in names}


_COMMON_INPUT = _fields("hook_event_name", "session_id", "agent_id", "transcript_path", "cwd")
_TOOL_CALL = _fields("tool_name") | {
    "tool_input": _fields("file_path", "notebook_path", "command", of="tool_input.")
}
_INPUT = {
    "prompt": _fields("prompt"),
    "file": _TOOL_CALL,
    "failure": _TOOL_CALL | _fields("error", "is_interrupt"),
    "stop": _fields("last_assistant_message"),
}


def plan(machine: Machine) -> Plan:
    """The settings and files that this agent needs on `machine`."""
    folder = machine.folder("CLAUDE_CONFIG_DIR", ".claude")
    state = machine.folder("CLAUDE_CONFIG_DIR") / ".claude.json"
    settings = [
        *(wishes.grouped_hook(each, _handler(machine, each)) for each in HOOKS),
        *(_permission(f"mcp__memd__{tool}") for tool in wishes.HARMLESS_TOOLS),
    ]
    if memd_home := machine.overrides.get("MEMD_HOME"):
        # For a project's hook, which names no path and would start a second daemon.
        settings.append(Wish("MEMD_HOME variable", memd_home, Slot(("env", "MEMD_HOME"))))
    servers = [
        wishes.server(
            "mcpServers", {"type": "stdio", **wishes.launch(machine), "alwaysLoad": True}
        ),
        Wish(
            "journal server",
            None,
            Slot(("mcpServers", EACH)),
            claims=r"claude[-_]journal",
            rival="Claude Journal's MCP server",
        ),
    ]
    targets = [
        Target(folder / "settings.json", "json", settings, strict=True),
        Target(state, "json", servers),
        wishes.skill(machine, folder),
    ]
    for name in texts.COMMANDS:
        # A skill and a command of one name are the same slash command, so use the one that exists.
        path = folder / "commands" / f"{name}.md"
        if not path.exists():
            path = folder / "skills" / name / "SKILL.md"
        targets.append(
            wishes.text_file(path, f"/{name} command", texts.text(name, machine.shell()))
        )
    if machine.project and (machine.project / ".claude").resolve() != folder.resolve():
        targets += project.jotbook_places(machine.project)
    return Plan(machine.has("claude", folder, state), targets)


def _handler(machine: Machine, hook: Hook) -> dict[str, object]:
    """A call over the open MCP connection, or a command for the hooks that run without one."""
    if hook.name not in _INPUT:
        return wishes.command_handler(machine, hook)
    given = {"hook": hook.name, **_COMMON_INPUT, **_INPUT[hook.name]}
    return {
        "type": "mcp_tool",
        "server": "memd",
        "tool": memctl.HOOK_TOOL,
        "input": given,
        "timeout": _MCP_HOOK_SECONDS,
    }


def _permission(rule: str) -> Wish:
    place = Slot(("permissions", "allow", EACH))
    return Wish(f"permission for {rule}", rule, place, claims=f'^"{re.escape(rule)}"$')
