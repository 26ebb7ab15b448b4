"""`memctl history`: the conversations that agents have had."""

import os

import click

from memd.cli import render
from memd.cli.options import (
    CommandGroup,
    command,
    file_option,
    json_option,
    paging_options,
    period_options,
    request,
    scope_option,
    vault_option,
)
from memd.cli.reading import complete_answer
from memd.cli.terminal import Terminal
from memd.conversations.readers import READERS
from memd.entries.times import local_day
from memd.memory.history import (
    AssignRequest,
    ConversationSummary,
    HistoryRequest,
    Imported,
    ImportRequest,
    assign,
    import_history,
    list_history,
)

_FOLDERS_SHOWN = 10
_NO_HISTORY = (
    "Nothing found. `memctl history import` reads your agents' transcripts, and `--scope all` "
    "lists every project's."
)


@click.group("history", cls=CommandGroup, invoke_without_command=True)
@paging_options
@file_option
@period_options
@vault_option
@scope_option
@json_option
@click.pass_context
def history(ctx: click.Context, /, as_json: bool, **options: object) -> int:
    """List this project's conversations with agents, the last active first."""
    if ctx.invoked_subcommand:
        return 0
    terminal: Terminal = ctx.obj
    asked = request(HistoryRequest, terminal, **options)
    found = complete_answer(terminal, list_history, asked)
    if as_json:
        terminal.print_json(found)
    else:
        terminal.warn(*found.notices)
        terminal.print_styled(*(_line(terminal, each) for each in found.conversations))
        if not found.conversations:
            is_filtered = asked.file or asked.since or asked.until or asked.offset
            terminal.warn("Nothing found." if is_filtered else _NO_HISTORY)
        elif found.has_more and terminal.is_watched:
            terminal.print("", f"For more, add -n N or --offset {asked.offset + asked.limit}.")
    return 0 if found.conversations else 1


@command("import")
@click.argument("agents", nargs=-1, metavar=f"[{'|'.join(READERS)}]...")
@json_option
def import_command(terminal: Terminal, agents: tuple[str, ...], as_json: bool) -> None:
    """Record the transcripts of these agents, or of all, and follow them from now on."""
    home = terminal.memory.store.places.home
    variables = {k: os.path.join(terminal.cwd, v) for k, v in terminal.variables.items() if v}
    folders = {name: reader.folder(home, variables) for name, reader in READERS.items()}
    named = [agent_named(each) for each in agents]
    asked = request(ImportRequest, terminal, agents=named, folders=folders)
    imported = import_history(terminal.memory.historian, asked, terminal.progress)
    if as_json:
        terminal.print_json(imported)
    else:
        terminal.warn(*imported.notices)
        terminal.print(*import_lines(imported))


@command("assign")
@click.argument("folder")
@json_option
def assign_command(terminal: Terminal, folder: str, as_json: bool) -> None:
    """Give this project the turns from FOLDER, or below it, that belong to no project."""
    assigned = assign(terminal.memory.historian, request(AssignRequest, terminal, folder=folder))
    if as_json:
        terminal.print_json(assigned)
    else:
        terminal.print(
            f"Gave {render.counted(assigned.turns, 'turn', 'turns')} to {assigned.project}"
        )


history.add_command(import_command)
history.add_command(assign_command)


def agent_named(name: str) -> str:
    """An agent's full name, given that or the short one that `memctl install` takes."""
    return next((each for each in READERS if each.startswith(f"{name.lower()}-")), name.lower())


def _line(terminal: Terminal, each: ConversationSummary) -> str:
    style, day = terminal.styled, local_day(each.updated)
    if not terminal.is_watched:
        fields = [each.conversation, each.agent, day, str(each.turns), each.id, each.title]
        return style("\t".join(fields))
    facts = filter(
        None, [each.agent, day, render.counted(each.turns, "turn", "turns"), each.branch]
    )
    place = style(f"({', '.join(facts)}) [{each.conversation}]", dim=True)
    return f"{style(each.title, bold=True)}  {place}"


def import_lines(imported: Imported) -> list[str]:
    """What is recorded of each agent and project."""
    lines = []
    for agent, transcripts in imported.transcripts.items():
        lines.append(f"{agent}: {render.counted(transcripts, 'transcript', 'transcripts')}")
        rows = [
            [
                f"  {each.project or '(no project)'}",
                render.counted(each.conversations, "conversation", "conversations"),
                render.counted(each.turns, "turn", "turns"),
            ]
            for each in imported.recorded
            if each.agent == agent
        ]
        lines += render.table(rows)
    lines += [f"Cannot read {path}" for path in imported.unreadable]
    if imported.unassigned:
        shown = list(imported.unassigned.items())[:_FOLDERS_SHOWN]
        lines += [
            "",
            "The project of these folders is unknown, so only `--scope all` finds their turns.",
            "To give them to a project, run `memctl history assign FOLDER` in it.",
            *render.table(
                [[f"  {f or '(none)'}", render.counted(n, "turn", "turns")] for f, n in shown]
            ),
        ]
    return lines
