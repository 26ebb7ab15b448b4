"""The command that explains what the prompt hook would give."""

import click

from memd.access.requests import Selection
from memd.cli import render
from memd.cli.options import QueryCommand, command, json_option, request
from memd.cli.terminal import Terminal
from memd.entries.markdown import shorten
from memd.memory.status import await_first_index
from memd.memory.why import Weighed, WhyRequest, why

_VERDICTS = {"sure": "in full", "likely": "title", "no": "-"}
_TITLE_WIDTH = 60


@command("why", QueryCommand)
@click.argument("text", nargs=-1, required=True)
@click.option("--reply", metavar="TEXT", help="What the agent said before the prompt.")
@json_option
def why_command(terminal: Terminal, text: tuple[str, ...], as_json: bool, **options: object) -> int:
    """Show what the prompt hook would give for TEXT, the near misses, and their signals."""
    reader = terminal.memory.reader
    await_first_index(reader, request(Selection, terminal), terminal.progress)
    explanation = why(reader, request(WhyRequest, terminal, prompt=" ".join(text), **options))
    if as_json:
        terminal.print_json(explanation)
    else:
        terminal.warn(*explanation.notices)
        terminal.print(explanation.context or "The agent would be given nothing.")
        if explanation.candidates:
            names = list(dict.fromkeys(n for each in explanation.candidates for n in each.signals))
            rows = [_row(each, names) for each in explanation.candidates]
            terminal.print("", *render.table([["given", "lead", *names, "entry"], *rows]))
    return 0 if explanation.context else 1


def _row(candidate: Weighed, signals: list[str]) -> list[str]:
    return [
        _VERDICTS[candidate.verdict],
        f"{candidate.lead:+.1f}",
        *(f"{candidate.signals.get(name, 0):.1f}" for name in signals),
        f"{shorten(candidate.title, _TITLE_WIDTH)}  [{candidate.id}]",
    ]
