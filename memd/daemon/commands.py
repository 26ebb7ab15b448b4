"""The `memd` command: it starts, stops and reports on the daemon."""

import http.client
import os
import signal
import socket
import sys
import time
from contextlib import ExitStack, suppress
from typing import Any

import click
import msgspec

import memctl
from memd.daemon import sockets
from memd.errors import MemdError, UnavailableError, explaining_os_errors
from memd.host.places import Places

_STOP_PATIENCE_S = 15
_ANSWER_PATIENCE_S = 30


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with explaining_os_errors():
                return super().invoke(ctx)
        except memctl.SandboxError:
            message = "sockets are forbidden here. `memctl` works without a daemon."
        except (MemdError, memctl.UnreachableError) as error:
            message = str(error)
        click.echo(f"memd: {message}", err=True)
        raise click.exceptions.Exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(memctl.__version__, message="memd %(version)s")
def memd() -> None:
    """Control the memory daemon. `memctl` starts it by itself when it is needed."""


@memd.command()
def start() -> None:
    """Start the daemon, unless it is running, and return once it answers."""
    click.echo(_describe(_ask_status(memctl.connect_or_start())))


@memd.command()
def stop() -> None:
    """Stop the daemon, and return once it has ended."""
    click.echo("memd stopped." if _stop() else "memd is not running.")


@memd.command()
@click.pass_context
def restart(ctx: click.Context) -> None:
    """Stop the daemon, and start it again."""
    _stop()
    ctx.invoke(start)


@memd.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON, as the API does.")
def status(as_json: bool) -> None:
    """Say whether the daemon is running, and exit with 1 if not."""
    connection = memctl.connect()
    if connection is None:
        click.echo('{"state":"stopped"}' if as_json else "memd is not running.")
        sys.exit(1)
    found = _ask_status(connection)
    click.echo(msgspec.json.encode(found) if as_json else _describe(found))


@memd.command()
def run() -> None:
    """Run the daemon in the foreground."""
    places = Places.from_environment()
    places.prepare()
    with ExitStack() as closing:
        listening = sockets.take_over(places.state, closing)
        from memd.daemon.server import serve  # slow to import, so clients can queue meanwhile

        serve(places, listening)
    sys.stderr.flush()
    os._exit(0)  # without waiting for the threads of requests that were cut off


@memd.command()
@click.option("-n", "--lines", default=50, type=click.IntRange(0), help="How many lines to show.")
@click.option("-f", "--follow", is_flag=True, help="Go on showing new lines.")
def logs(lines: int, follow: bool) -> None:
    """Show the end of the daemon's log."""
    path = Places.from_environment().log
    shown = path.read_bytes() if path.exists() else b""
    click.echo(b"".join(shown.splitlines(keepends=True)[-lines:] if lines else []), nl=False)
    offset = len(shown)
    while follow:
        time.sleep(0.2)
        with suppress(FileNotFoundError), path.open("rb") as file:
            file.seek(offset if os.fstat(file.fileno()).st_size >= offset else 0)  # 0 if rotated
            click.echo(file.read(), nl=False)
            offset = file.tell()


def _stop() -> bool:
    pid = sockets.running_pid(Places.from_environment().state)
    if pid is None:
        return False
    for number in (signal.SIGTERM, signal.SIGKILL):  # every acknowledged write is on disk already
        with suppress(ProcessLookupError):
            os.kill(pid, number)
        deadline = time.monotonic() + _STOP_PATIENCE_S
        while time.monotonic() < deadline:
            # A client may start the next daemon at once, so watch the process and not the lock.
            if sockets.running_pid(Places.from_environment().state) != pid:
                return True
            time.sleep(0.005)
    raise UnavailableError(f"process {pid} does not end. Check the disks that its vaults are on.")


def _ask_status(connection: Any) -> dict[str, Any]:
    client = http.client.HTTPConnection("memd")
    client.sock = socket.socket(fileno=connection.detach())
    client.sock.settimeout(_ANSWER_PATIENCE_S)
    try:
        client.request("GET", "/v1/status")
        return msgspec.json.decode(client.getresponse().read(), type=dict[str, Any])
    except (OSError, http.client.HTTPException) as error:
        remedy = "Run `memd restart`; `memd logs` may say why."
        raise UnavailableError(f"the daemon does not answer. {remedy}") from error
    finally:
        client.close()


def _describe(found: dict[str, Any]) -> str:
    if "error" in found:
        raise UnavailableError(found["error"]["message"])
    return f"memd {found['version']} is running, pid {found['pid']}: {found['state']}"
