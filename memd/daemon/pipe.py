"""The daemon's end of `memctl`: it runs the command line, and streams the output back."""

import asyncio
import re
import select
from collections.abc import Callable
from contextlib import suppress

from aiohttp import web

import memctl
from memd.api.handling import Handler
from memd.cli.main import run
from memd.cli.terminal import AskClient, Terminal
from memd.core import Memory

_STALLED_CLIENT_S = 30


def command_handler(memory: Memory, stop: Callable[[], None]) -> Handler:
    """The handler of `POST /v1/cli`. A newer client makes this daemon `stop`."""

    async def handle(request: web.Request) -> web.StreamResponse:
        reply = _Reply(request)
        terminal = Terminal(memory, reply.add, reply.flush, reply.has_hung_up)
        terminal.take_call(await request.read())
        if _numbers(terminal.version) > _OWN_VERSION:
            reply.add(memctl.OUTDATED, memctl.__version__.encode())
            stop()
        else:
            reply.add(*await reply.loop.run_in_executor(None, _outcome, terminal))
        return await reply.finish()

    return handle


def _outcome(terminal: Terminal) -> tuple[bytes, bytes]:
    try:
        return memctl.EXIT, b"%d" % run(terminal)
    except AskClient as ask:
        return ask.frame, b""


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", version)[:3]]


_OWN_VERSION = _numbers(memctl.__version__)


class _Reply:
    """Frames go out in one piece at the end, unless a command flushes them sooner."""

    def __init__(self, request: web.Request) -> None:
        self.loop = asyncio.get_running_loop()
        self._request = request
        self._frames: list[bytes] = []
        self._stream: web.StreamResponse | None = None

    def add(self, kind: bytes, data: bytes) -> None:
        self._frames += (kind, len(data).to_bytes(4), data)

    def flush(self) -> None:
        """Send the frames from the command's thread. Raises if the client has hung up."""
        asyncio.run_coroutine_threadsafe(self._send(), self.loop).result(_STALLED_CLIENT_S)

    def has_hung_up(self) -> bool:
        """Whether the client has gone. This asks the kernel, as the event loop may not know yet."""
        transport = self._request.transport
        if transport is None or (descriptor := transport.get_extra_info("socket").fileno()) < 0:
            return True
        watch = select.poll()
        watch.register(descriptor, select.POLLHUP)
        return bool(watch.poll(0))

    async def finish(self) -> web.StreamResponse:
        if self._stream is None:
            return web.Response(body=b"".join(self._frames))
        with suppress(ConnectionError):  # the client has hung up
            await self._send()
        return self._stream

    async def _send(self) -> None:
        if self._stream is None:
            self._stream = web.StreamResponse()
            await self._stream.prepare(self._request)
        frames, self._frames = self._frames, []
        await self._stream.write(b"".join(frames))
