"""The memd client: a pipe to the daemon, which parses, runs and renders every command.

A whole call should cost little more than starting Python, so this module imports nothing that
the interpreter has not loaded already, bar `_socket`; `socket` alone would double the time.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import errno
import os
import sys

__version__ = "0.3.0"

SOCKET = "memd.sock"
MCP_SOCKET = "mcp.sock"
LOCK = "memd.lock"
START_LOG = "start.log"
SERVICE_COMMAND = "service-start"  # NUL-separated; there while a service manager runs the daemon

# A reply is a row of frames: one of these bytes, a length in four bytes, and that many bytes.
STDOUT, STDERR, BROWSE = b"o", b"e", b"b"
EXIT, SEND_STDIN, RUN_HERE, OUTDATED = b"x", b"i", b"h", b"v"  # each of these ends the reply
_UNANSWERED = b""  # the daemon went away without a word

_RUN_HERE = frozenset(
    {"", "-h", "--help", "--version", "validate", "build", "install", "uninstall", "doctor"}
)
_FORWARDED = ("NO_COLOR", "TERM", "COLUMNS", "MEMD_PORT", "JOTBOOK_PORT", "CLAUDECODE")
_FORBIDDEN = (errno.EPERM, errno.EACCES, errno.EAFNOSUPPORT)
_LONGEST_SOCKET_PATH = 100
_HOOK_DEADLINE_S = 2.0
QUIET_S = 5.0  # a call may take any time, but after this the daemon must show that it is alive
HUNG_AFTER_S = 30.0
_MOST_DAEMONS_TRIED = 3
MAX_REQUEST_BYTES = 64 * 1024 * 1024

_Kept = dict[bytes, list[bytes]]
_written_to: set[int] = set()  # once an answer has begun, no other may follow it


class UnreachableError(Exception):
    """The daemon cannot be reached or started. The message has the remedy."""


class SandboxError(Exception):
    """This process may not use sockets, or may not write to memd's folder."""


def main() -> None:
    """Run the command line and exit, without the interpreter's slow clean-up."""
    arguments = sys.argv[1:]
    try:
        status = _hook(arguments) if arguments[:1] == ["hook"] else _command(arguments)
    except UnreachableError as error:
        write_all(2, f"memctl: {error}\n".encode())
        status = 2
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        status = 141
    os._exit(status)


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


def connect_or_start(name: str = SOCKET) -> _socket.socket:
    """A connection to the daemon, which is started if need be."""
    if connection := connect(name):
        return connection
    import memctl_start

    return memctl_start.start(name)


def reach_current_daemon() -> None:
    """Return once a daemon answers that is no older than this client."""
    _ask_daemon(["--version"], None, {STDOUT: []})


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
    _written_to.add(descriptor)
    while data:
        data = data[os.write(descriptor, data) :]


def _command(arguments: list[str]) -> int:
    first = arguments[0] if arguments else ""
    if arguments == ["mcp"]:
        import memctl_mcp

        try:  # noqa: SIM105 - contextlib is not loaded yet
            _ask_watchfully(["--version"], None, {STDOUT: []})
        except SandboxError:
            pass
        return memctl_mcp.pipe()
    if first in _RUN_HERE:
        return _run_here(arguments, None)
    return _run(arguments, None, {}, has_deadline=False)


def _hook(arguments: list[str]) -> int:
    """Always exit 0, and in time: an agent drops the user's prompt when a hook exits with 2."""
    payload = None

    def give_up(why: str) -> None:
        line = "".join(c if c.isprintable() and c not in '"\\' else " " for c in why)
        line = f"memd: memory is unavailable: {line}"
        if arguments[1:2] == ["session-start"] and 1 not in _written_to:
            event = "SubagentStart" if b'"SubagentStart"' in (payload or b"") else "SessionStart"
            line = f'{{"hookEventName": "{event}", "additionalContext": "{line}"}}'
            write_all(1, f'{{"hookSpecificOutput": {line}}}\n'.encode())
        else:
            write_all(2, f"{line}\n".encode())

    def on_alarm(*_: object) -> None:
        try:
            give_up("its input never ended" if payload is None else "no answer within 2 s")
        finally:
            os._exit(0)

    try:
        _signal.signal(_signal.SIGALRM, on_alarm)
        _signal.setitimer(_signal.ITIMER_REAL, _HOOK_DEADLINE_S - 0.1)
        payload = b"" if os.isatty(0) or "--help" in arguments else _read_stdin()
        complaint: list[bytes] = []
        if _run(arguments, payload, {STDERR: complaint}, has_deadline=True):
            give_up(b"".join(complaint).decode(errors="replace").removeprefix("memctl: ").strip())
    except BaseException as error:  # noqa: BLE001 - whatever it is, the agent must go on
        try:  # noqa: SIM105 - contextlib is not loaded yet
            give_up(str(error) or type(error).__name__)
        except OSError:
            pass
    return 0


