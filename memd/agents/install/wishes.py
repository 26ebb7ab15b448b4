"""The settings that several agents take in the same form: hooks, the MCP server and the skill."""

from pathlib import Path
from typing import NamedTuple

from memd.agents.install import texts
from memd.agents.install.documents import EACH, Slot
from memd.agents.install.machine import Machine
from memd.agents.install.merging import Target, Wish

ADDING_TOOLS = ("write", "JournalWrite")
# These only read or add, so they may run unasked. `edit` and `forget` still ask the user.
HARMLESS_TOOLS = ("search", "read", "briefing", "JournalSearch", *ADDING_TOOLS)
FORMAT_VERSION = Wish("format version", 1, Slot(("version",)), is_header=True)

_ANY_HOOK_OF_MEMD = r'memctl\b.*\bhook\b|"server": "memd"'


class Hook(NamedTuple):
    """An agent's event, and the hook of `memctl hook` that answers it."""

    event: str
    name: str
    tools: str | None = None
    """A pattern for the tools whose calls it follows."""
    seconds: int = 5
    """The agent's limit. It is a backstop, as a hook gives up sooner by itself."""

    def matcher(self) -> dict[str, object]:
        """The setting that limits the hook to its tools, if it has any."""
        return {"matcher": self.tools} if self.tools else {}

    def command(self, machine: Machine) -> str:
        """The hook as a shell command."""
        # `exec` makes it one process. Claude Code's `args` would spare the shell too, but a reader
        # that does not know the key runs a bare `memctl`, whose exit status drops the prompt.
        return f"{machine.shell('exec')} hook {self.name}"


def command_handler(machine: Machine, hook: Hook) -> dict[str, object]:
    """A hook that runs as a process, in Claude Code's form."""
    return {"type": "command", "command": hook.command(machine), "timeout": hook.seconds}


def grouped_hook(hook: Hook, handler: dict[str, object]) -> Wish:
    """A hook in a file that groups each event's handlers by matcher, as Claude Code's does."""
    place = Slot(("hooks", hook.event, EACH, "hooks", EACH), hook.tools)
    return Wish(f"{hook.event} hook", handler, place, _ANY_HOOK_OF_MEMD)


def listed_hook(hook: Hook, handler: dict[str, object]) -> Wish:
    """A hook in a file that lists each event's handlers, each with its own matcher."""
    place = Slot(("hooks", hook.event, EACH))
    return Wish(f"{hook.event} hook", handler | hook.matcher(), place, _ANY_HOOK_OF_MEMD)


def launch(machine: Machine) -> dict[str, object]:
    """How an agent starts the MCP server."""
    variables = {"env": machine.overrides} if machine.overrides else {}
    return {"command": str(machine.memctl), "args": ["mcp"], **variables}


def server(table: str, entry: dict[str, object]) -> Wish:
    """Memd's entry in an agent's table of MCP servers."""
    return Wish("MCP server", entry, Slot((table, "memd")))


def skill(machine: Machine, folder: Path) -> Target:
    """The memory skill, in an agent's own folder."""
    path = folder / "skills" / texts.SKILL / "SKILL.md"
    return text_file(path, "memory skill", texts.text(texts.SKILL, machine.shell()))


def text_file(path: Path, name: str, text: str) -> Target:
    """A file that memd writes whole."""
    return Target(path, "text", [Wish(name, text)])
