"""List entries and tags, and show one entry."""

from dataclasses import replace

from memd.entries.header import read_note
from memd.entries.model import digest
from memd.entries.redaction import redact
from memd.errors import NotFoundError, UnavailableError
from memd.index.filters import Filters
from memd.index.records import Stored, mark
from memd.memory.core import Memory
from memd.memory.presenting import content_fields, summary_fields
from memd.memory.requests import EntryRequest, ListRequest, Selection
from memd.memory.scope import Scope, scope_of
from memd.memory.views import Detail, Listing, Summary, Tags
from memd.retrieval.similarity import related
from memd.vaults.vault import UnreadableError

_MOST_BACKLINKS = 50
_MOST_RELATED = 5
_LONGEST_CHAIN = 100


def list_entries(memory: Memory, request: ListRequest) -> Listing:
    """List entries by their last update, less superseded ones and closed todos."""
    scope = scope_of(memory, request, request.scope).settle()
    index = memory.index

    def read() -> Listing:
        state, notices = scope.health()
        relations = scope.relations
        filters = scope.filters(request)
        oldest = request.order == "oldest"
        keys, total = index.terms.newest(filters, request.limit, request.offset, reverse=oldest)
        entries = [Summary(**summary_fields(scope, relations, each)) for each in index.skim(keys)]
        return Listing(entries=entries, total=total, state=state, notices=notices)

    return index.consistently(read)


def list_tags(memory: Memory, request: Selection) -> Tags:
    """Count the entries that have each tag."""
    scope = scope_of(memory, request, request.scope).settle()
    state, notices = scope.health()
    counts = memory.index.terms.facet(scope.filters(request), "tag")
    return Tags(tags=counts, state=state, notices=notices)


def show(memory: Memory, request: EntryRequest) -> Detail:
    """Read one entry, with its versions, its backlinks and the entries related to it."""
    scope = scope_of(memory, request).settle()
    stored = current(scope, request.id)
    relations = scope.relations
    vault = scope.by_key[stored.vault]
    chain = relations.chain(stored.key)
    notes = scope.current([each for each in scope.context if each.holds_notes])
    others = replace(notes, without={*relations.superseded_by, *chain})
    problems = memory.index.catalog.problems(vault.key, stored.path)
    return Detail(
        **summary_fields(scope, relations, stored),
        **content_fields(stored.entry),
        chain=scope.references(chain[-_LONGEST_CHAIN:]) if len(chain) > 1 else [],
        backlinks=scope.references(_backlinks(scope, stored, others)),
        related=scope.references(
            related(memory.index, stored, others, _MOST_RELATED, memory.meaning.library())
        ),
        warnings=[
            *(f"line {each.line}: {each.cause}" for _, each in problems),
            *(cause for source, cause in relations.problems if source.key == stored.key),
        ],
    )


def current(scope: Scope, wanted: str) -> Stored:
    """An entry with its body as it is on disk at this moment, less any credentials."""
    stored = scope.locate(wanted)
    vault = scope.by_key[stored.vault]
    if scope.memory.indexer.tracked(vault).trouble:
        raise UnavailableError(" ".join(scope.health()[1]))
    if vault.layout.many_per_file:
        return stored
    try:
        content, status = vault.read(stored.path)
    except FileNotFoundError:
        scope.memory.indexer.look_at(vault, stored.path)
        raise NotFoundError(f"{wanted!r} has been deleted or moved. Search for it.") from None
    except UnreadableError as error:
        raise UnavailableError(f"{scope.path_of(stored)}: {error}.") from error
    text = vault.source(stored.path, content, status.st_mtime).text
    if digest(text) != stored.entry.version:
        scope.memory.indexer.wrote(vault, stored.path)
        stored = scope.settle().locate(wanted)
    if digest(text) == stored.entry.version:  # the index leaves out a template's guidance
        body = read_note(text).body.rstrip()
        stored.entry.body = body if body == stored.entry.body else redact(body)[0]
    return stored


def _backlinks(scope: Scope, stored: Stored, others: Filters) -> list[int]:
    entry = stored.entry
    names = [mark("link", name) for name in (entry.name or entry.id, *entry.aliases)]
    # A link by file name means a file of its own vault, unless the name is an id.
    vaults = others.vaults if entry.id == (entry.name or entry.id) else [stored.vault]
    linking = replace(others, vaults=vaults, marks=[names])
    terms = scope.memory.index.terms
    return terms.newest(linking, _MOST_BACKLINKS)[0]
