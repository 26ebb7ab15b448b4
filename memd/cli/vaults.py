"""The commands that register vaults, name projects and report on them."""

import click

from memd.cli import render
from memd.cli.options import Group, command, json_option, request
from memd.cli.syncing import sync_lines
from memd.cli.terminal import Terminal
from memd.memory.admin import registering, status
from memd.memory.admin.registering import ProjectRequest, ProjectView, VaultView
from memd.memory.requests import Request, Selection
from memd.vaults.formats import FORMATS

_PROBLEMS_SHOWN = 20


@command("add")
@click.argument("path")
@click.option("--name", help="What to call it; else its folder's name.")
@click.option("--global", "is_global", is_flag=True, help="Search it from every project.")
@click.option("--format", type=click.Choice(list(FORMATS)), help="Else its layout decides.")
@json_option
def add_vault(terminal: Terminal, as_json: bool, **options: object) -> None:
    """Index a folder of Markdown where it is. Outside a project, it is global."""
    memory = terminal.memory
    name = registering.add_vault(
        memory, request(registering.VaultRequest, terminal, **options)
    ).name
    status.await_first_index(memory, Selection(vault=name), terminal.progress)
    view = registering.view_of(memory, memory.registry.vault(name))
    if as_json:
        terminal.print_json(view)
    else:
        entries = render.counted(view.entries, "entry", "entries")
        where = "this project" if view.project else "every project"
        terminal.print(f"Added vault {view.name} ({view.format}, {entries}) for {where}.")


@command("list")
@json_option
def list_vaults(terminal: Terminal, as_json: bool) -> None:
    """List the vaults, each with the path of its memory.json."""
    listed = registering.list_vaults(terminal.memory, request(Request, terminal))
    if as_json:
        terminal.print_json(listed)
    else:
        terminal.print(*_vault_lines(listed.vaults, with_snapshots=True))


@command("remove")
@click.argument("name")
@json_option
def remove_vault(terminal: Terminal, name: str, as_json: bool) -> None:
    """Stop indexing a vault. Its files stay."""
    view = registering.remove_vault(terminal.memory, registering.VaultName(name))
    if as_json:
        terminal.print_json(view)
    else:
        terminal.print(f"Removed vault {view.name}. Its files stay in {view.path}.")


vault = Group("vault", [add_vault, list_vaults, remove_vault], help="Add, list and remove vaults.")


@command("project")
@click.option("--name", help="Name the project. Projects with one name share their memory.")
@click.option("--split", metavar="NAME", help="Make this checkout a project of its own.")
@json_option
def project(terminal: Terminal, name: str | None, split: str | None, as_json: bool) -> None:
    """Show which project this is, name it, or split this worktree off."""
    view: ProjectView
    if name is None and split is None:
        view = registering.show_project(terminal.memory, request(Request, terminal))
    else:
        asked = request(ProjectRequest, terminal, name=split or name or "", split=split is not None)
        view = registering.name_project(terminal.memory, asked)
    if as_json:
        terminal.print_json(view)
    else:
        vaults = ", ".join(view.vaults) or "none yet"
        rows = [("project", view.name), ("key", view.key), ("root", view.root), ("vaults", vaults)]
        terminal.print(*render.table(rows))


@command("status")
@json_option
def show_status(terminal: Terminal, as_json: bool) -> None:
    """Show the daemon, the vaults, sync, and the files that have problems."""
    found = status.status(terminal.memory, request(Request, terminal))
    if as_json:
        terminal.print_json(found)
        return
    process = f"pid {found.pid}" if terminal.memory.in_daemon else "without a daemon"
    terminal.print(f"memd {found.version}, {process}: {found.state}", *found.notices)
    terminal.print(str(found.meaning), "", *_vault_lines(found.vaults, with_snapshots=False))
    for each in found.sync:
        if each.remote or each.problem:
            terminal.print("", *sync_lines(each))
    if found.problems:
        terminal.print("", f"{render.counted(found.problem_count, 'problem', 'problems')}:")
        terminal.print(*map(str, found.problems[:_PROBLEMS_SHOWN]))
        if found.problem_count > _PROBLEMS_SHOWN:
            terminal.print("`memctl validate --vault NAME` lists them all.")


@command("wait")
@click.option("--embeddings", is_flag=True, help="Also until every entry can be found by meaning.")
@click.option(
    "--timeout",
    type=float,
    metavar="SECONDS",
    help="Give up after this; if not set, 600, or a day with --embeddings.",
)
@json_option
def wait(terminal: Terminal, as_json: bool, **options: object) -> int:
    """Return once the index matches the disk."""
    asked = request(status.WaitRequest, terminal, **options)
    found = status.wait(terminal.memory, asked, terminal.progress)
    no_vectors = asked.embeddings and found.meaning.state != "ready"
    if as_json:
        terminal.print_json(found)
    else:
        terminal.warn(*found.notices, *([str(found.meaning)] if no_vectors else []))
    indexing = any(vault.state == "indexing" for vault in found.vaults)
    return 2 if indexing or (no_vectors and found.meaning.state != "off") else 0


def _vault_lines(vaults: list[VaultView], *, with_snapshots: bool) -> list[str]:
    if not vaults:
        return ["No vaults yet. Run `memctl init`, `memctl add` or `memctl vault add PATH`."]
    rows = [("NAME", "FORMAT", "SCOPE", "ENTRIES", "STATE", "PATH", "SNAPSHOT")]
    for each in vaults:
        scope = "project" if each.project else "global"
        rows.append(
            (
                each.name,
                each.format,
                scope,
                f"{each.entries:,}",
                each.state,
                each.path,
                each.snapshot,
            )
        )
    return render.table(rows if with_snapshots else [row[:-1] for row in rows])
