"""Forget an entry, restore it, or purge it."""

import msgspec

from memd.entries.times import format_time, now
from memd.errors import ConflictError, NotFoundError
from memd.host import files
from memd.index.records import Stored
from memd.memory import staleness
from memd.memory.core import Memory
from memd.memory.reads.browsing import current
from memd.memory.relations import spellings
from memd.memory.requests import Breadth, EntryRequest, InVault
from memd.memory.scope import Scope, scope_of
from memd.memory.views import Written
from memd.memory.writes.revising import entry_from, own_bytes, own_source
from memd.memory.writes.writing import announce, publish
from memd.vaults.trash import Discarded
from memd.vaults.vault import Vault

_ERASED_AT_ONCE = 1000  # entries; a larger index takes over a second
_MOST_LISTED = 200


class ForgetRequest(EntryRequest, kw_only=True):
    """With `purge`, the entry cannot be restored."""

    purge: bool = False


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
    purged: bool = False
    erasing: bool = False  # the index still has traces of it, until `wait` returns
    in_git_history: bool = False


class Trashed(msgspec.Struct):
    """What can be restored, newest first."""

    entries: list[Forgotten]


def forget(memory: Memory, request: ForgetRequest) -> Forgotten:
    """Take an entry out of its vault and into memd's trash, or with `purge` out of memd."""
    scope = scope_of(memory, request).settle()
    in_trash = _in_trash(scope, request.id) if request.purge else []
    if in_trash and not scope.candidates(request.id):
        vault, discarded = in_trash[0]
    else:
        stored = current(scope, request.id)
        vault = scope.by_key[stored.vault]
        discarded = _discard(scope, vault, stored, keep=not request.purge)
    forgotten = _forgotten(vault, discarded)
    if request.purge:
        forgotten.purged = True
        _purge(memory, vault, discarded)
        forgotten.erasing = memory.eraser.is_pending
        forgotten.in_git_history = _is_in_git(memory, vault, discarded)
    return forgotten


def restore(memory: Memory, request: EntryRequest) -> Written:
    """Put a forgotten entry back as it was."""
    scope = scope_of(memory, request)
    for vault, discarded in _in_trash(scope, request.id):
        memory.indexer.require_available(vault)
        text = own_source(vault, discarded.path, discarded.content).text
        if not publish(vault, discarded.path, text):
            raise ConflictError(f"{vault.root / discarded.path} exists again. Move it first.")
        memory.trash.remove(discarded)
        entry = entry_from(vault, discarded.path, discarded.content)
        return announce(scope, vault, discarded.path, entry, "restore", is_new=False)[0]
    raise NotFoundError(f"{request.id!r} is not in the trash. `memctl restore` lists what is.")


def list_trash(memory: Memory, request: TrashRequest) -> Trashed:
    """List the forgotten entries that can be restored."""
    found = _in_trash(scope_of(memory, request, request.scope), None)[:_MOST_LISTED]
    return Trashed([_forgotten(vault, discarded) for vault, discarded in found])


def _discard(scope: Scope, vault: Vault, stored: Stored, *, keep: bool) -> Discarded:
    memory, entry = scope.memory, stored.entry
    file = vault.writable(stored.path)
    discarded = Discarded(
        id=entry.id,
        title=entry.title,
        vault_path=vault.path,
        path=stored.path,
        forgotten=now(),
        content=b"",
    )

    def cut(content: bytes) -> bytes:
        source = own_source(vault, stored.path, content)
        start, end = vault.layout.span(source, entry.id)
        discarded.content = own_bytes(source.text[start:end])
        if keep:  # first, so that a crash leaves two copies and not none
            memory.trash.put(discarded)
        return own_bytes(source.text[:start] + source.text[end:])

    try:
        if vault.layout.many_per_file:
            files.rewrite(file, cut)
        else:
            with files.locked(file.parent):
                cut(file.read_bytes())
                files.remove(file)
    except OSError:
        memory.trash.remove(discarded)
        raise
    # No title in the commit's message: a purge could not take it out again.
    announce(
        scope,
        vault,
        stored.path,
        msgspec.structs.replace(entry, title="an entry"),
        "forget",
        is_new=False,
    )
    return discarded


def _purge(memory: Memory, vault: Vault, discarded: Discarded) -> None:
    """Erase every copy that memd keeps."""
    memory.eraser.request()
    for other in memory.trash.find(discarded.id):
        if other.vault_path == vault.path:
            memory.trash.remove(other)
    entry = entry_from(vault, discarded.path, discarded.content)
    staleness.forget_baselines(memory, vault, entry)
    is_small = memory.index.terms.size <= _ERASED_AT_ONCE
    memory.eraser.finish(None if is_small or not memory.in_daemon else 0)


def _is_in_git(memory: Memory, vault: Vault, discarded: Discarded) -> bool:
    own_lines = discarded.content.decode(errors="replace").splitlines()
    return memory.sync.history_holds(
        vault.root / discarded.path, max(own_lines, key=len, default="")
    )


def _in_trash(scope: Scope, wanted: str | None) -> list[tuple[Vault, Discarded]]:
    vaults = {vault.path: vault for vault in scope.vaults}
    name, _, bare = (wanted or "").partition(":")
    if bare and (named := {path: vault for path, vault in vaults.items() if vault.name == name}):
        vaults, wanted = named, bare
    found = [
        (vaults[each.vault_path], each)
        for entry_id in (spellings(wanted) if wanted else [None])
        for each in scope.memory.trash.find(entry_id)
        if each.vault_path in vaults
    ]
    return sorted(found, key=lambda each: each[1].forgotten, reverse=True)


def _forgotten(vault: Vault, discarded: Discarded) -> Forgotten:
    return Forgotten(
        id=discarded.id,
        vault=vault.name,
        title=discarded.title,
        path=f"{vault.path}/{discarded.path}",
        forgotten=format_time(discarded.forgotten),
    )
