"""Starts the daemon, and checks on a silent one. Few calls load this, so it may import more."""

import _socket
import errno
import fcntl
import os
import subprocess
import sys
import time
from contextlib import closing, suppress

import memctl

_DEADLINE_S = 20.0
_AGAIN_AFTER_S = 1.0
_POLL_S = 0.005
_UNWRITABLE = (errno.EPERM, errno.EACCES, errno.EROFS, errno.ENOSPC)


def start(name: str) -> _socket.socket:
    """A connection to the new daemon. Clients take turns, so that twenty at once start one."""
    folder = memctl.state_folder()
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        turn = os.open(f"{folder}/{memctl.START_LOG}", os.O_WRONLY | os.O_CREAT, 0o600)
    except OSError as error:
        if error.errno in _UNWRITABLE:
            raise memctl.SandboxError from error
        raise memctl.UnreachableError(f"cannot create {folder}: {error.strerror}.") from error
    try:
        fcntl.flock(turn, fcntl.LOCK_EX)
        return _await_daemon(folder, name)
    finally:
        os.close(turn)


def is_running() -> bool:
    """Whether a daemon holds the lock. Unlike a connection, asking never starts one."""
    try:
        with open(f"{memctl.state_folder()}/{memctl.LOCK}", "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def require_sign_of_life(patience: float, *, waited: float) -> None:
    """Raise UnreachableError if the daemon that has kept a call waiting answers nobody else."""
    deadline = time.monotonic() + patience - waited
    while is_running():  # otherwise the call's connection is closed, and it goes to the next daemon
        if (left := deadline - time.monotonic()) <= 0:
            raise memctl.UnreachableError(
                f"the daemon has not answered for {patience:.0f} s. {memctl.RESTART}"
            )
        if connection := memctl.connect(timeout=left):
            with closing(connection), suppress(OSError):
                connection.sendall(b"GET / HTTP/1.0\r\n\r\n")  # refused without any work
                if connection.recv(1):
                    return
        time.sleep(_POLL_S)


def failure(what: str) -> memctl.UnreachableError:
    """The error for a daemon that is not there, with the last line of its start log."""
    folder, sentences = memctl.state_folder(), [what]
    if os.path.exists(f"{folder}/{memctl.START_LOG}"):
        with open(f"{folder}/{memctl.START_LOG}", errors="replace") as log:
            sentences += log.read().strip().splitlines()[-1:]
    sentences.append("See `memd logs` too")
    if os.path.exists(f"{folder}/{memctl.SERVICE_COMMAND}"):
        sentences.append("`memd service uninstall` does without the service")
    return memctl.UnreachableError(" ".join(f"{each.removesuffix('.')}." for each in sentences))


def _await_daemon(folder: str, name: str) -> _socket.socket:
    deadline, launched, process = time.monotonic() + _DEADLINE_S, float("-inf"), None
    while (connection := memctl.connect(name)) is None:
        status, now = process.poll() if process else 0, time.monotonic()
        is_vacant = status is not None and not is_running()  # no daemon is starting or stopping
        if now > deadline or (is_vacant and status and status > 0):
            raise failure("the daemon did not start")
        if is_vacant and now > launched + _AGAIN_AFTER_S:  # the last one may have been stopped
            launched, process = now, _launch(folder)
        time.sleep(_POLL_S)
    return connection


def _launch(folder: str) -> subprocess.Popen[bytes]:
    """Run the daemon, or have its service manager do so."""
    try:
        with open(f"{folder}/{memctl.SERVICE_COMMAND}", "rb") as recorded:
            command = os.fsdecode(recorded.read()).split("\0")
    except FileNotFoundError:
        command = [sys.executable, "-P", "-m", "memd", "run"]
    variables = dict(os.environ)
    variables.pop("NOTIFY_SOCKET", None)  # it belongs to whichever service the caller runs in
    if variables.get("MEMD_HOME"):
        variables["MEMD_HOME"] = folder  # it may be relative
    # The log is opened again because a daemon that inherited our descriptor would keep its lock.
    with open(f"{folder}/{memctl.START_LOG}", "wb") as log:
        try:
            return subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env=variables,
                start_new_session=True,
            )
        except OSError as error:
            raise failure(f"cannot run {command[0]}: {error.strerror}") from error
