"""Claude Journal's two operations, with its scopes and its query syntax."""

from typing import Literal

from memd.entries.model import Draft
from memd.index.text.query import parse_query
from memd.memory.core import Memory
from memd.memory.reads.searching import search_in
from memd.memory.requests import Request, SearchRequest
from memd.memory.scope import scope_of
from memd.memory.views import Results, Written
from memd.memory.writes import writing
from memd.memory.writes.destination import journal_of


def write_journal(
    memory: Memory, request: Request, draft: Draft, breadth: Literal["global", "project"]
) -> Written:
    """Append to the global journal or to this project's."""
    scope = scope_of(memory, request)
    draft, redacted = writing.checked(draft)
    vault = journal_of(scope, None if breadth == "global" else scope.required_project())
    return writing.add_to(scope, vault, draft, redacted)


def search_journals(memory: Memory, request: SearchRequest) -> tuple[Results, list[str]]:
    """Search the journals for entries with every word. Also returns each hit's whole text."""
    scope = scope_of(memory, request, request.scope)
    journals = [vault for vault in scope.vaults if vault.format == "journal"]
    scope = scope.narrowed(journals)
    results = search_in(scope, parse_query(request.q, every_word=True), request)
    return results, [scope.locate(f"{hit.vault}:{hit.id}").entry.body for hit in results.hits]
