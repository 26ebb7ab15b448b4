"""Close a todo. A closed todo names itself under `resolves`, so no other entry is needed."""

from memd.access.destination import ensure_vault
from memd.access.redactor import Redactor
from memd.access.replies import Written, content_fields
from memd.access.requests import EntryRequest
from memd.access.scope import Scope, scope_of
from memd.access.writer import Writer
from memd.entries.markdown import shorten
from memd.entries.model import MAX_TITLE, Draft, Revision
from memd.errors import InvalidError
from memd.index.records import Stored
from memd.memory.add import add_to
from memd.memory.edit import revise
from memd.memory.replace import takes_relations
from memd.retrieval.versions import bare
from memd.vaults import discovery


class DoneRequest(EntryRequest, kw_only=True):
    """A todo. With `undo`, it is opened again."""

    undo: bool = False


def done(writer: Writer, request: DoneRequest) -> Written:
    """Close a todo, so that it leaves lists and briefings. A search still finds it."""
    scope = scope_of(writer.store, request)
    with writer.reader.entry_to_change(scope, request.id) as (view, todo):
        closers = view.whole([each.key for each in view.relations.resolved_by.get(todo.key, [])])
    entry, vault = todo.entry, scope.by_key[todo.vault]
    if entry.type != "todo":
        raise InvalidError(
            f"{entry.id} has the type {entry.type!r}, and only a todo can be closed. "
            "Supersede or forget it."
        )
    if request.undo:
        for closer in closers:
            rest = [each for each in closer.entry.resolves if not _names(each, todo)]
            revise(writer, scope, closer, closer.entry.version, Revision(resolves=rest))
    elif not closers and takes_relations(vault):
        _close(writer, scope, todo)
    elif not closers:
        _close_from_outside(writer, scope, todo)
    scope = scope_of(writer.store, request).narrowed([vault])
    with writer.reader.entry(scope, entry.id) as (view, todo):
        is_unchanged = bool(closers) != request.undo
        return Written(**view.summary(todo), **content_fields(todo.entry), duplicate=is_unchanged)


def _names(target: str, stored: Stored) -> bool:
    return bare(stored.entry.id) in {bare(target), bare(target.partition(":")[2])}


def _close(writer: Writer, scope: Scope, stored: Stored) -> None:
    entry = stored.entry
    revise(writer, scope, stored, entry.version, Revision(resolves=[*entry.resolves, entry.id]))


def _close_from_outside(writer: Writer, scope: Scope, todo: Stored) -> None:
    """Close a todo whose format has no `resolves`, by a private todo that is closed itself."""
    project = scope.project if scope.by_key[todo.vault].project else None
    vault = ensure_vault(writer.store, scope, discovery.private_vault(writer.store.places, project))
    title = shorten(f"Done: {todo.entry.title}", MAX_TITLE)
    draft = Draft(title=title, type="todo", resolves=[todo.entry.id])
    written = add_to(writer, scope, vault, draft, Redactor())
    scope = scope.narrowed([vault])
    _close(writer, scope, writer.reader.find(scope, written.id))
