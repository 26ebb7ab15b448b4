"""Becoming the one daemon: the lock decides, and only then are the sockets bound."""

import fcntl
import os
import socket
import time
from contextlib import ExitStack, chdir
from pathlib import Path
from typing import NamedTuple

import memctl
from memd.errors import ConflictError

_BACKLOG = 512
_LOCK_TRIES = 20  # a client that asks whether a daemon runs holds the lock for an instant


class Sockets(NamedTuple):
    """Listening already: a client that connects now waits until the daemon is ready."""

    api: socket.socket
    mcp: socket.socket


def take_over(folder: Path, closing: ExitStack) -> Sockets:
    """Take the lock, which the kernel frees however this process ends, and listen."""
    lock = os.open(folder / memctl.LOCK, os.O_RDWR | os.O_CREAT, 0o600)
    closing.callback(os.close, lock)
    if not any(_try_lock(lock) for _ in range(_LOCK_TRIES)):
        raise ConflictError("a daemon is running already. `memd stop` stops it.")
    os.ftruncate(lock, 0)
    os.write(lock, b"%d\n" % os.getpid())
    mcp = _listen(folder, memctl.MCP_SOCKET, closing)
    return Sockets(_listen(folder, memctl.SOCKET, closing), mcp)


def running_pid(folder: Path) -> int | None:
    """The process that holds the lock, if any does."""
    if memctl.wait_for_exit(0):
        return None
    for _ in range(_LOCK_TRIES):
        if (content := (folder / memctl.LOCK).read_bytes()).endswith(b"\n"):
            return int(content)
        time.sleep(0.005)
    return None


def _try_lock(lock: int) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        time.sleep(0.005)
        return False
    return True


def _listen(folder: Path, name: str, closing: ExitStack) -> socket.socket:
    path = folder / name
    path.unlink(missing_ok=True)  # left by a daemon that was killed
    listener = closing.enter_context(socket.socket(socket.AF_UNIX))
    with chdir(folder):  # the path of a socket has a low limit, which a relative one stays under
        listener.bind(name)
    closing.callback(path.unlink, missing_ok=True)
    path.chmod(0o600)
    listener.listen(_BACKLOG)
    return listener
