"""One call to the daemon: sending it, printing the reply, and giving up on a hung daemon."""

import _signal  # type: ignore[import-not-found]
import _socket

import memctl

_UNANSWERED = b""  # the daemon closed the connection without a reply
_MOST_DAEMONS_TRIED = 3

# The output that is collected instead of printed, by the kind of frame.
Captured = dict[bytes, list[bytes]]


class _Alarm:
    """Calls `_on_alarm` after `delay` seconds inside its block, and then after each `interval`.

    It works through a signal, which interrupts connecting, sending and receiving alike. So it is
    for the main thread only.
    """

    def __init__(self, delay: float, interval: float = 0) -> None:
        self._delay = delay
        self._interval = interval

    def __enter__(self) -> None:
        _signal.signal(_signal.SIGALRM, self._on_alarm)
        _signal.setitimer(_signal.ITIMER_REAL, self._delay, self._interval)

    def __exit__(self, *_: object) -> None:
        _signal.setitimer(_signal.ITIMER_REAL, 0)

    def _on_alarm(self, *_: object) -> None:
        raise NotImplementedError


class HangGuard(_Alarm):
    """Inside it, a call may take any time, but fails once the daemon answers nobody at all."""

    def __init__(self, patience: float = memctl.HUNG_AFTER_S) -> None:
        super().__init__(min(memctl.QUIET_S, patience / 2), patience)

    def _on_alarm(self, *_: object) -> None:
        from memctl import start

        start.require_sign_of_life(self._interval, waited=self._delay)


class Deadline(_Alarm):
    """Inside it, a call fails once the delay has passed."""

    def _on_alarm(self, *_: object) -> None:
        raise memctl.UnreachableError(f"no answer within {self._delay:.0f} s")


def connect_or_start(name: str = memctl.SOCKET) -> _socket.socket:
    """A connection to the daemon, which is started if need be."""
    if connection := memctl.connect(name):
        return connection
    from memctl import start

    return start.start(name)


def reach_current_daemon(patience: float = memctl.HUNG_AFTER_S) -> None:
    """Return once a daemon answers that is no older than this client."""
    with HangGuard(patience):
        ask(["--version"], None, {memctl.STDOUT: []})


def ask(arguments: list[str], stdin: bytes | None, captured: Captured) -> tuple[bytes, bytes]:
    """Run a command in the daemon, and return the frame that ends its reply.

    If the daemon stops or is replaced, the next one gets the call. A repeated write is harmless.
    """
    call, replaced = memctl.describe_call(arguments, stdin), False
    for _ in range(_MOST_DAEMONS_TRIED):
        for output in captured.values():
            output.clear()
        kind, data = _exchange(connect_or_start(), call, captured)
        if kind not in {memctl.OUTDATED, _UNANSWERED}:
            return kind, data
        if kind == memctl.OUTDATED and replaced:
            raise memctl.UnreachableError(
                f"the daemon stays at version {data.decode()}, and this client is "
                f"{memctl.__version__}. Run `memd service install` again, or remove the older "
                "install."
            )
        replaced |= kind == memctl.OUTDATED
    from memctl import start

    raise start.failure("the daemon keeps stopping before it answers")


def _exchange(connection: _socket.socket, call: bytes, captured: Captured) -> tuple[bytes, bytes]:
    """Send a call, print the output as it comes, and return the frame that ends it."""
    received, is_in_body = b"", False
    try:
        request = b"POST /v1/cli HTTP/1.0\r\nContent-Length: %d\r\n\r\n%b" % (len(call), call)
        try:
            connection.sendall(request)
        except OSError:  # `main` would mistake it for a broken pipe on standard output
            return _UNANSWERED, b""
        while chunk := connection.recv(1 << 18):
            received += chunk
            if not is_in_body:
                head, gap, body = received.partition(b"\r\n\r\n")
                if gap and b" 200 " not in head[:16]:
                    reason = body.decode(errors="replace")
                    raise memctl.UnreachableError(f"the daemon refused: {reason}")
                received, is_in_body = (body, True) if gap else (received, False)
            while is_in_body and len(received) >= (end := 5 + int.from_bytes(received[1:5])):
                kind, data, received = received[:1], received[5:end], received[end:]
                if kind in captured:
                    captured[kind].append(data)
                elif kind in {memctl.STDOUT, memctl.STDERR}:
                    memctl.write_all(1 if kind == memctl.STDOUT else 2, data)
                elif kind == memctl.BROWSE:
                    import webbrowser

                    webbrowser.open(data.decode())
                else:
                    return kind, data
    except ConnectionResetError:
        pass
    finally:
        connection.close()
    if 1 in memctl.written_to and memctl.STDOUT not in captured:
        raise memctl.UnreachableError("the daemon stopped in the middle of its answer. Try again.")
    return _UNANSWERED, b""
