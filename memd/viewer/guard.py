"""Keeps other users of the machine, and other web pages, out.

The page sends the token in a header. A cookie would go to every other port of this host too.
"""

import hmac
import re

from aiohttp import web

from memd.api.handling import Handler, json_reply

API = "/api"
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost)(?::\d+)?")  # any port, for an SSH tunnel
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types memd"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


def protect(app: web.Application, token: str) -> None:
    """Check every request to `app`, and restrict what a browser may do with every reply."""
    expected = f"Bearer {token}".encode()

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        if not _LOOPBACK.fullmatch(host):
            return _refusal(403, "the viewer answers only as 127.0.0.1 or localhost.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            return _refusal(403, "the viewer does not answer other web pages.")
        given = request.headers.get("Authorization", "").encode(errors="replace")
        if request.path.startswith(API) and not hmac.compare_digest(given, expected):
            return _refusal(401, "run `memctl serve`, and open the address that it prints.")
        return await handler(request)

    app.middlewares.insert(0, check)
    app.on_response_prepare.append(_restrict)


def _refusal(status: int, message: str) -> web.Response:
    return json_reply({"error": {"code": "forbidden", "message": message}}, status)


async def _restrict(request: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    # Nothing of a note may stay in the browser's cache, where a purge cannot reach it.
    is_own_file = request.path.startswith("/static/")
    response.headers["Cache-Control"] = "no-cache" if is_own_file else "no-store"
