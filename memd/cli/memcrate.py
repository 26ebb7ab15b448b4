"""Memcrate's three commands."""

import click

from memd.access.remarks import remarks_on_write
from memd.access.requests import Selection
from memd.cli import render
from memd.cli.options import (
    TextCommand,
    command,
    json_option,
    request,
    secrets_option,
    vault_option,
)
from memd.cli.terminal import Terminal
from memd.memory.load import LoadRequest, load
from memd.memory.pin import PinRequest, pin
from memd.memory.save import SaveRequest, save
from memd.memory.status import await_first_index


@command("load")
@click.argument("words", nargs=-1, metavar="[N] [PROJECT]")
@click.option("--budget", type=int, metavar="BYTES", help="The most to print; 12,000 by default.")
@vault_option
@json_option
def load_command(
    terminal: Terminal, words: tuple[str, ...], as_json: bool, **options: object
) -> None:
    """Print your profile, projects, current state and last N session logs.

    Without a Memcrate vault, print the briefing.
    """
    if words and words[0].isdecimal() and len(words[0]) <= 3:
        options["sessions"], words = int(words[0]), words[1:]
    asked = request(LoadRequest, terminal, label=" ".join(words) or None, **options)
    await_first_index(terminal.memory.reader, Selection(cwd=asked.cwd), terminal.progress)
    loaded = load(terminal.memory.reader, asked)
    if as_json:
        terminal.print_json(loaded)
    else:
        terminal.print(loaded.text)


@command("save", TextCommand)
@click.argument("label", nargs=-1)
@click.option("--outcome", metavar="LINE", help="What the session came to.")
@click.option("--project", "projects", multiple=True, help="A project that it was about.")
@click.option("--topic", "topics", multiple=True, help="A topic that it was about.")
@click.option("--decision", "decisions", multiple=True, help="A decision that was made.")
@click.option("--learning", "learnings", multiple=True, help="Something that was learned.")
@click.option("--file", "files", multiple=True, metavar='"PATH CHANGE"', help="A file touched.")
@click.option("--next", "next_actions", multiple=True, help="Something left to do.")
@click.option("--question", "questions", multiple=True, help="An open question.")
@click.option("--body", help="Prose for the raw log, or - for standard input.")
@click.option("--tool", help="The agent, such as claude-code.")
@secrets_option
@vault_option
@json_option
def save_command(
    terminal: Terminal, label: tuple[str, ...], as_json: bool, **options: str | None
) -> None:
    """Write the log of a work session. LABEL is a project or a topic."""
    is_piped = label == ("-",)
    options["body"] = terminal.text_or_stdin("-" if is_piped else options["body"])
    if "CLAUDECODE" in terminal.variables:
        options["tool"] = options["tool"] or "claude-code"
    asked = request(SaveRequest, terminal, label="" if is_piped else " ".join(label), **options)
    render.report_write(terminal, "Saved", save(terminal.memory.writer, asked), as_json=as_json)


@command("pin", TextCommand)
@click.argument("fact", nargs=-1, required=True)
@click.option(
    "--to",
    type=click.Choice(["profile", "projects", "state"], case_sensitive=False),
    help="The context file.",
)
@click.option("--section", metavar="HEADING", help="The section; else the wording decides.")
@click.option("--new-section", is_flag=True, help="Create the section if the file lacks it.")
@secrets_option
@vault_option
@json_option
def pin_command(
    terminal: Terminal, fact: tuple[str, ...], as_json: bool, **options: object
) -> None:
    """Put a lasting fact, or the entry with this id, in every briefing."""
    text = terminal.text_or_stdin(" ".join(fact))
    pinned = pin(terminal.memory.writer, request(PinRequest, terminal, fact=text, **options))
    if as_json or pinned.section is None:
        render.report_write(terminal, "Pinned", pinned, as_json=as_json)
    else:
        terminal.print(
            f'Pinned under "{pinned.section}" in {pinned.path}', *remarks_on_write(pinned)
        )