def _run(arguments: list[str], stdin: bytes | None, kept: _Kept, *, has_deadline: bool) -> int:
    """Run a command in the daemon if possible. Streams named in `kept` go there, unprinted."""
    ask = _ask_daemon if has_deadline else _ask_watchfully
    try:
        kind, data = ask(arguments, stdin, kept)
        if kind == SEND_STDIN:
            stdin = _read_stdin()
            kind, data = ask(arguments, stdin, kept)
    except SandboxError:
        kind = RUN_HERE
    return int(data) if kind == EXIT else _run_here(arguments, stdin)


def _ask_watchfully(arguments: list[str], stdin: bytes | None, kept: _Kept) -> tuple[bytes, bytes]:
    """Give up on a hung daemon. A signal cuts into connecting, sending and receiving alike."""

    def on_alarm(*_: object) -> None:
        import memctl_start

        memctl_start.require_sign_of_life()

    _signal.signal(_signal.SIGALRM, on_alarm)
    _signal.setitimer(_signal.ITIMER_REAL, QUIET_S, HUNG_AFTER_S)
    try:
        return _ask_daemon(arguments, stdin, kept)
    finally:
        _signal.setitimer(_signal.ITIMER_REAL, 0)


def _ask_daemon(arguments: list[str], stdin: bytes | None, kept: _Kept) -> tuple[bytes, bytes]:
    """Call the next daemon if this one stops, or makes way. A repeated write is harmless."""
    call, replaced = describe_call(arguments, stdin), False
    for _ in range(_MOST_DAEMONS_TRIED):
        kind, data = _exchange(connect_or_start(), call, kept)
        if kind not in {OUTDATED, _UNANSWERED}:
            return kind, data
        if kind == OUTDATED and replaced:
            raise UnreachableError(
                f"the daemon stays at version {data.decode()}, and this client is {__version__}. "
                "Run `memd service install` again, or remove the older install."
            )
        replaced |= kind == OUTDATED
    import memctl_start

    raise memctl_start.failure("the daemon keeps stopping before it answers")


def _exchange(connection: _socket.socket, call: bytes, kept: _Kept) -> tuple[bytes, bytes]:
    """Send a call, print the output as it comes, and return the frame that ends it."""
    received, is_in_body = b"", False
    try:
        request = b"POST /v1/cli HTTP/1.0\r\nContent-Length: %d\r\n\r\n%b" % (len(call), call)
        try:
            connection.sendall(request)
        except OSError:  # not to be taken for a broken pipe on standard output
            return _UNANSWERED, b""
        while chunk := connection.recv(1 << 18):
            received += chunk
            if not is_in_body:
                head, gap, body = received.partition(b"\r\n\r\n")
                if gap and b" 200 " not in head[:16]:
                    raise UnreachableError(f"the daemon refused: {body.decode(errors='replace')}")
                received, is_in_body = (body, True) if gap else (received, False)
            while is_in_body and len(received) >= (end := 5 + int.from_bytes(received[1:5])):
                kind, data, received = received[:1], received[5:end], received[end:]
                if kind in kept:
                    kept[kind].append(data)
                elif kind in {STDOUT, STDERR}:
                    write_all(1 if kind == STDOUT else 2, data)
                elif kind == BROWSE:
                    import webbrowser

                    webbrowser.open(data.decode())
                else:
                    return kind, data
    except ConnectionResetError:
        pass
    finally:
        connection.close()
    if 1 in _written_to:
        raise UnreachableError("the daemon stopped in the middle of its answer. Try again.")
    return _UNANSWERED, b""


def _read_stdin() -> bytes:
    data = sys.stdin.buffer.read(MAX_REQUEST_BYTES // 2 + 1) if sys.stdin else b""
    if len(data) > MAX_REQUEST_BYTES // 2:
        raise UnreachableError(f"the input is over the limit of {MAX_REQUEST_BYTES >> 21} MiB.")
    return data


def _run_here(arguments: list[str], stdin: bytes | None) -> int:
    from memd.cli.local import run_here

    return run_here(describe_call(arguments, stdin))


def _connect_from_within(connection: _socket.socket, folder: str, name: str) -> None:
    """The path of a socket has a low limit, which a relative one stays under."""
    back = os.open(".", os.O_RDONLY)
    try:
        os.chdir(folder)
        connection.connect(name)
    finally:
        os.fchdir(back)
        os.close(back)
