"""Claude Journal's two operations, with its scopes and its query syntax."""

from typing import Literal

from memd.access.destination import journal_of
from memd.access.reader import Reader
from memd.access.replies import Results, Written
from memd.access.requests import Request, SearchRequest
from memd.access.scope import scope_of
from memd.access.writer import Writer
from memd.entries.model import Draft
from memd.index.text.query import parse_query
from memd.memory.add import add_to, checked
from memd.memory.search import search_in


def write_journal(
    writer: Writer, request: Request, draft: Draft, breadth: Literal["global", "project"]
) -> Written:
    """Append to the global journal or to this project's."""
    scope = scope_of(writer.store, request)
    draft, redacted = checked(draft)
    vault = journal_of(
        writer.store, scope, None if breadth == "global" else scope.required_project()
    )
    return add_to(writer, scope, vault, draft, redacted)


def search_journals(reader: Reader, request: SearchRequest) -> tuple[Results, list[str]]:
    """Search the journals for entries with every word. Also returns each hit's whole text."""
    scope = scope_of(reader.store, request)
    journals = [vault for vault in scope.vaults if vault.format == "journal"]
    scope = scope.narrowed(journals)
    results = search_in(reader, scope, parse_query(request.q, every_word=True), request)
    with reader.peek(scope) as view:
        return results, [view.locate(f"{hit.vault}:{hit.id}").entry.body for hit in results.hits]
