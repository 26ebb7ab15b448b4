"""What each agent needs in order to use memd, and where it keeps that."""

import re
import shlex
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import frontmatter
import tomlkit

from memd.agents.install import project, texts
from memd.agents.install.documents import EACH, Slot
from memd.agents.install.merging import Target, Wish

_OVERRIDES = ("MEMD_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")
_HOOK_SECONDS = 5  # a backstop: a hook gives up sooner by itself
# These only read or add. `edit` and `forget` still ask the user.
_READING_TOOLS = ("search", "read", "briefing", "JournalSearch")
_ADDING_TOOLS = ("write", "JournalWrite")


@dataclass(frozen=True)
class Machine:
    """Whom memd is installed for."""

    home: Path
    data: Path
    """memd's data folder."""
    environment: Mapping[str, str]
    memctl: Path
    project: Path | None = None
    """The project that the user is in, where Jotbook may hold places."""

    @property
    def overrides(self) -> dict[str, str]:
        """The variables that move memd's folders. Agents do not reliably pass them on."""
        return {name: value for name in _OVERRIDES if (value := self.environment.get(name))}

    def shell(self, *before: str) -> str:
        """How a shell runs memctl, with `before` between the variables and the program."""
        variables = [f"{name}={shlex.quote(value)}" for name, value in self.overrides.items()]
        return " ".join([*variables, *before, shlex.quote(str(self.memctl))])

    def folder(self, variable: str, default: str = "") -> Path:
        """The folder that `variable` names, else `default` in the home folder."""
        return self.home / (self.environment.get(variable) or default)


@dataclass(frozen=True)
class Plan:
    """All that memd wants of one agent."""

    present: bool
    targets: list[Target]
    after_hooks: str = ""
    """What the user must do whenever the hooks have changed."""


def _claude(machine: Machine) -> Plan:
    folder = machine.folder("CLAUDE_CONFIG_DIR", ".claude")
    state = machine.folder("CLAUDE_CONFIG_DIR") / ".claude.json"
    settings = [
        *_common_hooks(machine, "Read|Edit|Write|MultiEdit|NotebookEdit"),
        *(_permission(f"mcp__memd__{tool}") for tool in _READING_TOOLS + _ADDING_TOOLS),
    ]
    if memd_home := machine.overrides.get("MEMD_HOME"):
        # For a project's hook, which names no path and would start a second daemon.
        settings.append(Wish("MEMD_HOME variable", memd_home, Slot(("env", "MEMD_HOME"))))
    servers = [
        _server("mcpServers", {"type": "stdio", **_launch(machine), "alwaysLoad": True}),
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
        _skill(machine, folder),
    ]
    for name in texts.COMMANDS:
        # A skill and a command of one name are the same slash command, so use the one that exists.
        path = folder / "commands" / f"{name}.md"
        if not path.exists():
            path = folder / "skills" / name / "SKILL.md"
        targets.append(_text(path, f"/{name} command", texts.text(name, machine.shell())))
    if machine.project and (machine.project / ".claude").resolve() != folder.resolve():
        targets += project.jotbook_places(machine.project)
    return Plan(_is_present(machine, "claude", folder, state), targets)


def _codex(machine: Machine) -> Plan:
    folder = machine.folder("CODEX_HOME", ".codex")
    hooks = _common_hooks(machine, "Bash|apply_patch")
    variables = [f"{name}={value}" for name, value in machine.overrides.items()]
    notify = [*(["env", *variables] if variables else []), str(machine.memctl), "codex-notify"]
    approved = {tool: {"approval_mode": "approve"} for tool in _ADDING_TOOLS}
    settings = [
        Wish("notify command", notify, Slot(("notify",))),
        _server("mcp_servers", {**_launch(machine), "tools": approved}),
    ]
    return Plan(
        _is_present(machine, "codex", folder),
        [
            Target(folder / "hooks.json", "json", hooks, strict=True),
            Target(folder / "config.toml", "toml", settings),
            _skill(machine, folder),
        ],
        after_hooks="start Codex and trust memd's hooks under /hooks. Until then it skips them.",
    )


def _cursor(machine: Machine) -> Plan:
    folder = machine.home / ".cursor"
    # Cursor does not start a user's server in the workspace, which is how memd knows the project.
    enter = ["-c", 'cd "$1" 2>/dev/null; shift; exec "$@"', "sh", "${workspaceFolder}"]
    launch = _launch(machine) | {"command": "/bin/sh", "args": [*enter, str(machine.memctl), "mcp"]}
    return Plan(
        _is_present(machine, "cursor", folder),
        [
            Target(folder / "mcp.json", "json", [_server("mcpServers", launch)]),
            _skill(machine, folder),
        ],
    )


