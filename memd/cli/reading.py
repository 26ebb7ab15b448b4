"""The commands that read memory."""

from collections.abc import Callable

import click

from memd.access.reader import Reader
from memd.access.remarks import remarks_on_search
from memd.access.replies import Answer
from memd.access.requests import EntryRequest, ListRequest, SearchRequest, Selection
from memd.cli import render
from memd.cli.options import (
    QueryCommand,
    command,
    json_option,
    paging_options,
    request,
    selection_options,
    vault_option,
)
from memd.cli.terminal import Terminal
from memd.memory.briefing import BriefingRequest, briefing
from memd.memory.list_entries import list_entries, list_tags
from memd.memory.search import search
from memd.memory.show import show
from memd.memory.status import await_first_index


@command("search", QueryCommand)
@click.argument("query", nargs=-1, required=True)
@paging_options
@selection_options
@click.option(
    "--mode",
    type=click.Choice(["auto", "keyword"], case_sensitive=False),
    help="`keyword` leaves out search by meaning.",
)
@json_option
def search_command(
    terminal: Terminal, query: tuple[str, ...], as_json: bool, **options: object
) -> int:
    """Search this project's memory and the global vaults.

    QUERY is any text. It may use "phrases", AND, OR, NOT, prefix*, type:TYPE and tag:TAG.
    """
    asked = request(SearchRequest, terminal, q=" ".join(query), **options)
    results = complete_answer(terminal, search, asked)
    if as_json:
        terminal.print_json(results)
    else:
        terminal.warn(*remarks_on_search(results))
        terms = frozenset(results.terms)
        blocks = ["\n".join(render.hit_lines(terminal, hit, terms)) for hit in results.hits]
        terminal.print_styled(*(["\n\n".join(blocks)] if blocks else []))
        _say_how_many(terminal, len(results.hits), results.total, asked.offset)
    return 0 if results.hits else 1


@command("list")
@paging_options
@selection_options
@json_option
def list_entries_command(terminal: Terminal, as_json: bool, **options: object) -> int:
    """List entries, the last updated first."""
    asked = request(ListRequest, terminal, **options)
    listing = complete_answer(terminal, list_entries, asked)
    if as_json:
        terminal.print_json(listing)
    else:
        terminal.warn(*listing.notices)
        terminal.print_styled(*(render.summary_line(terminal, each) for each in listing.entries))
        _say_how_many(terminal, len(listing.entries), listing.total, asked.offset)
    return 0 if listing.entries else 1


@command("tags")
@selection_options
@json_option
def tags(terminal: Terminal, as_json: bool, **options: object) -> int:
    """List tags, with the number of entries that have each."""
    found = complete_answer(terminal, list_tags, request(Selection, terminal, **options))
    if as_json:
        terminal.print_json(found)
    else:
        terminal.warn(*found.notices, *([] if found.tags else ["No entry has a tag."]))
        terminal.print(*(f"{count}\t{tag}" for tag, count in found.tags.items()))
    return 0 if found.tags else 1


@command("show")
@click.argument("id")
@vault_option
@json_option
def show_command(terminal: Terminal, as_json: bool, **options: object) -> None:
    """Show an entry, with its versions, backlinks and related entries."""
    entry = show(terminal.memory.reader, request(EntryRequest, terminal, **options), is_use=True)
    if as_json:
        terminal.print_json(entry)
    else:
        terminal.print_styled(*render.detail_lines(terminal, entry))


@command("briefing")
@click.option("--budget", type=int, metavar="BYTES", help="Instead of the setting briefing_bytes.")
@json_option
def show_briefing(terminal: Terminal, as_json: bool, **options: object) -> None:
    """Print what an agent is told when it starts here."""
    await_first_index(terminal.memory.reader, request(Selection, terminal), terminal.progress)
    told = briefing(terminal.memory.reader, request(BriefingRequest, terminal, **options))
    if as_json:
        terminal.print_json(told)
    else:
        terminal.print(told.text)


def complete_answer[Asked: Selection, Answered: Answer](
    terminal: Terminal, operation: Callable[[Reader, Asked], Answered], asked: Asked
) -> Answered:
    """Run an operation; if a vault is being indexed for the first time, wait and run it again."""
    answer = operation(terminal.memory.reader, asked)
    if answer.state != "ready" and await_first_index(
        terminal.memory.reader, asked, terminal.progress
    ):
        return operation(terminal.memory.reader, asked)
    return answer


def _say_how_many(terminal: Terminal, shown: int, total: int, offset: int) -> None:
    if not shown:
        terminal.warn("Nothing found.")
    elif not terminal.is_watched:
        terminal.warn(*render.more(shown, total, offset))
    else:
        for line in render.more(shown, total, offset):
            terminal.print_styled("", terminal.styled(line, dim=True))
