"""The `memd` command: it starts, stops and reports on the daemon."""

import gc
import importlib
import os
import signal
import sys
from typing import Any, NoReturn

import click
import msgspec

import memctl
import memctl.start
from memd.control import process, service
from memd.daemon import sockets
from memd.daemon.tail import tail
from memd.errors import ConflictError, MemdError, explaining_os_errors
from memd.host.places import Places


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with explaining_os_errors():
                return super().invoke(ctx)
        except memctl.SandboxError:
            message = "this is a sandbox, which forbids a daemon. `memctl` works without one."
        except MemdError as error:
            if isinstance(error.__cause__, BrokenPipeError):
                raise error.__cause__ from None  # as in `memd logs | head`, which click handles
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
    click.echo(process.start())


@memd.command()
def stop() -> None:
    """Stop the daemon, and return once it has ended."""
    was_running = service.stop(Places.from_environment())
    click.echo("memd stopped." if was_running else "memd is not running.")


@memd.command()
def restart() -> None:
    """Stop the daemon, and start it again."""
    service.stop(Places.from_environment())
    click.echo(process.start())


@memd.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON, as the API does.")
def status(as_json: bool) -> None:
    """Say whether the daemon is running, and exit with 1 if not."""
    if not memctl.start.is_running():
        click.echo('{"state":"stopped"}' if as_json else "memd is not running.")
        sys.exit(1)
    if as_json:
        click.echo(bytes(process.ask("GET", "/v1/status", msgspec.Raw)))
    else:
        click.echo(process.ask("GET", "/v1/status", process.Running))


@memd.command()
@click.option("--managed", is_flag=True, hidden=True, help="The service manager is calling.")
def run(managed: bool) -> None:
    """Run the daemon in the foreground."""
    places = Places.from_environment()
    if service.is_installed(places) and not managed:
        raise ConflictError(
            "a service manager runs the daemon. Use `memd start`, or `memd service uninstall`."
        )
    places.prepare()
    signal.pthread_sigmask(signal.SIG_BLOCK, sockets.ENDINGS)
    listening = sockets.take_over(places.state)

    def leave(*_: object) -> NoReturn:
        listening.remove()
        os._exit(0)

    for number in sockets.ENDINGS:  # before the daemon serves, a signal may end it at once
        signal.signal(number, leave)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, sockets.ENDINGS)
    gc.disable()  # imports create many objects and little garbage
    _import_aiohttp()
    from memd.daemon.server import serve  # slow to import, so clients can queue meanwhile

    serve(places, listening, managed=managed)
    os._exit(0)  # without waiting for the threads of requests that were cut off


@memd.command()
@click.option("-n", "--lines", default=50, type=click.IntRange(0), help="How many lines to show.")
@click.option("-f", "--follow", is_flag=True, help="Go on showing new lines.")
def logs(lines: int, follow: bool) -> None:
    """Show the end of the daemon's log."""
    for text in tail(Places.from_environment().log, lines, follow=follow):
        click.echo(text, nl=False)


@memd.group("service")
def service_commands() -> None:
    """Have systemd or launchd run the daemon."""


@service_commands.command()
def install() -> None:
    """Start the daemon now, at each login, and again if it fails."""
    manager = service.install(Places.from_environment())
    click.echo("\n".join(f"Wrote {file}" for file in manager.files))
    click.echo(f"memd is running under {manager.name}, and starts when you log in.")


@service_commands.command()
def uninstall() -> None:
    """Stop the daemon and remove the service. Your memory stays."""
    if service.uninstall(Places.from_environment()):
        click.echo("Removed the service. `memctl` starts the daemon when it is needed.")
    else:
        click.echo("No service is installed.")


def _import_aiohttp() -> None:
    """Import aiohttp without loading CA certificates, which take an eighth of the start-up."""
    chosen = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = os.devnull
    importlib.import_module("aiohttp")
    del os.environ["SSL_CERT_FILE"]
    if chosen is not None:
        os.environ["SSL_CERT_FILE"] = chosen
