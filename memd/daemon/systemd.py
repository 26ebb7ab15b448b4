"""The daemon's side of systemd: taking over its sockets, and reporting readiness."""

import os
import socket
from contextlib import suppress

_FIRST_PASSED = 3


def passed_sockets() -> dict[str, socket.socket]:
    """The sockets that systemd listens on for this process, by file name."""
    pid, count, _ = (os.environ.pop(f"LISTEN_{name}", "") for name in ("PID", "FDS", "FDNAMES"))
    if pid != str(os.getpid()):
        return {}
    passed = [socket.socket(fileno=_FIRST_PASSED + n) for n in range(int(count or 0))]
    for each in passed:
        each.set_inheritable(False)
    return {os.path.basename(each.getsockname()): each for each in passed}


def notify(state: str) -> None:
    """Send a state such as `READY=1`, if systemd is listening."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.sendto(state.encode(), f"\0{address[1:]}" if address[0] == "@" else address)
