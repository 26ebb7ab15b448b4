"""The commands that agents run."""

import click

from memd.agents import hooks, notify
from memd.cli.options import command
from memd.cli.terminal import Terminal
from memd.errors import InvalidError


@command("hook")
@click.argument("name", metavar="|".join(hooks.HOOKS))
def hook(terminal: Terminal, name: str) -> None:
    """Answer an agent's hook, whose payload is on standard input. Always exits with 0."""
    reply = hooks.run_hook(
        terminal.memory, name, terminal.stdin(), terminal.cwd, lambda: not terminal.has_hung_up()
    )
    if reply:
        terminal.print_styled(reply)


@command("codex-notify")
@click.argument("event", nargs=-1)
def codex_notify(terminal: Terminal, event: tuple[str, ...]) -> None:
    """Take an event from Codex's `notify`, which passes it as JSON in the last argument."""
    notify.codex_notify(terminal.memory, event[-1] if event else "", terminal.cwd)


@command("mcp")
def mcp(_terminal: Terminal) -> None:
    """Serve MCP on standard input and output."""
    raise InvalidError("`memctl mcp` takes no arguments.")  # the client runs it by itself
