"""The images that notes show: finding them in a vault, and serving them from nowhere else.

An `<img>` cannot send the token, so its address is signed instead, and opens that one file.
"""

import hmac
import os
import secrets
from functools import cached_property
from urllib.parse import urlencode

from aiohttp import web

from memd.api.handling import Handler
from memd.errors import NotFoundError
from memd.host import files
from memd.vaults.knowledge import not_ignored
from memd.vaults.registry import Registry
from memd.vaults.vault import Vault

ROUTE = "/image"
_KINDS = {
    ".avif": "image/avif",
    ".bmp": "image/bmp",
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}
# For an SVG that is opened in a tab of its own, where it is a document.
_INERT = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_KEY = secrets.token_bytes()


class Images:
    """The images that one note can name."""

    def __init__(self, vault: Vault, folder: str) -> None:
        self._vault = vault
        self._folder = folder

    def address(self, target: str) -> str | None:
        """Where the page gets an image: beside the note, below the root, or anywhere by name."""
        if not kind_of(target):
            return None
        places = (os.path.join(self._folder, target).lstrip("/"), target.lstrip("/"))
        path = next((each for each in places if _real_file(self._vault, each)), None)
        if path is None and "/" not in target and not self._vault.is_repository:
            path = self._by_name.get(target.casefold())
        if path is None or not (file := _real_file(self._vault, path)):
            return None
        query = {"vault": self._vault.name, "path": path, "stamp": files.stamp(file)}
        return f"{ROUTE}?{urlencode(query | {'signature': _signature(self._vault.name, path)})}"

    @cached_property
    def _by_name(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for folder, below, names in os.walk(self._vault.path):
            below[:] = sorted(name for name in below if not name.startswith("."))
            for name in filter(kind_of, names):
                path = os.path.relpath(f"{folder}/{name}", self._vault.path)
                if path.isprintable():
                    found.setdefault(name.casefold(), path)
        return found


def kind_of(path: str) -> str | None:
    """The media type of an image, by its file name."""
    return _KINDS.get(os.path.splitext(path)[1].lower())


def image_handler(registry: Registry) -> Handler:
    """The handler of the addresses that `Images` gives out."""

    async def handle(request: web.Request) -> web.StreamResponse:
        name, path, given = (request.query.get(k, "") for k in ("vault", "path", "signature"))
        is_signed = hmac.compare_digest(given.encode(), _signature(name, path).encode())
        file = _real_file(registry.vault(name), path) if is_signed else None
        if file is None or not (kind := kind_of(file)):
            raise NotFoundError("there is no such image. Reload the page.")
        return web.FileResponse(
            file, headers={"Content-Type": kind, "Content-Security-Policy": _INERT}
        )

    return handle


def _real_file(vault: Vault, path: str) -> str | None:
    if "\0" in path:
        return None
    real = os.path.realpath(os.path.join(vault.path, path))
    if not vault.contains(real) or not os.path.isfile(real):
        return None
    relative = os.path.relpath(real, vault.path)
    is_ignored = vault.is_repository and not not_ignored(vault.path, [relative])
    return None if is_ignored else real


def _signature(vault: str, path: str) -> str:
    return hmac.digest(_KEY, f"{vault}\0{path}".encode(), "sha256").hex()
