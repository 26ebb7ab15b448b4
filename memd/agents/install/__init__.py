"""Connects coding agents to memd: hooks, the MCP server, the skill and the slash commands.

`plans` and `project` list the wanted settings of each file, as `Wish` values. `merging` applies
and undoes them in `documents`, which keep the rest of each file as it is. `ledger` records each
change with a backup, so that it can be undone.
"""

from memd.agents.install.checks import Registration, registrations
from memd.agents.install.machine import Machine
from memd.agents.install.merging import InstallStep
from memd.agents.install.plans import PLANS
from memd.agents.install.project import set_up_project
from memd.agents.install.user import install, uninstall

AGENTS = tuple(PLANS)

__all__ = [
    "AGENTS",
    "InstallStep",
    "Machine",
    "Registration",
    "install",
    "registrations",
    "set_up_project",
    "uninstall",
]
