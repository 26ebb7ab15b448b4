"""The commands that register vaults and name projects."""

import click

from memd.access.requests import Request, Selection
from memd.cli import render
from memd.cli.options import CommandGroup, command, json_option, request
from memd.cli.terminal import Terminal
from memd.memory.project import ProjectRequest, name_project, show_project
from memd.memory.status import await_first_index
from memd.memory.vault import (
    VaultName,
    VaultRequest,
    VaultView,
    add_vault,
    list_vaults,
    remove_vault,
    view_of,
)
from memd.vaults.formats import FORMATS


@command("add")
@click.argument("path")
@click.option("--name", help="What to call it; else its folder's name.")
@click.option("--global", "is_global", is_flag=True, help="Search it from every project.")
@click.option("--format", type=click.Choice(list(FORMATS)), help="Else its layout decides.")
@json_option
def add_vault_command(terminal: Terminal, as_json: bool, **options: object) -> None:
    """Index a folder of Markdown where it is. Outside a project, it is global."""
    memory = terminal.memory
    name = add_vault(memory.reader, request(VaultRequest, terminal, **options)).name
    await_first_index(memory.reader, Selection(vault=name), terminal.progress)
    view = view_of(memory.reader, memory.store.registry.vault(name))
    if as_json:
        terminal.print_json(view)
    else:
        entries = render.counted(view.entries, "entry", "entries")
        where = "this project" if view.project else "every project"
        terminal.print(f"Added vault {view.name} ({view.format}, {entries}) for {where}.")


@command("list")
@json_option
def list_vaults_command(terminal: Terminal, as_json: bool) -> None:
    """List the vaults, each with the path of its memory.json."""
    listed = list_vaults(terminal.memory.reader, request(Request, terminal))
    if as_json:
        terminal.print_json(listed)
    else:
        terminal.print(*vault_lines(listed.vaults, with_snapshots=True))


@command("remove")
@click.argument("name")
@json_option
def remove_vault_command(terminal: Terminal, name: str, as_json: bool) -> None:
    """Stop indexing a vault. Its files stay."""
    view = remove_vault(terminal.memory.reader, VaultName(name))
    if as_json:
        terminal.print_json(view)
    else:
        terminal.print(f"Removed vault {view.name}. Its files stay in {view.path}.")


vault = CommandGroup(
    "vault",
    [add_vault_command, list_vaults_command, remove_vault_command],
    help="Add, list and remove vaults.",
)


@command("project")
@click.option("--name", help="Name the project. Projects with one name share their memory.")
@click.option("--split", metavar="NAME", help="Make this checkout a project of its own.")
@click.option("--adopt", metavar="VAULT", help="Count another private vault as this project's.")
@json_option
def project(
    terminal: Terminal, name: str | None, split: str | None, adopt: str | None, as_json: bool
) -> None:
    """Show which project this is, name it, or split this worktree off."""
    if name is None and split is None and adopt is None:
        view = show_project(terminal.memory.store, request(Request, terminal))
    else:
        name = name if split is None else split
        asked = request(ProjectRequest, terminal, name=name, split=split is not None, adopt=adopt)
        view = name_project(terminal.memory.store, asked)
    if as_json:
        terminal.print_json(view)
    else:
        vaults = ", ".join(view.vaults) or "none yet"
        rows = [("project", view.name), ("key", view.key), ("root", view.root), ("vaults", vaults)]
        terminal.print(*render.table(rows), *view.hints)


def vault_lines(vaults: list[VaultView], *, with_snapshots: bool) -> list[str]:
    """A table of vaults."""
    if not vaults:
        return ["No vaults yet. Run `memctl init`, `memctl add` or `memctl vault add PATH`."]
    rows = [("NAME", "FORMAT", "SCOPE", "ENTRIES", "STATE", "PATH", "SNAPSHOT")]
    for each in vaults:
        scope = "project" if each.project else "global"
        entries = f"{each.entries:,}"
        rows.append((each.name, each.format, scope, entries, each.state, each.path, each.snapshot))
    return render.table(rows if with_snapshots else [row[:-1] for row in rows])
