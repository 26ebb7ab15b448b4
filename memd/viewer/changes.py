"""Tells the page when to look again."""

import asyncio
from contextlib import suppress

from aiohttp import web

from memd.api.handling import json_reply

# Cited code, settings and vaults that come and go raise no event, so the page looks this often too.
_LONGEST_WAIT_S = 5


class Changes:
    """Counts the commits to the index. Use it on the viewer's event loop alone."""

    def __init__(self) -> None:
        self._count = 0
        self._happened = asyncio.Event()

    def announce(self) -> None:
        self._count += 1
        self._happened.set()
        self._happened = asyncio.Event()

    async def wait(self, request: web.Request) -> web.Response:
        """Reply with the count, as soon as it differs from the one that the page has `seen`."""
        if request.query.get("seen") == str(self._count):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._happened.wait(), _LONGEST_WAIT_S)
        return json_reply({"count": self._count})
