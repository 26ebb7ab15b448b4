"""Add an entry. The call returns once the file is durable; indexing and git follow."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Annotated

import msgspec

from memd.access.authors import author_for
from memd.access.destination import destination
from memd.access.drafts import cleaned, from_checkout, replace_handles
from memd.access.reader import Reader
from memd.access.recent import RecentWrite
from memd.access.redactor import Redactor
from memd.access.replies import Reference, Written
from memd.access.requests import Request
from memd.access.scope import Scope, keys_of, scope_of
from memd.access.view import View
from memd.access.writer import Writer, publish
from memd.entries.model import Draft, Entry, gist
from memd.entries.times import format_time, now
from memd.errors import InvalidError
from memd.index.filters import Filters
from memd.index.records import Stored
from memd.retrieval.similarity import is_near_copy, near_copies, term_set
from memd.retrieval.subjects import same_subject
from memd.retrieval.versions import bare, targets_of
from memd.vaults.formats.protocol import Source
from memd.vaults.standing import approve
from memd.vaults.vault import Vault

_MOST_SIMILAR = 5
_RECENT_COMPARED = 50
_SEARCHES = ThreadPoolExecutor(thread_name_prefix="similar")


class AddRequest(Draft, kw_only=True, forbid_unknown_fields=True):
    """A new entry, and where it goes: `vault`, else `global`, else the project of `cwd`."""

    cwd: str | None = None
    vault: str | None = None
    is_global: bool = msgspec.field(default=False, name="global")
    allow_secrets: bool = False
    by_meaning: Annotated[
        bool, msgspec.Meta(description="Also name an entry on the same subject, which is slower")
    ] = False


def add(writer: Writer, request: AddRequest) -> Written:
    """Write a new entry. Writing the same one again returns the first."""
    origin = Request(cwd=request.cwd)
    scope = scope_of(writer.store, origin)
    draft = msgspec.convert(request, Draft, from_attributes=True)
    draft.evidence = [from_checkout(scope, origin, each) for each in draft.evidence]
    draft, redacted = checked(draft, allow_secrets=request.allow_secrets)
    replace_handles(writer.reader, scope, draft)
    vault = destination(writer.store, scope, named=request.vault, is_global=request.is_global)
    return add_to(writer, scope, vault, draft, redacted, by_meaning=request.by_meaning)


def checked(draft: Draft, *, allow_secrets: bool = False) -> tuple[Draft, Redactor]:
    """Return a draft that is fit to write, and what was redacted from it."""
    draft, redacted = cleaned(draft, allow_secrets=allow_secrets)
    if not draft.title and not any(map(str.isalnum, draft.body)):
        raise InvalidError("there is nothing to remember. Give a `title`, a `body` or both.")
    return draft, redacted


def add_to(
    writer: Writer,
    scope: Scope,
    vault: Vault,
    draft: Draft,
    redacted: Redactor,
    *,
    by_meaning: bool = False,
) -> Written:
    """Write a checked draft into a vault."""
    draft.author = draft.author or author_for(scope, vault)
    placements = vault.layout.placements(vault.root, draft, now())
    return redacted.report(write_once(writer, scope, vault, placements, by_meaning=by_meaning))


def write_once(
    writer: Writer,
    scope: Scope,
    vault: Vault,
    placements: Iterator[tuple[str, str]],
    *,
    by_meaning: bool = False,
) -> Written:
    """Write an entry at the first of its placements that is free, unless the vault has it."""
    if vault.key not in scope.by_key:
        scope = scope.narrowed([vault, *scope.vaults])
    writer.reader.indexer.require_available(vault)
    path, text = next(placements)
    entry = _entry_in(vault, path, text)
    content_gist, terms = gist(entry), term_set(entry)
    with writer.recent.lock(content_gist):
        if copy := _existing_copy(writer, scope, vault, content_gist):
            return Written.of(vault, copy.path, copy.entry, duplicate=True)
        missing = list(_missing_targets(writer, scope, entry))
        if by_meaning and writer.reader.meaning.vectors(wait_for_load=True):
            writer.reader.settle(scope)  # later, it would wait for this entry's own indexing too
        # The searches run while this thread waits for the disk.
        searches = [_SEARCHES.submit(_similar, writer, scope, terms, entry)]
        if by_meaning:
            new = Stored(0, vault.key, path, entry, None)
            searches.append(_SEARCHES.submit(_on_same_subject, writer.reader, scope, new))
        while not publish(vault, path, text):
            path, text = next(placements)
            entry = _entry_in(vault, path, text)
        approve(vault, entry.id, [*entry.supersedes, *entry.resolves], writer.store.registry)
        written, request = writer.announce(scope, vault, path, entry)
        writer.recent.add(
            content_gist, RecentWrite(vault.key, entry.id, entry.title, terms, request)
        )
    others = {(each.id, each.vault): each for search in searches for each in search.result()}
    others.pop((entry.id, vault.name), None)
    written.similar = list(others.values())[-_MOST_SIMILAR:]
    written.warnings = missing + written.warnings
    return written


def _entry_in(vault: Vault, path: str, text: str) -> Entry:
    return vault.layout.parse(Source(vault.root, path, text, format_time(now()))).entries[0]


def _existing_copy(writer: Writer, scope: Scope, vault: Vault, content_gist: str) -> Stored | None:
    """The current entry of a vault with this gist. Only a likely duplicate waits for the index."""
    reader = writer.reader
    may_exist = not reader.in_daemon or writer.recent.holds(vault.key, content_gist)
    if not (may_exist or reader.indexer.index.catalog.with_gist(vault.key, content_gist)):
        return None
    with reader.view(scope) as view:
        copies = view.whole(
            set(view.index.catalog.with_gist(vault.key, content_gist)) - view.relations.retired
        )
    return next((each for each in copies if os.path.exists(scope.path_of(each))), None)


def _similar(writer: Writer, scope: Scope, terms: frozenset[str], entry: Entry) -> list[Reference]:
    notes = [vault for vault in scope.context if vault.holds_notes]
    done = {vault.key: writer.reader.indexer.tracked(vault).done for vault in notes}
    writer.recent.drop(lambda write: write.request <= done.get(write.vault, 0))
    found = {
        (write.vault, write.id): write.title
        for write in writer.recent.all()[-_RECENT_COMPARED:]
        if write.vault in done and is_near_copy(terms, write.terms)
    }
    with writer.reader.peek(scope) as view:
        for each in near_copies(view.index, entry, terms, Filters(keys_of(notes))):
            relations = view.relations  # they are slow after a commit, so wait for a candidate
            if not (
                each.key in relations.retired or relations.shadowed.hides(each.vault, each.key)
            ):
                found[each.vault, each.entry.id] = each.entry.title
    return [
        Reference(entry_id, scope.by_key[vault].name, title)
        for (vault, entry_id), title in found.items()
        if entry_id not in entry.supersedes
    ]


def _on_same_subject(reader: Reader, scope: Scope, new: Stored) -> list[Reference]:
    if (vectors := reader.meaning.vectors()) is None:
        return []
    with reader.peek(scope) as view:
        notes = view.current([vault for vault in scope.context if vault.holds_notes])
        found = same_subject(view.index, new, notes, vectors)
        named = {bare(target.rpartition(":")[2]) for _, target in targets_of(new.entry)}
        return view.references([found.key]) if found and bare(found.entry.id) not in named else []


def _missing_targets(writer: Writer, scope: Scope, entry: Entry) -> Iterator[str]:
    def exists(target: str, open_view: Callable[[Scope], AbstractContextManager[View]]) -> bool:
        with open_view(scope) as view:
            return bool(view.candidates(target))

    reader = writer.reader
    for target in (*entry.supersedes, *entry.resolves):
        is_recent = any(write.id == target for write in writer.recent.all())
        if not (is_recent or exists(target, reader.peek) or exists(target, reader.view)):
            yield f"no entry has the id {target!r}, so nothing was superseded or resolved by it"
