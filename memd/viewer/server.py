"""The viewer's server: on loopback, on a thread of its own, and only once it is asked for."""

import asyncio
import errno
import html
import secrets
import socket
import threading
from pathlib import Path
from urllib.parse import urlencode

from aiohttp import web

from memd.api.handling import make_app
from memd.api.routes import Route
from memd.core import Memory
from memd.errors import UnavailableError
from memd.host import files
from memd.memory import (
    add,
    confirm,
    done,
    edit,
    explore,
    forget,
    history,
    move,
    overview,
    replace,
    review,
    show,
    stale,
)
from memd.viewer import editing, images, merging
from memd.viewer.changes import Changes
from memd.viewer.guard import API, protect
from memd.viewer.rendering import render
from memd.viewer.thread import thread
from memd.viewer.workspace import workspace

DEFAULT_PORT = 4123
_HOST = "127.0.0.1"
_STATIC = Path(__file__).with_name("static")
_GRACE_S = 0.5
_LONGEST_REQUEST_LINE = 256 * 1024
ROUTES = (
    Route("GET", f"{API}/workspace", workspace),
    Route("GET", f"{API}/overview", overview.overview),
    Route("GET", f"{API}/entries", explore.explore),
    Route("GET", f"{API}/entry", show.show),
    Route("POST", f"{API}/entry", add.add, 201),
    Route("PATCH", f"{API}/entry", edit.edit),
    Route("DELETE", f"{API}/entry", forget.forget),
    Route("GET", f"{API}/stale", stale.list_stale),
    Route("POST", f"{API}/confirm", confirm.confirm),
    Route("POST", f"{API}/done", done.done),
    Route("POST", f"{API}/move", move.move),
    Route("GET", f"{API}/review", review.review),
    Route("POST", f"{API}/review/replace", replace.replace),
    Route("POST", f"{API}/review/merge", replace.merge),
    Route("POST", f"{API}/review/keep", review.keep),
    Route("GET", f"{API}/trash", forget.list_trash),
    Route("POST", f"{API}/restore", forget.restore),
    Route("POST", f"{API}/render", render),
    Route("GET", f"{API}/editable", editing.editable),
    Route("POST", f"{API}/check", editing.check),
    Route("PUT", f"{API}/text", editing.replace_text),
    Route("POST", f"{API}/recreate", editing.recreate, 201),
    Route("POST", f"{API}/diff", merging.diff),
    Route("POST", f"{API}/merge", merging.merge),
    Route("GET", f"{API}/conversations", history.list_history),
    Route("GET", f"{API}/thread", thread),
)

_running: dict[Memory, Viewer] = {}
_switching = threading.RLock()


class Viewer:
    """One run of the server. Its token ends with it, for anyone may take the port afterwards."""

    def __init__(self, memory: Memory, port: int) -> None:
        listener = _listen(port)
        self.port: int = listener.getsockname()[1]
        self._memory = memory
        self._token = secrets.token_urlsafe(24)
        self._launcher = memory.store.places.state / "viewer.html"
        self._changes = Changes()
        self._loop = asyncio.new_event_loop()
        self._runner = self._loop.run_until_complete(self._start(listener))
        self._thread = threading.Thread(target=self._loop.run_forever, name="viewer", daemon=True)
        self._thread.start()
        memory.listeners.append(self._on_change)

    def address(self, project: str | None) -> str:
        """The URL of a project's page. The token is in the fragment, which no request carries."""
        query = f"?{urlencode({'project': project}, safe='/')}" if project else ""
        return f"http://{_HOST}:{self.port}/{query}#token={self._token}"

    def launcher(self, project: str | None) -> str:
        """A private file that leads to `address`: other users can read a browser's arguments."""
        address = html.escape(self.address(project))
        page = (
            f'<!doctype html><title>memd</title><meta http-equiv="refresh" content="0;{address}">'
            f'<a href="{address}">Open the viewer</a>\n'
        )
        files.replace(self._launcher, page.encode(), 0o600)
        return self._launcher.as_uri()

    def close(self) -> None:
        self._memory.listeners.remove(self._on_change)
        self._on_change()  # ends the requests that wait for one
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._launcher.unlink(missing_ok=True)

    def _on_change(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._changes.announce)

    async def _start(self, listener: socket.socket) -> web.AppRunner:
        app = make_app(self._memory, ROUTES)
        app.router.add_get("/", _page)
        app.router.add_static("/static", _STATIC)
        app.router.add_get(images.ROUTE, images.image_handler(self._memory.store.registry))
        app.router.add_get(f"{API}/changes", self._changes.wait)
        protect(app, self._token)
        runner = web.AppRunner(
            app, access_log=None, shutdown_timeout=_GRACE_S, max_line_size=_LONGEST_REQUEST_LINE
        )
        await runner.setup()
        await web.SockSite(runner, listener).start()
        return runner


def start(memory: Memory, port: int | None) -> Viewer:
    """The running viewer. It is started, or moved to `port`, if need be. Port 0 is any port."""
    with _switching:
        viewer = _running.get(memory)
        if viewer is None or port not in {None, 0, viewer.port}:
            viewer = Viewer(memory, DEFAULT_PORT if port is None else port)
            if not stop(memory):
                memory.closing.callback(stop, memory)
            _running[memory] = viewer
        return viewer


def stop(memory: Memory) -> bool:
    """Stop the viewer. Returns whether it was running."""
    with _switching:
        viewer = _running.pop(memory, None)
        if viewer:
            viewer.close()
        return viewer is not None


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_HOST, port))
    except OSError as error:
        cause = "another program uses it" if error.errno == errno.EADDRINUSE else error.strerror
        raise UnavailableError(
            f"the viewer cannot listen on port {port}: {cause}. Choose another with `--port`, or "
            "any free one with `--port 0`."
        ) from error


async def _page(_request: web.Request) -> web.FileResponse:
    return web.FileResponse(_STATIC / "index.html")
