"""The commands that connect agents to memd. They run in the client's process, and read its own."""

import os
import sys
import sysconfig
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memd.cli.options import command, json_option
from memd.cli.terminal import Terminal
from memd.memory.briefing import refresh_context_file
from memd.vaults.checkout import find_checkout

if TYPE_CHECKING:
    from memd.agents.install import InstallStep, Machine

_agents = click.argument("agents", nargs=-1, metavar="[claude|codex|cursor|gemini|aider]...")
_dry_run = click.option(
    "--dry-run", is_flag=True, help="Say what would change, and change nothing."
)


@command("install")
@_agents
@_dry_run
@click.option(
    "--replace", is_flag=True, help="Take the places that other tools hold, with a backup."
)
@json_option
def install(
    terminal: Terminal, agents: tuple[str, ...], dry_run: bool, replace: bool, as_json: bool
) -> int:
    """Set agents up to use memd: those that you name, or else all that are present."""
    from memd.agents import install as installer

    report = installer.install(this_machine(terminal), agents, dry_run=dry_run, replace=replace)
    if report.get("aider") and not dry_run:
        refresh_context_file(terminal.memory.reader)
    return _report(terminal, report, dry_run=dry_run, as_json=as_json)


@command("uninstall")
@_agents
@_dry_run
@json_option
def uninstall(terminal: Terminal, agents: tuple[str, ...], dry_run: bool, as_json: bool) -> int:
    """Remove what `install` added, and restore what it replaced. Your memory stays."""
    from memd.agents import install as installer

    terminal.move_to_client()
    report = installer.uninstall(terminal.memory.store.places.data, agents, dry_run=dry_run)
    return _report(terminal, report, dry_run=dry_run, as_json=as_json)


def this_machine(terminal: Terminal) -> Machine:
    """The caller's home, variables, project and memctl."""
    from memd.agents.install import Machine

    terminal.move_to_client()
    places = terminal.memory.store.places
    environment = dict(os.environ)
    for name, folder in (("MEMD_HOME", places.state), ("CLAUDE_CONFIG_DIR", places.claude)):
        if environment.get(name):
            environment[name] = str(folder)  # an agent runs elsewhere, so it must be absolute
    # Links are not resolved: the one on PATH is what outlasts an upgrade.
    memctl = Path(os.path.abspath(sys.argv[0]))
    if memctl.name != "memctl":
        memctl = Path(sysconfig.get_path("scripts"), "memctl")
    project = find_checkout(os.path.realpath(terminal.cwd), str(places.home)).root
    return Machine(places.home, places.data, environment, memctl, Path(project))


def _report(
    terminal: Terminal, report: dict[str, list[InstallStep]], *, dry_run: bool, as_json: bool
) -> int:
    if as_json:
        terminal.print_json({"agents": report, "dry_run": dry_run})
    else:
        home = f"{terminal.memory.store.places.home}/"
        for agent, changes in report.items():
            terminal.print(f"{agent}:" if changes else f"{agent}: nothing to change")
            for (action, path), same in groupby(changes, lambda each: (each.action, each.path)):
                shown = f"~/{path.removeprefix(home)}" if path.startswith(home) else path
                gap = "; " if action == "kept" else ", "
                terminal.print(f"  {action:<8} {shown}: {gap.join(c.detail for c in same)}")
        if not report:
            terminal.print("Nothing is installed.")
        elif dry_run:
            terminal.print("That was a dry run: nothing was changed.")
    refused = [c for changes in report.values() for c in changes if c.action == "refused"]
    terminal.warn(*(f"memctl: left {change.path} as it is." for change in refused))
    return 2 if refused else 0
