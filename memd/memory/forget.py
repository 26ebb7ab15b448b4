"""Forget an entry, restore it, or purge it."""

from typing import Annotated

import msgspec

from memd.access.handles import handle_of, is_handle
from memd.access.replies import Written
from memd.access.requests import Breadth, EntryRequest, InVault
from memd.access.rescue import rescue_orphans
from memd.access.scope import Scope, scope_of
from memd.access.store import Store
from memd.access.writer import Writer, entry_from, own_bytes, own_source, publish
from memd.entries.times import format_time
from memd.errors import ConflictError, MemdError, NotFoundError
from memd.host import files
from memd.index.records import Stored
from memd.memory.purge import Purged, is_in_git, purge
from memd.retrieval.versions import spellings
from memd.vaults.formats.journal import Journal, Place
from memd.vaults.trash import Departure, Discarded, Trash
from memd.vaults.vault import Vault

_MOST_LISTED = 200


class ForgetRequest(EntryRequest, kw_only=True):
    """With `purge`, the entry cannot be restored."""

    purge: bool = False


class RestoreRequest(EntryRequest, kw_only=True):
    """Without `version`, the entry that was last forgotten under this id."""

    version: Annotated[str, msgspec.Meta(description="As listed in the trash")] | None = None


class TrashRequest(InVault, kw_only=True):
    """Whose forgotten entries to list."""

    scope: Breadth = "both"


class Forgotten(msgspec.Struct, kw_only=True):
    """An entry that is gone from its vault."""

    id: str
    vault: str
    title: str
    path: str
    forgotten: str
    version: str
    purged: bool = False
    erasing: bool = False  # the index still has traces of it, until `wait` returns
    in_git_history: bool = False


class Trashed(msgspec.Struct):
    """What can be restored, newest first."""

    entries: list[Forgotten]


def forget(writer: Writer, request: ForgetRequest) -> Forgotten:
    """Move an entry, or a whole conversation, into memd's trash, or with `purge` out of memd."""
    if request.purge:
        rescue_orphans(writer.store)
    scope = scope_of(writer.store, request)
    in_trash = _in_trash(writer.store, scope, request.id) if request.purge else []
    with writer.reader.view(scope) as view:
        is_entry = bool(view.candidates(request.id))
    records = [] if is_entry else _discard_conversation(writer, request)
    in_trash = records + in_trash
    if in_trash and not is_entry:
        vault, discarded = in_trash[0]
    else:
        stored = writer.reader.find(scope, request.id)
        vault = scope.by_key[stored.vault]
        discarded = discard(writer, scope, stored)
    forgotten = _forgotten(vault, discarded)
    if request.purge:
        entry = entry_from(vault, discarded.path, discarded.content)
        purged = Purged(vault, discarded.path, discarded.id, entry, discarded.content)
        purge(writer, purged)
        for other, record in records[1:]:  # its parts in other projects
            purge(writer, purged._replace(vault=other, path=record.path, content=record.content))
        forgotten.purged = True
        forgotten.erasing = writer.eraser.is_pending
        forgotten.in_git_history = is_in_git(writer, purged)
    return forgotten


def restore(writer: Writer, request: RestoreRequest) -> Written:
    """Put a forgotten entry back as it was, and where it was."""
    rescue_orphans(writer.store)
    scope = scope_of(writer.store, request)
    for vault, discarded in _in_trash(writer.store, scope, request.id):
        if request.version not in {None, discarded.version}:
            continue
        writer.reader.indexer.require_available(vault)
        try:
            _put_back(writer.store.trash, vault, discarded)
        except FileExistsError:
            message = f"{vault.root / discarded.path} exists again. Move it first."
            raise ConflictError(message) from None
        writer.store.trash.remove(discarded)
        entry = entry_from(vault, discarded.path, discarded.content)
        return writer.announce(scope, vault, discarded.path, entry, "restore", is_new=False)[0]
    version = f" at version {request.version}" if request.version else ""
    raise NotFoundError(
        f"{request.id!r} is not in the trash{version}. `memctl restore` lists what is."
    )


def list_trash(store: Store, request: TrashRequest) -> Trashed:
    """List the forgotten entries that can be restored."""
    rescue_orphans(store)
    found = _in_trash(store, scope_of(store, request), None)[:_MOST_LISTED]
    return Trashed([_forgotten(vault, discarded) for vault, discarded in found])


