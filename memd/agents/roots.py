"""Follows an MCP client into another worktree of the repository that it started in.

Claude Code's `EnterWorktree` keeps the server and its environment, and sends no notification. Only
the client's list of roots shows the move.
"""

import asyncio
import os
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mcp import MCPError, types
from mcp.server import ServerRequestContext

from memd.vaults.checkout import find_checkout

_PATIENCE_S = 5
_ROOTS = "roots"


async def current_folder(
    context: ServerRequestContext[Any], call: types.CallToolRequestParams, start: str, home: str
) -> str | types.InputRequiredResult:
    """The client's working folder, or the reply that asks the client to call again with it."""
    session = context.session
    has_roots = bool(session.client_capabilities and session.client_capabilities.roots)
    if not (has_roots and await asyncio.to_thread(_has_worktrees, start, home)):
        return start
    answer: object = None
    if session.can_send_request:
        with suppress(MCPError, TimeoutError):
            asking = session.send_request(types.ListRootsRequest(), types.ListRootsResult)
            answer = await asyncio.wait_for(asking, _PATIENCE_S)
    elif call.input_responses is None:  # since protocol 2026-07-28, a server asks in its reply
        return types.InputRequiredResult(input_requests={_ROOTS: types.ListRootsRequest()})
    else:
        answer = call.input_responses.get(_ROOTS)
    if isinstance(answer, types.ListRootsResult) and answer.roots:
        root = url2pathname(urlsplit(str(answer.roots[0].uri)).path)
        if await asyncio.to_thread(_is_other_worktree, root, start, home):
            return root
    return start


def _has_worktrees(folder: str, home: str) -> bool:
    repository = find_checkout(os.path.realpath(folder), home).repository
    return repository is not None and os.path.isdir(f"{repository.folder}/worktrees")


def _is_other_worktree(folder: str, start: str, home: str) -> bool:
    there, here = (find_checkout(os.path.realpath(each), home) for each in (folder, start))
    return there.root != here.root and there.repository == here.repository
