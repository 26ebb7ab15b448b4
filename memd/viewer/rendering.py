"""Render an entry's body, or a draft of one, as it reads from its place in a vault."""

import os

import msgspec

from memd.access.destination import usual_vault
from memd.access.reader import Reader
from memd.access.requests import Request
from memd.access.scope import scope_of
from memd.viewer.links import Links
from memd.viewer.markup import to_html


class RenderRequest(Request, kw_only=True):
    """Markdown, and the entry's file if it has one yet. `links` are from its header.

    Without a `vault`, the text is read from where a new entry would go.
    """

    body: str
    vault: str | None = None
    is_global: bool = msgspec.field(default=False, name="global")
    path: str | None = None
    links: list[str] = []


class Rendered(msgspec.Struct):
    """Safe HTML, and the address of each link of the header that leads somewhere."""

    html: str
    links: dict[str, str | None]


def render(reader: Reader, request: RenderRequest) -> Rendered:
    """Turn Markdown into HTML whose links lead to entries and whose images come from the vault."""
    scope = scope_of(reader.store, request)
    if request.vault is None:
        vault = usual_vault(reader.store, scope, is_global=request.is_global)
    else:
        vault = reader.store.registry.vault(request.vault)
    folder = vault.layout.inbox
    if request.path:
        folder = os.path.dirname(request.path.removeprefix(f"{vault.path}/"))
    with reader.peek(scope.narrowed([vault]) if vault.root.is_dir() else scope) as view:
        links = Links(view, vault, folder)
        saved = view.candidates(request.path) if request.path else []
        label_first = any(each.entry.label_first for each in saved)
        html = to_html(request.body, links.link, links.image, label_first=label_first)
        return Rendered(html, {each: links.link(each) for each in request.links})
