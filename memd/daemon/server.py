"""The daemon's event loop: the API, the command pipe and MCP, until it is told to stop."""

import asyncio
import gc
import importlib
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import structlog
from aiohttp import web

import memctl
from memd.api import openapi
from memd.api.handling import make_app
from memd.daemon import logs
from memd.daemon.pipe import command_handler
from memd.daemon.sockets import Sockets
from memd.host.places import Places
from memd.memory.core import Memory
from memd.memory.upkeep import start_upkeep

log = structlog.get_logger()

_THREADS = 128  # made on demand; most of them only ever wait
_SWITCH_INTERVAL_S = 0.0002  # how long background work may keep a request from the interpreter
_LONGEST_REQUEST_LINE = 256 * 1024
_GRACE_S = 2.0


def serve(places: Places, sockets: Sockets) -> None:
    """Serve until SIGTERM or SIGINT, or until a newer client asks."""
    logs.configure(places.log)
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    executor = ThreadPoolExecutor(_THREADS, "request")
    loop = asyncio.new_event_loop()
    loop.set_default_executor(executor)
    with Memory(places, in_daemon=True) as memory:
        start_upkeep(memory)
        gc.freeze()  # what the imports made never needs collecting
        log.info("started", version=memctl.__version__, pid=os.getpid())
        loop.run_until_complete(_serve(memory, sockets))
    log.info("stopped")


async def _serve(memory: Memory, sockets: Sockets) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    app = make_app(memory)
    app.router.add_get("/v1/openapi.json", openapi.serve_description)
    app.router.add_post("/v1/cli", command_handler(memory, stopping.set))
    runner = web.AppRunner(
        app, access_log=None, shutdown_timeout=_GRACE_S, max_line_size=_LONGEST_REQUEST_LINE
    )
    await runner.setup()
    await web.SockSite(runner, sockets.api, backlog=512).start()

    async def on_mcp(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await _serve_mcp(memory, reader, writer)

    mcp = await asyncio.start_unix_server(on_mcp, sock=sockets.mcp, limit=memctl.MAX_REQUEST_BYTES)
    await stopping.wait()
    mcp.close()
    await runner.cleanup()


async def _serve_mcp(
    memory: Memory, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    """The first line is the client's folder, in hex; the rest is MCP."""
    try:
        folder = bytes.fromhex((await reader.readline()).decode()).decode(errors="replace")
        server = await asyncio.to_thread(importlib.import_module, "memd.agents.mcp_server")
        await server.serve_connection(memory, folder, reader, writer)
    except* (ConnectionError, ValueError):
        log.info("an MCP client broke off")
    finally:
        with suppress(OSError):
            writer.close()
