"""The command that checks memd. It runs in the client's process, so it needs no daemon."""

import click

from memd.cli import render
from memd.cli.install import this_machine
from memd.cli.options import command, json_option
from memd.cli.terminal import Terminal

_COLOURS = {"ok": "green", "fixed": "green", "warning": "yellow", "problem": "red"}


@command("doctor")
@click.option("--fix", is_flag=True, help="Mend what is safe to. It changes no note or setting.")
@json_option
def doctor(terminal: Terminal, fix: bool, as_json: bool) -> int:
    """Check the daemon, vaults, index, git and agents. Exits with 1 if there is a problem."""
    machine = this_machine(terminal)
    from memd.doctor.examination import examine
    from memd.doctor.findings import Installation

    results = []
    for result in examine(
        Installation(terminal.memory.store, terminal.memory.sync, machine, terminal.cwd), fix=fix
    ):
        results.append(result)
        if not as_json:
            state = terminal.styled(f"{result.state:<8}", fg=_COLOURS.get(result.state, "reset"))
            terminal.print_styled(f"{state} {result.check:<9} {terminal.styled(result.message)}")
    problems = [result for result in results if result.state == "problem"]
    if as_json:
        terminal.print_json({"problems": len(problems), "results": results})
    else:
        fixable = 0 if fix else sum(problem.fixable for problem in problems)
        offer = f" `memctl doctor --fix` mends {fixable}." if fixable else ""
        terminal.print("", f"{render.counted(len(problems), 'problem', 'problems')}.{offer}")
    return 1 if problems else 0
