"""The memd client: a pipe to the daemon, which parses, runs and renders every command.

This module holds what the client and the daemon share: file names, the protocol and the socket.
A call should cost little more than starting Python, so the modules that every call loads import
only `os` and built-in modules. Importing `socket` in place of `_socket` would double the time.
"""

import _socket
import errno
import os

__version__ = "0.3.0"

SOCKET = "memd.sock"
MCP_SOCKET = "mcp.sock"
LOCK = "memd.lock"
START_LOG = "start.log"
# This file exists while a service manager runs the daemon. It holds a NUL-separated command.
SERVICE_COMMAND = "service-start"

# A reply is a sequence of frames: one of these bytes, a length in four bytes, and that many bytes.
STDOUT, STDERR, BROWSE = b"o", b"e", b"b"
EXIT, SEND_STDIN, RUN_HERE, OUTDATED = b"x", b"i", b"h", b"v"  # each of these ends the reply

QUIET_S = 5.0  # a call may take any time, but after this the daemon must show that it is alive
HUNG_AFTER_S = 30.0
HOOK_DEADLINE_S = 1.9
HOOK_TOOL = "hook"  # the MCP tool that runs a hook; `tools/list` leaves it out
MAX_REQUEST_BYTES = 64 * 1024 * 1024
RESTART = "Run `memd restart`; `memd logs` may say why."

_FORWARDED = (
    *("NO_COLOR", "TERM", "COLUMNS", "MEMD_PORT", "JOTBOOK_PORT", "CLAUDECODE"),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME", "XDG_DATA_HOME"),
)
_FORBIDDEN = (errno.EPERM, errno.EACCES, errno.EAFNOSUPPORT)
_LONGEST_SOCKET_PATH = 100

# The descriptors that output has gone to. Once an answer has begun, no other may follow it.
written_to: set[int] = set()


class UnreachableError(Exception):
    """The daemon cannot be reached or started. The message has the remedy."""


class SandboxError(Exception):
    """This process may not use sockets, or may not write to memd's folder."""


def state_folder() -> str:
    """Where the socket is. It follows from `HOME`, which agents and service managers keep."""
    chosen = os.environ.get("MEMD_HOME") or "~/.local/state/memd"
    return os.path.abspath(os.path.expanduser(chosen))


def connect(name: str = SOCKET, timeout: float | None = None) -> _socket.socket | None:
    """A connection to the running daemon, or None if there is none."""
    folder = state_folder()
    try:
        connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
        try:
            if timeout is not None:
                connection.settimeout(timeout)
            if len(os.fsencode(folder)) + len(name) < _LONGEST_SOCKET_PATH:
                connection.connect(f"{folder}/{name}")
            else:
                _connect_from_within(connection, folder, name)
        except OSError:
            connection.close()
            raise
    except OSError as error:
        if error.errno in _FORBIDDEN:
            raise SandboxError from error
        return None
    return connection


def describe_call(arguments: list[str], stdin: bytes | None) -> bytes:
    """All that a command may know of this process: a length, `name=value` fields, and input."""
    try:
        folder = os.getcwd()
    except OSError:
        raise UnreachableError("the working folder is gone. Change to another.") from None
    terminals = "".join(str(number) for number in range(3) if os.isatty(number))
    fields = [f"version={__version__}", f"cwd={folder}", f"terminals={terminals}"]
    fields += [f"argument={argument}" for argument in arguments]
    fields += [f"variable={name}={os.environ[name]}" for name in _FORWARDED if name in os.environ]
    if "1" in terminals:
        fields.append(f"columns={os.get_terminal_size(1).columns}")
    if stdin is not None:
        fields.append("stdin=")
    head = os.fsencode("\0".join(fields))
    return b"%d\n%b%b" % (len(head), head, stdin or b"")


def write_all(descriptor: int, data: bytes) -> None:
    """Write without Python's buffers, which `os._exit` would not flush."""
    written_to.add(descriptor)
    while data:
        data = data[os.write(descriptor, data) :]


def _connect_from_within(connection: _socket.socket, folder: str, name: str) -> None:
    """The path of a socket has a low limit, which a relative one stays under."""
    back = os.open(".", os.O_RDONLY)
    try:
        os.chdir(folder)
        connection.connect(name)
    finally:
        os.fchdir(back)
        os.close(back)
