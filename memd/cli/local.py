"""Runs a command in the client's own process: one that needs its terminal, or has no daemon."""

import asyncio
import logging
import os
import sys

import structlog

import memctl
from memd.cli.main import run
from memd.cli.terminal import Terminal
from memd.core import Memory
from memd.host.places import Places


def run_here(call: bytes) -> int:
    """Run a call as `memctl.describe_call` wrote it. Returns the exit status."""
    with _memory() as memory:
        terminal = Terminal(memory, _send, read_stdin=sys.stdin.buffer.read if sys.stdin else bytes)
        terminal.take_call(call)
        return run(terminal)


def serve_mcp_here() -> int:
    """Serve MCP without a daemon."""
    from memd.agents.mcp_server import serve_stdio

    with _memory() as memory:
        asyncio.run(serve_stdio(memory, os.getcwd()))
    return 0


def _memory() -> Memory:
    structlog.configure(
        wrapper_class=structlog.make_filtering_bound_logger(logging.ERROR),
        logger_factory=structlog.PrintLoggerFactory(sys.stderr),
        processors=[structlog.processors.format_exc_info, structlog.processors.LogfmtRenderer()],
    )
    return Memory(Places.from_environment(), in_daemon=False)


def _send(stream: bytes, data: bytes) -> None:
    memctl.write_all(1 if stream == memctl.STDOUT else 2, data)
