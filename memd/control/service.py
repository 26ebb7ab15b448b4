"""Hands the daemon to a service manager, takes it back, and stops it whoever runs it."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import memctl
from memd.control import process
from memd.control.managers import Command, Manager, find_manager
from memd.errors import ConflictError, InvalidError, UnavailableError
from memd.host import files
from memd.host.places import Places

_INSTEAD = (
    "memd needs none: `memctl` starts the daemon when it is needed. To have it there from login "
    "on, put `memd start` in your shell's profile, or have a supervisor run `memd run`."
)
_PATIENCE_S = 30
_RETRY_PAUSE_S = 0.25
_LONGEST_SOCKET_PATH = 107


def is_installed(places: Places) -> bool:
    """Whether a service manager runs the daemon of these places."""
    return (places.state / memctl.SERVICE_COMMAND).exists()


def install(places: Places) -> Manager:
    """Install the service, or bring it up to date, and start it. A failure leaves none behind."""
    manager = _reachable_manager(places)
    _check_paths(places, manager)
    contents = manager.render(places)
    places.prepare()
    if any(file.exists() for file in manager.files):
        _attempt(manager.unload)
    try:
        for file, text in contents.items():
            files.make_folder(file.parent)
            files.replace(file, os.fsencode(text), 0o644)
        # From here on, a client asks the manager rather than start a daemon of its own.
        start = b"\0".join(map(os.fsencode, manager.start))
        files.replace(places.state / memctl.SERVICE_COMMAND, start, 0o600)
        if pid := process.running_pid(places):
            process.end(places, pid)
        for command in manager.load:
            _run_patiently(command, manager.unloading_s)
        process.start()
    except (UnavailableError, OSError) as error:
        uninstall(places)
        raise UnavailableError(
            f"{manager.name} did not start memd, so the service was taken out again; "
            f"{manager.logs} may say why. The failure: {error}"
        ) from error
    return manager


def uninstall(places: Places) -> bool:
    """Stop and remove the service, even if its manager is gone. Returns whether there was one."""
    was_installed = is_installed(places)
    manager = find_manager(places)
    if manager and _serves(manager, places):
        was_installed = True
        pid = process.running_pid(places)
        _attempt(manager.unload)
        for file in manager.files:
            file.unlink(missing_ok=True)
        _attempt(manager.forget)
        if pid:
            process.end(places, pid)
    (places.state / memctl.SERVICE_COMMAND).unlink(missing_ok=True)
    return was_installed


def stop(places: Places, patience: float = process.STOP_PATIENCE_S) -> bool:
    """Stop the daemon, through its manager if it has one. Returns whether it was running."""
    pid = process.running_pid(places)
    if pid is None:
        return False
    if is_installed(places) and (manager := find_manager(places)):
        _attempt([manager.stop])
    process.end(places, pid, patience)
    return True


def _reachable_manager(places: Places) -> Manager:
    manager = find_manager(places)
    if manager is None:
        raise UnavailableError(f"there is no service manager here (systemd or launchd). {_INSTEAD}")
    try:
        _run(manager.check)
    except UnavailableError as error:
        cause = f"no service manager is running for this user ({error})"
        raise UnavailableError(f"{cause}. {_INSTEAD}") from error
    return manager


def _check_paths(places: Places, manager: Manager) -> None:
    if any(file.exists() for file in manager.files) and not _serves(manager, places):
        raise ConflictError(
            f"{manager.files[0]} is not for {places.state}. Run `memd service uninstall` with the "
            "MEMD_HOME that it names, or remove it."
        )
    if manager.name != "systemd":
        return
    if len(os.fsencode(places.socket)) > _LONGEST_SOCKET_PATH:
        raise InvalidError(f"{places.socket} is too long for systemd. Set a shorter MEMD_HOME.")
    for path, refused in ((sys.executable, "\"'\\"), (str(places.state), "")):
        if not path.isprintable() or set(path) & set(refused):
            raise InvalidError(f"systemd cannot use the path {path!r}. Choose a plainer one.")


def _serves(manager: Manager, places: Places) -> bool:
    """A user has one service, but may have several values of MEMD_HOME."""
    return manager.mentions(places.socket) or manager.mentions(places.state / memctl.START_LOG)


def _attempt(commands: list[Command]) -> None:
    """Run commands that fail when there is nothing for them to do, or no manager to do it."""
    for command in commands:
        with suppress(UnavailableError):
            _run(command)


def _run_patiently(command: Command, patience: float) -> None:
    """Run a command until it succeeds, or raise its error after `patience` seconds."""
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        with suppress(UnavailableError):
            return _run(command)
        time.sleep(_RETRY_PAUSE_S)
    return _run(command)


def _run(command: Command) -> None:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE_S, check=False
        )
    except subprocess.TimeoutExpired as error:
        raise UnavailableError(f"no answer within {_PATIENCE_S} s") from error
    if done.returncode:
        said = " ".join(os.fsdecode(done.stderr).split())
        raise UnavailableError(said or f"exit status {done.returncode}")