def discard(
    writer: Writer,
    scope: Scope,
    stored: Stored,
    moved_to: Departure | None = None,
    *,
    expected: bytes | None = None,
) -> Discarded:
    """Move an entry into the trash. If `expected` is given, its text must still be that."""
    vault, entry = scope.by_key[stored.vault], stored.entry
    file = vault.writable(stored.path)
    discarded = Discarded.of(vault, stored.path, entry, b"")  # `cut` fills in the content
    discarded.moved_to = moved_to

    def cut(content: bytes) -> bytes:
        source = own_source(vault, stored.path, content)
        start, end = vault.layout.span(source, entry.id)
        discarded.content = own_bytes(source.text[start:end])
        if expected not in {None, discarded.content}:
            raise ConflictError(f"{entry.id} was changed meanwhile. Try again.")
        if isinstance(vault.layout, Journal):
            discarded.place = vault.layout.place_of(source, (start, end))
        writer.store.trash.put(discarded)  # first, so that a crash leaves two copies and not none
        return own_bytes(source.text[:start] + source.text[end:])

    try:
        if vault.layout.many_per_file:
            files.rewrite(file, cut)
        else:
            with files.locked(file.parent):
                cut(file.read_bytes())
                files.move(file, writer.store.trash.file_of(discarded))
    except OSError, MemdError:
        if file.exists():
            writer.store.trash.remove(discarded)
        raise
    # The commit's message omits the title, since a purge cannot change a commit once it is pushed.
    untitled = msgspec.structs.replace(entry, title="an entry")
    writer.announce(scope, vault, stored.path, untitled, "forget", is_new=False)
    return discarded


def _discard_conversation(writer: Writer, request: ForgetRequest) -> list[tuple[Vault, Discarded]]:
    """Discard a conversation's records, in every project that it passed through."""
    scope = scope_of(writer.store, request, "all")
    with writer.reader.view(scope) as view:
        turns = view.index.matching(view.turns_of(request.id))
        first_turns = {(turn.vault, turn.path): turn for turn in turns}  # the oldest comes last
    return [_discard_record(writer, scope, turn) for turn in first_turns.values()]


def _discard_record(writer: Writer, scope: Scope, turn: Stored) -> tuple[Vault, Discarded]:
    """Move a whole record to the trash, under the id of its conversation."""
    vault = scope.by_key[turn.vault]
    file = vault.writable(turn.path)
    with files.locked(file.parent):
        discarded = Discarded.of(vault, turn.path, turn.entry, file.read_bytes())
        discarded.id = turn.entry.conversation
        writer.store.trash.put(discarded)
        files.remove(file)
    writer.reader.indexer.wrote(vault, turn.path)
    return vault, discarded


def _put_back(trash: Trash, vault: Vault, discarded: Discarded) -> None:
    """Raises FileExistsError rather than replace another file."""
    layout, file = vault.layout, vault.writable(discarded.path)
    files.make_folder(file.parent)
    entry = own_source(vault, discarded.path, discarded.content).text
    if isinstance(layout, Journal):

        def insert(content: bytes) -> bytes:
            journal = own_source(vault, discarded.path, content)
            return own_bytes(layout.with_entry(journal, entry, discarded.place or Place()))

        files.append(file, b"")
        files.rewrite(file, insert)
    elif trash.file_of(discarded).exists():
        files.move(trash.file_of(discarded), file)
    elif not publish(vault, discarded.path, entry):
        raise FileExistsError(file)


def _in_trash(store: Store, scope: Scope, wanted: str | None) -> list[tuple[Vault, Discarded]]:
    vaults = {vault.path: vault for vault in scope.vaults}
    name, _, bare = (wanted or "").partition(":")
    if bare and (named := {path: vault for path, vault in vaults.items() if vault.name == name}):
        vaults, wanted = named, bare
    found = [
        (vaults[each.vault_path], each)
        for entry_id in (spellings(wanted) if wanted else [None])
        for each in store.trash.find(entry_id)
        if each.vault_path in vaults and not each.moved_to
    ]
    if wanted and not found and is_handle(wanted):
        every = _in_trash(store, scope, None)
        return [(vault, each) for vault, each in every if handle_of(vault, each.id) == wanted]
    return sorted(found, key=lambda each: each[1].forgotten, reverse=True)


def _forgotten(vault: Vault, discarded: Discarded) -> Forgotten:
    return Forgotten(
        id=discarded.id,
        vault=vault.name,
        title=discarded.title,
        path=f"{vault.path}/{discarded.path}",
        forgotten=format_time(discarded.forgotten),
        version=discarded.version,
    )
