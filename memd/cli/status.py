"""The commands that report memd's status, and wait for the index."""

import click

from memd.access.requests import Request
from memd.cli import render
from memd.cli.options import command, json_option, request
from memd.cli.syncing import sync_lines
from memd.cli.terminal import Terminal
from memd.cli.vaults import vault_lines
from memd.memory.status import WaitRequest, status, wait

_PROBLEMS_SHOWN = 20


@command("status")
@json_option
def show_status(terminal: Terminal, as_json: bool) -> None:
    """Show the daemon, the vaults, sync, and the files that have problems."""
    found = status(terminal.memory.monitor, request(Request, terminal))
    if as_json:
        terminal.print_json(found)
        return
    process = f"pid {found.pid}" if terminal.memory.in_daemon else "without a daemon"
    terminal.print(f"memd {found.version}, {process}: {found.state}", *found.notices)
    gone = {vault.name for vault in terminal.memory.store.registry.vaults if not vault.is_expected}
    vaults = [each for each in found.vaults if each.name not in gone]  # as in a deleted clone
    terminal.print(str(found.meaning), "", *vault_lines(vaults, with_snapshots=False))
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
def wait_command(terminal: Terminal, as_json: bool, **options: object) -> int:
    """Return once the index matches the disk, and purges are finished."""
    asked = request(WaitRequest, terminal, **options)
    found = wait(terminal.memory.monitor, asked, terminal.progress)
    no_vectors = asked.embeddings and found.meaning.state != "ready"
    if as_json:
        terminal.print_json(found)
    else:
        terminal.warn(*found.notices, *([str(found.meaning)] if no_vectors else []))
    indexing = any(vault.state == "indexing" for vault in found.vaults)
    is_unfinished = indexing or terminal.memory.writer.eraser.is_pending
    return 2 if is_unfinished or (no_vectors and found.meaning.state != "off") else 0
