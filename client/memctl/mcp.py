"""`memctl mcp`: pipes standard input and output to the daemon's MCP server, across restarts."""

import _socket
import os
import select

import memctl
from memctl import call
from memctl.mcp_hooks import HookCalls

_GONE = "memd stopped while it worked on this. Try again."
_HOOK_MARK = b'"%b"' % memctl.HOOK_TOOL.encode()  # a line without it needs no parsing
_MOST_RETRIES = 2  # the first may reach a daemon that is still dying


def pipe() -> int:
    """Forward lines both ways until the input has ended and every request is answered."""
    greetings = _reach_daemon()
    link, hooks = _Link(), HookCalls(is_daemon_silent=bool(greetings))
    if not greetings:
        link.connect()
    typed, is_open = bytearray(), True
    while is_open or link.is_awaited():
        sources: list[_socket.socket | int] = [link.connection] if link.connection else []
        readable, _, _ = select.select([*sources, 0] if is_open else sources, [], [], link.patience)
        if not readable:
            link.give_up_if_hung()
        for ready in readable:
            if ready != 0:
                link.receive()
                continue
            chunk = os.read(0, 1 << 18)
            is_open = bool(chunk)
            for line in filter(bytes.strip, _whole_lines(typed, chunk or b"\n")):
                if (greetings or _HOOK_MARK in line) and _answer_here(line, hooks, greetings):
                    link.track_requests()
                else:
                    link.send(line + b"\n")
    return 0


def _reach_daemon() -> dict[str, object]:
    """Wait for a current daemon. If it is slow, return the saved greetings in place of waiting."""
    try:
        with call.Deadline(memctl.HOOK_DEADLINE_S):
            call.ask(["--version"], None, {memctl.STDOUT: []})
    except memctl.UnreachableError:
        from memctl import greetings

        if saved := greetings.saved():
            return saved
        call.reach_current_daemon()
    return {}


def _answer_here(line: bytes, hooks: HookCalls, saved: dict[str, object]) -> bool:
    """Answer a request for a hook or for a saved greeting, and say whether it was one."""
    import json

    from memctl import greetings

    try:
        request = json.loads(line)
        request_id, method, params = request["id"], request["method"], dict(request["params"])
    except ValueError, TypeError, KeyError, RecursionError:
        return False
    if result := saved.get(greetings.key_of(method, params)) or hooks.result_of(method, params):
        _reply(request_id, result=result)
    return bool(result)


def _reply(request_id: object, **outcome: object) -> None:
    import json

    reply = {"jsonrpc": "2.0", "id": request_id, **outcome}
    memctl.write_all(1, json.dumps(reply).encode() + b"\n")


def _whole_lines(begun: bytearray, chunk: bytes) -> list[bytes]:
    """The lines that `chunk` completes. `begun` holds the unfinished one, before and after."""
    *lines, rest = chunk.split(b"\n")
    if lines:
        lines[0] = bytes(begun) + lines[0]
        begun.clear()
    begun += rest
    return lines


class _Link:
    """The connection, with the handshake and open requests to resend if the daemon restarts."""

    def __init__(self) -> None:
        self.connection: _socket.socket | None = None
        self._received = bytearray()
        self._unparsed: list[tuple[bool, bytes]] = []  # forwarded lines, and whether each was sent
        self._awaited: dict[object, bytes] = {}
        self._retries: dict[object, int] = {}
        self._handshake: list[bytes] = []
        self._greetings: dict[object, str] = {}  # the key to save each request's answer under
        self._replaying = False

    @property
    def patience(self) -> float | None:
        """How long to wait before checking on the daemon. An idle pipe waits without a limit."""
        return memctl.QUIET_S if self._unparsed or self._awaited else None

    def give_up_if_hung(self) -> None:
        if not self.is_awaited():
            return
        from memctl import start

        try:
            start.require_sign_of_life(memctl.HUNG_AFTER_S, waited=memctl.QUIET_S)
        except memctl.UnreachableError as error:
            self._give_up(error)

    def is_awaited(self) -> bool:
        self.track_requests()
        return bool(self._awaited)

    def send(self, line: bytes) -> None:
        self._unparsed.append((True, line))
        try:
            if self.connection:
                self.connection.sendall(line)
                return
        except OSError:
            pass
        self._recover()

    def receive(self) -> None:
        try:
            chunk = self.connection.recv(1 << 18) if self.connection else b""
        except OSError:
            chunk = b""
        if not chunk:
            self._recover()
            return
        for line in _whole_lines(self._received, chunk):
            if self._replaying:  # the client has had its answer to `initialize`
                self._replaying = False
            else:
                memctl.write_all(1, line + b"\n")
                self._unparsed.append((False, line))
        if (
            len(self._unparsed) > 16
        ):  # parsing earlier would import json, and slow the first answers
            self.track_requests()

    def connect(self) -> None:
        self.connection = call.connect_or_start(memctl.MCP_SOCKET)
        folder = os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()
        self.connection.sendall(os.fsencode(folder).hex().encode() + b"\n")
        self._received.clear()

    def _recover(self) -> None:
        """Reconnect and resend the open requests. If there are none, no daemon is started."""
        self._hang_up()
        self.track_requests()
        self._retries = {each: self._retries.get(each, 0) + 1 for each in self._awaited}
        for request_id, retries in self._retries.items():
            if retries > _MOST_RETRIES:
                self._refuse(request_id, _GONE)
        if not self._awaited:
            return
        handshake = [] if set(self._handshake) & set(self._awaited.values()) else self._handshake
        self._replaying = bool(handshake)
        try:
            self.connect()
            if self.connection:
                self.connection.sendall(b"".join([*handshake, *self._awaited.values()]))
        except (memctl.UnreachableError, memctl.SandboxError, OSError) as error:
            self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        self._hang_up()
        for request_id in list(self._awaited):
            self._refuse(request_id, f"memd is unavailable: {error}")

    def _hang_up(self) -> None:
        if self.connection:
            self.connection.close()
        self.connection = None

    def track_requests(self) -> None:
        """Parse the lines that were passed on, to learn which requests are still open."""
        import json

        from memctl import greetings

        unparsed, self._unparsed = self._unparsed, []
        for is_sent, line in unparsed:
            try:
                message = json.loads(line)
                method, request_id = message.get("method"), message.get("id")
                if not is_sent and method is None:
                    self._awaited.pop(request_id, None)
                    if key := self._greetings.pop(request_id, ""):
                        greetings.save(key, message["result"])
                elif is_sent and method == "notifications/cancelled":
                    self._awaited.pop(message["params"]["requestId"], None)
                elif is_sent and method and type(request_id) in {int, str} and "jsonrpc" in message:
                    self._awaited[request_id] = line
                    self._retries.pop(request_id, None)
                    if key := greetings.key_of(method, message.get("params", {})):
                        self._greetings[request_id] = key
            except ValueError, AttributeError, TypeError, KeyError, RecursionError:
                continue
            if is_sent and method in {"initialize", "notifications/initialized"}:
                self._handshake = [line] if method == "initialize" else [*self._handshake, line]

    def _refuse(self, request_id: object, why: str) -> None:
        del self._awaited[request_id]
        _reply(request_id, error={"code": -32603, "message": why})
