"""The daemon's event loop: the API, the command pipe and MCP, until it is told to stop."""

import asyncio
import gc
import importlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import structlog
from aiohttp import web

import memctl
from memd.api import openapi
from memd.api.handling import make_app
from memd.core import Memory
from memd.daemon import logs, systemd
from memd.daemon.pipe import command_handler
from memd.daemon.sockets import BACKLOG, ENDINGS, Sockets
from memd.daemon.upkeep import start_upkeep
from memd.host import allocator
from memd.host.places import Places

log = structlog.get_logger()

_THREADS = 128  # started on demand; most requests spend their time waiting
_SWITCH_INTERVAL_S = 0.0002  # how long background work may keep a request from the interpreter
_LONGEST_REQUEST_LINE = 256 * 1024
_GRACE_S = 2.0
_CHECK_EVERY_S = 3.0


def serve(places: Places, sockets: Sockets, *, managed: bool) -> None:
    """Serve until SIGTERM or SIGINT, until a newer client calls, or until the socket is gone."""
    allocator.keep_small()  # before any thread starts, as glibc fixes its arena limit early
    logs.configure(places.log)
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    executor = ThreadPoolExecutor(_THREADS, "request")
    loop = asyncio.new_event_loop()
    loop.set_default_executor(executor)
    with Memory(places, in_daemon=True) as memory:
        start_upkeep(memory)
        gc.freeze()  # what the imports made never needs collecting
        gc.enable()
        loop.run_until_complete(_serve(memory, sockets, managed=managed))
    log.info("stopped")


async def _serve(memory: Memory, sockets: Sockets, *, managed: bool) -> None:
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()
    listeners: list[asyncio.Server] = []

    def stop(cause: str) -> None:
        """From this instant on, a client that connects reaches the next daemon."""
        if not stopping.is_set():
            stopping.set()
            systemd.notify("STOPPING=1")
            sockets.remove()
            for listener in listeners:
                listener.close()
            log.info("stopping", cause=cause)

    def make_way() -> None:
        if not managed or _was_upgraded():  # a manager would only restart the same version
            stop("a newer client")

    app = make_app(memory)
    app.router.add_get("/v1/openapi.json", openapi.serve_description)
    app.router.add_post("/v1/cli", command_handler(memory, make_way))
    runner = web.AppRunner(
        app, access_log=None, shutdown_timeout=_GRACE_S, max_line_size=_LONGEST_REQUEST_LINE
    )
    await runner.setup()
    assert runner.server
    # Not `start_unix_server`: from Python 3.13 on it deletes the file, which may be systemd's.
    on_mcp, limit = partial(_serve_mcp, memory), memctl.MAX_REQUEST_BYTES
    listeners.append(await asyncio.start_server(on_mcp, sock=sockets.mcp, limit=limit))
    listeners.append(await loop.create_server(runner.server, sock=sockets.api, backlog=BACKLOG))
    for number in ENDINGS:
        loop.add_signal_handler(number, stop, number.name)
    log.info("started", version=memctl.__version__, pid=os.getpid())
    systemd.notify("READY=1")
    while not stopping.is_set():
        with suppress(TimeoutError):
            await asyncio.wait_for(stopping.wait(), _CHECK_EVERY_S)
        if not sockets.can_be_reached():
            stop("its socket or lock was deleted")
    await runner.cleanup()


def _was_upgraded() -> bool:
    """Whether the install that this process came from now holds another version."""
    from importlib import metadata

    return [each.version for each in metadata.distributions(name="memd")][:1] != [
        memctl.__version__
    ]


async def _serve_mcp(
    memory: Memory, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    """The first line is the client's folder, in hex; the rest is MCP."""
    try:
        folder = bytes.fromhex((await reader.readline()).decode()).decode(errors="replace")
        server = await asyncio.to_thread(importlib.import_module, "memd.agents.mcp_server")
        await server.serve_connection(memory, folder, reader, writer)
    except* ConnectionError, ValueError:
        log.info("an MCP client broke off")
    finally:
        with suppress(OSError):
            writer.close()
