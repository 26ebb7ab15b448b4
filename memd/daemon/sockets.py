"""Takes the lock that allows only one daemon, and then binds the sockets."""

import os
import signal
import socket
from contextlib import chdir, suppress
from pathlib import Path
from typing import NamedTuple

import memctl
from memd.daemon import systemd
from memd.errors import ConflictError
from memd.host import locks

BACKLOG = 512
ENDINGS = (signal.SIGTERM, signal.SIGINT)
_LOCK_PATIENCE_S = 0.2  # a client that asks whether a daemon runs holds the lock for an instant

Inode = tuple[int, int]


class Sockets(NamedTuple):
    """The listening sockets. A client that connects early waits until the daemon is ready."""

    api: socket.socket
    mcp: socket.socket
    files: dict[Path, Inode | None]
    bound: list[Path]  # the socket files that this process made, as opposed to systemd

    def can_be_reached(self) -> bool:
        """False once the lock or a socket has been deleted, after which no client finds them."""
        return all(_inode(path) == inode for path, inode in self.files.items())

    def remove(self) -> None:
        """Delete the socket files. Call it before closing them, as their inodes may be reused."""
        for path in self.bound:
            if _inode(path) == self.files[path]:
                path.unlink(missing_ok=True)


def take_over(folder: Path) -> Sockets:
    """Take the lock, which the kernel frees when this process ends in any way, and listen."""
    lock = os.open(folder / memctl.LOCK, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        locks.lock(lock, _LOCK_PATIENCE_S)
    except BlockingIOError:
        raise ConflictError("a daemon is running already. `memd stop` stops it.") from None
    pid = b"%d\n" % os.getpid()
    os.write(lock, pid)  # overwriting the previous pid needs no free disk space
    os.ftruncate(lock, len(pid))
    passed = systemd.passed_sockets()
    names = (memctl.MCP_SOCKET, memctl.SOCKET)  # once the API socket exists, so does MCP's
    mcp, api = (passed.get(name) or _listen(folder / name) for name in names)
    paths = [folder / name for name in (memctl.LOCK, *names)]
    bound = [folder / name for name in names if name not in passed]
    return Sockets(api, mcp, {path: _inode(path) for path in paths}, bound)


def _listen(path: Path) -> socket.socket:
    path.unlink(missing_ok=True)  # left by a daemon that was killed
    listener = socket.socket(socket.AF_UNIX)
    with chdir(path.parent):  # a socket's path has a low limit, which a relative one stays under
        listener.bind(path.name)
    path.chmod(0o600)
    listener.listen(BACKLOG)
    return listener


def _inode(path: Path) -> Inode | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None
