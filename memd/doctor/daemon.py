"""Checks of the daemon: its service, its answer, its sockets and its watches."""

import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import memctl
from memd.control import process, service
from memd.control.managers import find_manager
from memd.doctor.findings import NO_DAEMON, Finding, Installation
from memd.errors import UnavailableError
from memd.memory.status import Status

_HUNG_AFTER_S = 5
_LAST_CHANCE_S = 2
_WATCH_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")
_NEARLY_ALL = 0.9
_MORE_WATCHES = "Raise fs.inotify.max_user_watches with sysctl, then run `memd restart`."


def check_service(installation: Installation) -> Iterator[Finding]:
    """An installed service has its files, and runs this install."""
    places = installation.store.places
    if not service.is_installed(places):
        yield Finding("ok", "None is installed; `memctl` starts the daemon.")
        return
    manager = find_manager(places)
    remedy = "Run `memd service install` again, or `memd service uninstall`."
    if manager is None:
        yield Finding("problem", f"Its manager, systemctl or launchctl, is not on PATH. {remedy}")
    elif missing := [file for file in manager.files if not file.exists()]:
        yield Finding("problem", f"{missing[0]} is missing. {remedy}")
    elif not manager.mentions(f"{Path(sys.executable).parent}/"):
        yield Finding("problem", f"{manager.files[0]} runs another install of memd. {remedy}")
    else:
        yield Finding("ok", f"{manager.name} runs the daemon.")


def check_daemon(installation: Installation) -> Iterator[Finding]:
    """The daemon answers. Like any call, this starts it or replaces an older one."""
    places = installation.store.places
    pid = process.running_pid(places)
    try:
        running = process.start(_HUNG_AFTER_S if pid else memctl.HUNG_AFTER_S)
    except memctl.SandboxError:
        message = (
            "This is a sandbox, or the folder is closed to you, so each call works without the "
            f"daemon, and slowly. Allow the socket {places.socket}."
        )
        yield Finding("warning", message)
        return
    except UnavailableError as error:
        is_stuck = pid is not None and pid == process.running_pid(places)
        fix = partial(service.stop, places, _LAST_CHANCE_S) if is_stuck else None
        yield Finding("problem", str(error), fix)
        return
    if running.version != memctl.__version__:
        versions = f"The daemon is version {running.version}, and this client {memctl.__version__}"
        yield Finding("warning", f"{versions}. Remove the older install, or run `memd restart`.")
    else:
        yield Finding("ok", f"Version {running.version}, pid {running.pid}.")
    installation.status = process.ask("GET", "/v1/status", Status)


def check_sockets(installation: Installation) -> Iterator[Finding]:
    """Only their owner can connect to the API socket and the MCP socket."""
    if installation.status is None:
        yield NO_DAEMON
        return
    places = installation.store.places
    paths = (places.socket, places.state / memctl.MCP_SOCKET)
    exposed = [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077]
    for path in exposed:
        message = f"{path} is open to other users. Run `chmod 600` on it."
        yield Finding("problem", message, partial(path.chmod, 0o600))
    if not exposed:
        yield Finding("ok", str(places.socket))


def check_watches(installation: Installation) -> Iterator[Finding]:
    """Every vault is watched, and Linux has watches to spare."""
    if installation.status is None:
        yield NO_DAEMON
    elif polled := [
        vault.name for vault in installation.status.vaults if vault.state == "degraded"
    ]:
        message = f"Polled rather than watched, so changes show late: {', '.join(polled)}."
        yield Finding("problem", f"{message} {_MORE_WATCHES}")
    elif not _WATCH_LIMIT.exists():
        yield Finding("ok", "Every vault is watched.")
    else:
        used, limit = _watches_of(installation.status.pid), int(_WATCH_LIMIT.read_text())
        message = f"memd uses {used:,} of {limit:,}."
        is_tight = used > limit * _NEARLY_ALL
        yield (
            Finding("warning", f"{message} {_MORE_WATCHES}") if is_tight else Finding("ok", message)
        )


def _watches_of(pid: int) -> int:
    count = 0
    for descriptor in Path(f"/proc/{pid}/fdinfo").glob("*"):
        with suppress(OSError):  # closed since
            count += descriptor.read_text().count("inotify wd:")
    return count
