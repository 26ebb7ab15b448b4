"""The commands that keep memory true to the code."""

from collections.abc import Iterator

import click

from memd.access.remarks import in_words
from memd.access.replies import Summary
from memd.access.requests import EntryRequest
from memd.cli import render
from memd.cli.options import (
    command,
    json_option,
    paging_options,
    request,
    selection_options,
    vault_option,
)
from memd.cli.terminal import Terminal
from memd.evidence import Drift
from memd.memory.confirm import confirm
from memd.memory.stale import StaleRequest, list_stale
from memd.memory.status import await_first_index

_DIFF_COLOURS = {"-": "red", "+": "green", "@": "cyan"}


@command("stale")
@click.option("--moved", is_flag=True, help="Also the entries whose code only moved.")
@click.option(
    "--base",
    metavar="REF",
    help="Only the entries that this branch made stale. For CI: exits 1 if there are any, else 0.",
)
@paging_options
@selection_options
@json_option
def stale(terminal: Terminal, as_json: bool, **options: object) -> int:
    """List the entries whose cited code has changed or is gone, with the change."""
    asked = request(StaleRequest, terminal, **options)
    await_first_index(terminal.memory.reader, asked, terminal.progress)
    listing = list_stale(terminal.memory.reader, asked)
    if as_json:
        terminal.print_json(listing)
    elif listing.entries:
        blocks = ("\n".join(_entry_lines(terminal, entry)) for entry in listing.entries)
        terminal.print_styled("\n\n".join(blocks))
        terminal.warn(
            *listing.notices,
            *render.more(len(listing.entries), listing.total, asked.offset),
            "If an entry still holds, run `memctl confirm ID`. If not, edit or supersede it.",
        )
    else:
        terminal.warn(*listing.notices, "Nothing found.")
    if asked.base is None:
        return 0 if listing.entries else 1
    if listing.total:
        return 1
    return 0 if listing.state == "ready" else 2  # an incomplete answer must not pass a CI job


@command("confirm")
@click.argument("id")
@vault_option
@json_option
def confirm_command(terminal: Terminal, as_json: bool, **options: object) -> None:
    """Say that an entry still holds for the code as it stands. Its citations follow the code."""
    written = confirm(terminal.memory.writer, request(EntryRequest, terminal, **options))
    render.report_write(terminal, "Confirmed", written, as_json=as_json)


def _entry_lines(terminal: Terminal, entry: Summary) -> Iterator[str]:
    style = terminal.styled
    yield f"{style(entry.title, bold=True)}  {style(f'[{entry.id}]', dim=True)}"
    for drift in entry.drift:
        yield from drift_lines(terminal, drift)


def drift_lines(terminal: Terminal, drift: Drift) -> Iterator[str]:
    """What has become of a citation, and the change to its lines."""
    yield f"  {terminal.styled(in_words(drift), fg='yellow')}"
    for line in drift.diff.split("\n") if drift.diff else ():
        yield f"    {terminal.styled(line, fg=_DIFF_COLOURS.get(line[:1], 'reset'))}"
