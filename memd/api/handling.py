"""Turns a request into an operation's argument, and its result or failure into a reply."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec
import structlog
from aiohttp import web

import memctl
from memd.api.routes import ROUTES, Route
from memd.core import Memory
from memd.errors import InvalidError, MemdError, explaining_os_errors

log = structlog.get_logger()
Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

_STATUSES = {
    "invalid": 400,
    "not_found": 404,
    "conflict": 409,
    "too_large": 413,
    "unavailable": 503,
}
_REMEDIES = {
    404: "there is no such route. /v1/openapi.json lists them.",
    405: "that route takes another method. /v1/openapi.json lists them.",
    413: f"the request is over the limit of {memctl.MAX_REQUEST_BYTES >> 20} MiB.",
}


def make_app(memory: Memory, routes: tuple[Route, ...] = ROUTES) -> web.Application:
    """An application that serves these routes."""
    app = web.Application(middlewares=[_errors_as_json], client_max_size=memctl.MAX_REQUEST_BYTES)
    for route in routes:
        app.router.add_route(route.method, route.path.replace("}", ":.+}"), _handler(memory, route))
    return app


def json_reply(value: object, status: int = 200) -> web.Response:
    """A reply with a JSON body."""
    return web.Response(
        body=msgspec.json.encode(value), status=status, content_type="application/json"
    )


def _handler(memory: Memory, route: Route) -> Handler:
    def perform(asked: msgspec.Struct) -> msgspec.Struct:
        with explaining_os_errors():
            return route.operation(getattr(memory, route.part), asked)

    async def handle(request: web.Request) -> web.Response:
        asked = await _argument(route, request)
        result = await asyncio.get_running_loop().run_in_executor(None, perform, asked)
        return json_reply(result, 200 if getattr(result, "duplicate", False) else route.status)

    return handle


async def _argument(route: Route, request: web.Request) -> msgspec.Struct:
    given: dict[str, Any] = {}
    try:
        if route.has_body:
            given = msgspec.json.decode(await request.read() or b"{}", type=dict[str, Any])
        else:
            query = request.query
            given = {
                k.replace("-", "_"): query.getall(k) if k in route.lists else query[k]
                for k in query
            }
        return msgspec.convert(given | request.match_info, route.request, strict=route.has_body)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InvalidError(f"{error}. /v1/openapi.json describes the request.") from error


@web.middleware
async def _errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except MemdError as error:
        status, code, message = _STATUSES.get(error.code, 500), error.code, str(error)
    except web.HTTPError as error:
        status, message = error.status, _REMEDIES.get(error.status) or error.text or error.reason
        code = next((code for code, known in _STATUSES.items() if known == status), "invalid")
    except web.HTTPException:
        raise
    except ConnectionError:  # nobody is left to read the reply
        status, code, message = 400, "invalid", "the request was cut off."
    except Exception:
        log.exception("a request failed", method=request.method)
        status, code, message = 500, "failed", "this is a bug in memd. `memd logs` has the details."
    return json_reply({"error": {"code": code, "message": message}}, status)
