"""`memctl serve`: the viewer."""

import click

import memctl
from memd.access.requests import Request
from memd.access.scope import scope_of
from memd.cli.options import command, json_option, request
from memd.cli.terminal import Terminal
from memd.errors import InvalidError, UnavailableError

_PORT_VARIABLES = ("MEMD_PORT", "JOTBOOK_PORT")
_LAST_PORT = 65535


@command("serve")
@click.option(
    "--port",
    type=click.IntRange(0, _LAST_PORT),
    metavar="N",
    help="Default: $MEMD_PORT, $JOTBOOK_PORT or 4123. 0 takes any free port.",
)
@click.option("--no-open", is_flag=True, help="Only print the address.")
@click.option("--stop", is_flag=True, help="Stop the viewer. Its address then opens nothing.")
@json_option
def serve(terminal: Terminal, port: int | None, no_open: bool, stop: bool, as_json: bool) -> None:
    """Read, search and tend all memory in the browser.

    The daemon serves the page to this machine alone, until it or the viewer is stopped.
    """
    from memd.viewer import server

    memory = terminal.memory
    if not memory.in_daemon:
        raise UnavailableError("the viewer needs the daemon. Run this outside the sandbox.")
    if stop:
        stopped = server.stop(memory)
        if as_json:
            terminal.print_json({"stopped": stopped})
        else:
            terminal.print("Stopped the viewer." if stopped else "The viewer is not running.")
        return
    project = scope_of(memory.store, request(Request, terminal)).project
    is_known = project and project.id in memory.store.registry.records.clones
    root = project.checkout.root if project and is_known else None
    viewer = server.start(memory, _port_from(terminal) if port is None else port)
    if as_json:
        terminal.print_json({"url": viewer.address(root), "port": viewer.port})
    else:
        terminal.print(viewer.address(root))
    if terminal.is_watched and not no_open:
        terminal.send(memctl.BROWSE, viewer.launcher(root).encode())


def _port_from(terminal: Terminal) -> int | None:
    for name in _PORT_VARIABLES:
        if value := terminal.variables.get(name, "").strip():
            if not value.isdecimal() or len(value) > 5 or int(value) > _LAST_PORT:
                raise InvalidError(f"{name} must be a port from 0 to {_LAST_PORT}, not {value!r}.")
            return int(value)
    return None
