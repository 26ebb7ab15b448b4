"""Aider, which has neither hooks nor MCP: a briefing in a file that it reads."""

from memd.agents.install.documents import EACH, Slot
from memd.agents.install.machine import Machine, Plan
from memd.agents.install.merging import Target, Wish


def plan(machine: Machine) -> Plan:
    """The settings and files that this agent needs on `machine`."""
    settings, context = machine.home / ".aider.conf.yml", machine.data / "context" / "aider.md"
    claims = r"\bmemd\b.*/context/aider\.md"
    read = Wish("read-only context", str(context), Slot(("read", EACH)), claims)
    return Plan(
        machine.has("aider", settings, machine.home / ".aider"),
        [
            Target(context, "generated", [Wish("context file, which memd keeps current", "")]),
            Target(settings, "yaml", [read]),
        ],
    )
