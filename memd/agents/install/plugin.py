"""The Claude Code plugin and its marketplace, made from what `memctl install` writes.

In a checkout, `python -m memd.agents.install.plugin` renews the committed files.
"""

import json
from pathlib import Path

import memctl
from memd.agents.install import texts
from memd.agents.install.plans import claude_code

_LAUNCHER = "${CLAUDE_PLUGIN_ROOT}/run-memctl"
_DESCRIPTION = "Long-term memory for coding agents, kept as plain Markdown that you own"
_AUTHOR = {"name": "The memd project"}


def plugin_files() -> dict[str, str]:
    """The text of each generated file, by its path in the repository."""
    about = {"name": "memd", "description": _DESCRIPTION}
    server = {"command": _LAUNCHER, "args": ["mcp"], "alwaysLoad": True}
    settings = {
        ".claude-plugin/marketplace.json": about
        | {"owner": _AUTHOR, "plugins": [about | {"source": "./plugin"}]},
        "plugin/.claude-plugin/plugin.json": about
        | {"version": memctl.__version__, "author": _AUTHOR, "license": "MIT"},
        "plugin/.mcp.json": {"mcpServers": {"memd": server}},
        "plugin/hooks/hooks.json": {"hooks": _hooks()},
    }
    files = {path: json.dumps(value, indent=2) + "\n" for path, value in settings.items()}
    skills = (texts.SKILL, *texts.COMMANDS)
    return files | {f"plugin/skills/{name}/SKILL.md": texts.text(name) for name in skills}


def _hooks() -> dict[str, object]:
    """The hooks as commands. Without memd, a hook over MCP would show an error at each call."""
    events: dict[str, object] = {}
    for hook in claude_code.HOOKS:
        command = f'exec "{_LAUNCHER}" hook {hook.name}'
        handler = {"type": "command", "command": command, "timeout": hook.seconds}
        events[hook.event] = [hook.matcher() | {"hooks": [handler]}]
    return events


if __name__ == "__main__":
    for name, content in plugin_files().items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content, "utf-8")
