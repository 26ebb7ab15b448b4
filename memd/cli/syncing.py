"""The command that syncs the journal and the private vaults."""

import click

from memd.cli.options import command, json_option, request
from memd.cli.terminal import Terminal
from memd.memory.sync import SyncRequest, sync_now
from memd.sync import SyncState


@command("sync")
@click.option("--remote", metavar="URL", help="Use this git remote for the private vaults.")
@click.option("--allow-secrets", is_flag=True, help="Also push what is held back for a credential.")
@json_option
def sync(terminal: Terminal, as_json: bool, **options: object) -> int:
    """Commit, pull, merge and push the journal and the private vaults now."""
    terminal.progress("Syncing")
    synced = sync_now(terminal.memory.writer, request(SyncRequest, terminal, **options))
    if as_json:
        terminal.print_json(synced)
    else:
        for state in synced.sync:
            (terminal.warn if state.problem else terminal.print)(*sync_lines(state))
        if not any(state.remote for state in synced.sync):
            terminal.print("To share memory between machines, run `memctl sync --remote URL`.")
    return 2 if any(state.problem for state in synced.sync) else 0


def sync_lines(state: SyncState) -> list[str]:
    """The state of one repository, its conflicts, and what is held back."""
    if state.problem:
        outcome = f"failed: {state.problem}"
    elif state.remote:
        outcome = f"last synced {state.synced or 'never'}"
    else:
        outcome = "no remote"
    partner = f" with {state.remote}" if state.remote else ""
    conflicts = (f"  conflict in {each}" for each in state.conflicts)
    held = [f"  held back for a credential: {each}" for each in state.held]
    if held:
        held.append("  Remove each credential, or push them with `memctl sync --allow-secrets`.")
    return [f"Sync of {state.name}{partner}: {outcome}", *conflicts, *held]
