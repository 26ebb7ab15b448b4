"""The commands that tidy memory: `done`, `move` and `review`."""

import shlex
from collections.abc import Iterator
from typing import get_args

import click

from memd.cli import render
from memd.cli.options import (
    CommandGroup,
    command,
    json_option,
    paging_options,
    request,
    scope_option,
    secrets_option,
    vault_option,
)
from memd.cli.staleness import drift_lines
from memd.cli.terminal import Terminal
from memd.entries.markdown import shorten
from memd.entries.times import local_day
from memd.memory.done import DoneRequest, done
from memd.memory.move import MoveRequest, move
from memd.memory.replace import PairRequest, merge, replace
from memd.memory.review import KeepRequest, Kind, ReviewItem, ReviewRequest, keep, review
from memd.memory.status import await_first_index

_TEXT_CHARS = 200


@command("done")
@click.argument("id")
@click.option("--undo", is_flag=True, help="Open the todo again.")
@vault_option
@json_option
def done_command(terminal: Terminal, as_json: bool, **options: object) -> None:
    """Close a todo. It leaves lists and briefings, and a search still finds it."""
    asked = request(DoneRequest, terminal, **options)
    todo = done(terminal.memory.writer, asked)
    if as_json:
        terminal.print_json(todo)
    elif todo.duplicate:
        terminal.print(f"{todo.id} is {'open' if asked.undo else 'closed'} already.")
    else:
        terminal.print(f"{'Reopened' if asked.undo else 'Closed'} {todo.id}.")


@command("move")
@click.argument("id")
@click.option("--global", "is_global", is_flag=True, help="To the vault for every project.")
@click.option("--vault", metavar="NAME", help="To this vault. Without either, to the project's.")
@click.option("--title", help="For a note that is made from a turn.")
@click.option("--type", help="For a note that is made from a turn.")
@secrets_option
@json_option
def move_command(terminal: Terminal, as_json: bool, **options: object) -> None:
    """Move an entry to another vault, or keep a turn of a conversation as a note."""
    written = move(terminal.memory.writer, request(MoveRequest, terminal, **options))
    render.report_write(terminal, "Put", written, as_json=as_json)


@click.group("review", cls=CommandGroup, invoke_without_command=True)
@click.option("--kind", multiple=True, type=click.Choice(get_args(Kind)), help="Only these items.")
@paging_options
@vault_option
@scope_option
@json_option
@click.pass_context
def review_command(ctx: click.Context, /, as_json: bool, **options: object) -> int:
    """List what needs your judgement, the most useful first, with the commands that settle it."""
    if ctx.invoked_subcommand:
        return 0
    terminal: Terminal = ctx.obj
    asked = request(ReviewRequest, terminal, **options)
    await_first_index(terminal.memory.reader, asked, terminal.progress)
    queue = review(terminal.memory.reader, asked)
    if as_json:
        terminal.print_json(queue)
    elif queue.items:
        blocks = ("\n".join(_item_lines(terminal, item, asked)) for item in queue.items)
        terminal.print_styled("\n\n".join(blocks))
        terminal.warn(*queue.notices, *render.more(len(queue.items), queue.total, asked.offset))
    else:
        terminal.warn(*queue.notices, "Nothing to review.")
    return 0 if queue.items else 1


@review_command.command("replace")
@click.argument("id")
@click.argument("by")
@vault_option
@scope_option
@json_option
@click.pass_obj
def replace_command(terminal: Terminal, /, as_json: bool, **options: object) -> None:
    """Make the entry BY supersede the entry ID."""
    asked = request(PairRequest, terminal, **options)
    written = replace(terminal.memory.writer, asked)
    render.report_write(terminal, f"Replaced {asked.id} with", written, as_json=as_json)


@review_command.command("merge")
@click.argument("id")
@click.argument("by", metavar="INTO")
@vault_option
@scope_option
@json_option
@click.pass_obj
def merge_command(terminal: Terminal, /, as_json: bool, **options: object) -> None:
    """Add the text, tags and evidence of ID to the entry INTO, which then supersedes it."""
    asked = request(PairRequest, terminal, **options)
    written = merge(terminal.memory.writer, asked)
    render.report_write(terminal, f"Merged {asked.id} into", written, as_json=as_json)


@review_command.command("keep")
@click.argument("ids", nargs=-1, required=True, metavar="ID [ID]")
@click.option("--undo", is_flag=True, help="Bring the item back.")
@vault_option
@scope_option
@json_option
@click.pass_obj
def keep_command(terminal: Terminal, /, as_json: bool, **options: object) -> None:
    """Leave an entry or a pair as it is. The review asks again only if it changes."""
    asked = request(KeepRequest, terminal, **options)
    kept = keep(terminal.memory.reader, asked)
    if as_json:
        terminal.print_json(kept)
    else:
        names = " and ".join(each.id for each in kept.entries)
        terminal.print(f"The review asks about {names} again." if asked.undo else f"Kept {names}.")


def _item_lines(terminal: Terminal, item: ReviewItem, asked: ReviewRequest) -> Iterator[str]:
    style = terminal.styled
    yield f"{style(item.kind, fg='yellow', bold=True)}: {style(item.reason)}"
    for entry in item.entries:
        facts = f"({entry.type}, {entry.vault}, {local_day(entry.updated)}) [{entry.id}]"
        yield f"  {style(entry.title, bold=True)}  {style(facts, dim=True)}"
        if entry.text not in {"", entry.title}:
            yield f"    {style(shorten(entry.text, _TEXT_CHARS))}"
        for drift in entry.drift if item.kind == "stale" else ():
            yield from drift_lines(terminal, drift)
    for action in item.actions:
        yield f"  {style(_command_for(action, item, asked), fg='cyan')}"


def _command_for(action: str, item: ReviewItem, asked: ReviewRequest) -> str:
    """The command line for an action. Of a pair, the newer entry is the one that stays."""
    entries = item.entries[::-1]
    is_ambiguous = asked.scope == "all" or len({each.id for each in entries}) < len(entries)
    ids = [f"{each.vault}:{each.id}" if is_ambiguous else each.id for each in entries]
    where = ["--vault", asked.vault] if asked.vault else []
    if action in {"replace", "merge", "keep"}:
        breadth = ["--scope", "all"] if asked.scope == "all" else []
        return shlex.join(["memctl", "review", action, *ids, *(where or breadth)])
    where = ["--vault", entries[0].vault] if is_ambiguous else where
    return shlex.join(["memctl", action, entries[0].id, *where])
