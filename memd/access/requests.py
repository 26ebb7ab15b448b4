"""What operations take. Their limits and descriptions reach the API and MCP from here."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

MAX_RESULTS = 1000
MAX_OFFSET = 1_000_000

Limit = Annotated[int, Meta(ge=1, le=MAX_RESULTS, description="How many to return")]
Offset = Annotated[int, Meta(ge=0, le=MAX_OFFSET, description="How many to skip")]
Breadth = Literal["project", "global", "both", "all"]


class Request(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """Where a request comes from. Without `cwd`, only global vaults are in scope."""

    cwd: Annotated[str, Meta(description="An absolute folder, which sets the project")] | None = (
        None
    )


class InVault(Request, kw_only=True):
    """A request that may name a vault."""

    vault: Annotated[str, Meta(description="A vault's name")] | None = None


class Selection(InVault, kw_only=True):
    """Which entries. They have one of the types, and all of the tags, projects and topics."""

    scope: Breadth = "both"
    type: list[str] = []
    tag: list[str] = []
    project: list[str] = []
    topic: list[str] = []
    file: Annotated[str, Meta(min_length=1, description="Changed or cites this file")] | None = None
    conversation: Annotated[str, Meta(description="The turns of this conversation")] | None = None
    since: Annotated[str, Meta(description="A date, a time or an age such as 7d")] | None = None
    until: str | None = None
    all_versions: Annotated[bool, Meta(description="Include superseded entries")] = False


class SearchRequest(Selection, kw_only=True):
    """A search."""

    q: Annotated[str, Meta(description='Words, "phrases", AND, OR, NOT and prefix*')]
    mode: Literal["auto", "keyword"] = "auto"
    limit: Limit = 10
    offset: Offset = 0


class ListRequest(Selection, kw_only=True):
    """Entries by the time of their last update."""

    order: Literal["newest", "oldest"] = "newest"
    limit: Limit = 50
    offset: Offset = 0


class EntryRequest(InVault, kw_only=True):
    """One entry, by its id, its handle, `VAULT:ID` or its file's absolute path."""

    id: Annotated[str, Meta(min_length=1, max_length=4096)]