def _gemini(machine: Machine) -> Plan:
    folder = machine.folder("GEMINI_CLI_HOME") / ".gemini"
    timeout = _HOOK_SECONDS * 1000
    settings = [
        _hook(machine, "SessionStart", "session-start", timeout),
        _hook(machine, "BeforeAgent", "prompt", timeout),
        _hook(machine, "AfterTool", "file", timeout, "^(read_file|write_file|replace)$"),
        _hook(machine, "AfterAgent", "stop", timeout),
        _hook(machine, "SessionEnd", "session-end", timeout),
        _server("mcpServers", _launch(machine)),
    ]
    targets = [Target(folder / "settings.json", "json", settings), _skill(machine, folder)]
    for name in texts.COMMANDS:
        header, body = frontmatter.parse(texts.text(name, machine.shell()))
        prompt = tomlkit.string(body.replace("$ARGUMENTS", "{{args}}"), multiline=True)
        command = tomlkit.dumps({"description": header["description"], "prompt": prompt})
        targets.append(_text(folder / "commands" / f"{name}.toml", f"/{name} command", command))
    return Plan(_is_present(machine, "gemini", folder), targets)


def _aider(machine: Machine) -> Plan:
    settings, context = machine.home / ".aider.conf.yml", machine.data / "context" / "aider.md"
    claims = r"\bmemd\b.*/context/aider\.md"
    read = Wish("read-only context", str(context), Slot(("read", EACH)), claims)
    return Plan(
        _is_present(machine, "aider", settings, machine.home / ".aider"),
        [
            Target(context, "generated", [Wish("context file, which memd keeps current", "")]),
            Target(settings, "yaml", [read]),
        ],
    )


PLANS: dict[str, Callable[[Machine], Plan]] = {
    "claude": _claude,
    "codex": _codex,
    "cursor": _cursor,
    "gemini": _gemini,
    "aider": _aider,
}


def _is_present(machine: Machine, program: str, *traces: Path) -> bool:
    on_path = shutil.which(program, path=machine.environment.get("PATH", ""))
    return bool(on_path) or any(trace.exists() for trace in traces)


def _common_hooks(machine: Machine, file_tools: str) -> list[Wish]:
    return [
        _hook(machine, "SessionStart", "session-start", _HOOK_SECONDS),
        _hook(machine, "SubagentStart", "session-start", _HOOK_SECONDS),
        _hook(machine, "UserPromptSubmit", "prompt", _HOOK_SECONDS),
        _hook(machine, "PostToolUse", "file", _HOOK_SECONDS, file_tools),
        _hook(machine, "Stop", "stop", _HOOK_SECONDS),
        _hook(machine, "SessionEnd", "session-end", 3),  # the most that Codex allows
    ]


def _hook(machine: Machine, event: str, hook: str, timeout: int, tools: str | None = None) -> Wish:
    # `exec` makes it one process. Claude Code's `args` would spare the shell too, but a reader
    # that does not know the key runs a bare `memctl`, whose exit status drops the user's prompt.
    command = f"{machine.shell('exec')} hook {hook}"
    return Wish(
        f"{event} hook",
        {"type": "command", "command": command, "timeout": timeout},
        Slot(("hooks", event, EACH, "hooks", EACH), tools),
        claims=r"memctl\b.*\bhook\b",
    )


def _permission(rule: str) -> Wish:
    place = Slot(("permissions", "allow", EACH))
    return Wish(f"permission for {rule}", rule, place, claims=f'^"{re.escape(rule)}"$')


def _launch(machine: Machine) -> dict[str, object]:
    variables = {"env": machine.overrides} if machine.overrides else {}
    return {"command": str(machine.memctl), "args": ["mcp"], **variables}


def _server(table: str, entry: dict[str, object]) -> Wish:
    return Wish("MCP server", entry, Slot((table, "memd")))


def _skill(machine: Machine, folder: Path) -> Target:
    path = folder / "skills" / texts.SKILL / "SKILL.md"
    return _text(path, "memory skill", texts.text(texts.SKILL, machine.shell()))


def _text(path: Path, name: str, text: str) -> Target:
    return Target(path, "text", [Wish(name, text)])
