"""The daemon's process: which one it is, asking it, and ending it."""

import os
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import msgspec

import memctl
from memctl import call
from memctl.start import is_running
from memd.errors import UnavailableError
from memd.host.places import Places

STOP_PATIENCE_S = 10
_POLL_S = 0.005
_PID_TRIES = 20  # a new daemon takes the lock an instant before it writes its pid there


class Running(msgspec.Struct):
    """What a daemon of any version says of itself."""

    version: str
    pid: int
    state: str

    def __str__(self) -> str:
        return f"memd {self.version} is running, pid {self.pid}: {self.state}"


class _Failure(msgspec.Struct):
    error: dict[str, str]


def running_pid(places: Places) -> int | None:
    """The process that holds the lock, if any does."""
    for _ in range(_PID_TRIES):
        if not is_running():
            break
        if (content := (places.state / memctl.LOCK).read_bytes()).endswith(b"\n"):
            return int(content)
        time.sleep(_POLL_S)
    return None


def start(patience: float = memctl.HUNG_AFTER_S) -> Running:
    """Start the daemon, or replace an older one, and return once it answers."""
    with _explaining_failures():
        call.reach_current_daemon(patience)
    return ask("GET", "/v1/status", Running, patience)


def ask[Reply](
    method: str, target: str, kind: type[Reply], patience: float = memctl.HUNG_AFTER_S
) -> Reply:
    """Make a request of the running daemon, and give up if it hangs for `patience` seconds."""
    import http.client

    with (
        _explaining_failures(),
        call.HangGuard(patience),
        closing(http.client.HTTPConnection("memd")) as client,
    ):
        connection = memctl.connect()
        if connection is None:
            raise ConnectionRefusedError
        client.sock = socket.socket(fileno=connection.detach())
        client.request(method, target)
        reply = client.getresponse()
        body = reply.read()
    try:
        if reply.status != http.HTTPStatus.OK:
            raise UnavailableError(msgspec.json.decode(body, type=_Failure).error["message"])
        return msgspec.json.decode(body, type=kind)
    except msgspec.DecodeError as error:
        raise UnavailableError("the daemon is of another version. Run `memd restart`.") from error


def end(places: Places, pid: int, patience: float = STOP_PATIENCE_S) -> None:
    """Return once that daemon is gone. Killing it is safe: what it acknowledged is on disk."""
    for number, seconds in ((signal.SIGTERM, patience), (signal.SIGKILL, STOP_PATIENCE_S)):
        # A client may start the next daemon at once, so a held lock alone says nothing.
        if running_pid(places) == pid:
            with suppress(ProcessLookupError):
                os.kill(pid, number)
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if running_pid(places) != pid:
                return
            time.sleep(_POLL_S)
    raise UnavailableError(f"process {pid} does not end. Check the disks that its vaults are on.")


@contextmanager
def _explaining_failures() -> Iterator[None]:
    try:
        yield
    except ConnectionError as error:
        raise UnavailableError(f"the daemon does not answer. {memctl.RESTART}") from error
    except memctl.UnreachableError as error:
        raise UnavailableError(str(error)) from error
