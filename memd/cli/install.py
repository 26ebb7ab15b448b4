"""The commands that connect agents to memd. They run in the client's own process."""

import os
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from memd.cli.history import agent_named, import_lines
from memd.cli.options import command, json_option
from memd.cli.terminal import Terminal
from memd.conversations.choices import follow, unfollow
from memd.conversations.readers import READERS
from memd.conversations.sources import transcripts_below
from memd.memory.briefing import refresh_context_file
from memd.memory.history import Imported
from memd.vaults.checkout import checkout_root

if TYPE_CHECKING:
    from memd.agents.install import InstallStep, Machine

_agents = click.argument(
    "agents", nargs=-1, metavar="[claude|codex|copilot|cursor|gemini|opencode|aider]..."
)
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

    machine = this_machine(terminal)
    report = installer.install(machine, agents, dry_run=dry_run, replace=replace)
    if report.get("aider") and not dry_run:
        refresh_context_file(terminal.memory.reader)
    history = None if dry_run else _import_history(terminal, machine, report)
    return _report(terminal, report, history, dry_run=dry_run, as_json=as_json)


@command("uninstall")
@_agents
@_dry_run
@json_option
def uninstall(terminal: Terminal, agents: tuple[str, ...], dry_run: bool, as_json: bool) -> int:
    """Remove what `install` added, and restore what it replaced. Your memory stays."""
    from memd.agents import install as installer

    terminal.move_to_client()
    report = installer.uninstall(terminal.memory.store.places.data, agents, dry_run=dry_run)
    if not dry_run:
        unfollow(terminal.memory.store.places, map(agent_named, agents) if agents else READERS)
    return _report(terminal, report, None, dry_run=dry_run, as_json=as_json)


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
    project = checkout_root(os.path.realpath(terminal.cwd), str(places.home))
    return Machine(places.home, places.data, environment, memctl, Path(project))


def _import_history(terminal: Terminal, machine: Machine, agents: Iterable[str]) -> Imported | None:
    """Follow these agents' transcripts, and have the daemon import those that exist."""
    store = terminal.memory.store
    if not store.settings.current.record_conversations:
        return None
    names = [name for name in map(agent_named, agents) if name in READERS]
    folders = {name: READERS[name].folder(store.places.home, os.environ) for name in names}
    follow(store.places, folders)
    if not transcripts_below({name: [folder] for name, folder in folders.items()}):
        return None
    importing = [str(machine.memctl), "history", "import", "--json", *names]
    done = subprocess.run(importing, stdout=subprocess.PIPE, check=False)  # it shows its own errors
    return None if done.returncode else msgspec.json.decode(done.stdout, type=Imported)


def _report(
    terminal: Terminal,
    report: dict[str, list[InstallStep]],
    history: Imported | None,
    *,
    dry_run: bool,
    as_json: bool,
) -> int:
    if as_json:
        terminal.print_json({"agents": report, "dry_run": dry_run, "history": history})
    else:
        home = f"{terminal.memory.store.places.home}/"
        for agent, changes in report.items():
            terminal.print(f"{agent}:" if changes else f"{agent}: nothing to change")
            terminal.print(*_step_lines([each for each in changes if each.action != "todo"], home))
        if history:
            terminal.print("", "History:", *import_lines(history))
        if todos := [c for changes in report.values() for c in changes if c.action == "todo"]:
            terminal.print("", "Left for you to do:", *_step_lines(todos, home))
        if not report:
            terminal.print("Nothing is installed.")
        elif dry_run:
            terminal.print("That was a dry run: nothing was changed.")
    refused = [c for changes in report.values() for c in changes if c.action == "refused"]
    terminal.warn(*(f"memctl: left {change.path} as it is." for change in refused))
    return 2 if refused else 0


def _step_lines(steps: list[InstallStep], home: str) -> Iterator[str]:
    for (action, path), same in groupby(steps, lambda each: (each.action, each.path)):
        shown = f"~/{path.removeprefix(home)}" if path.startswith(home) else path
        gap = "; " if action == "kept" else ", "
        yield f"  {action:<8} {shown}: {gap.join(each.detail for each in same)}"
