"""Move an entry to another vault, or keep a turn of a conversation as a note.

The new copy is durable before the old one goes, so a crash leaves two and never none. Running
the move again then finishes it.
"""

import os
import posixpath
from collections.abc import Iterator
from typing import Annotated

import msgspec
from msgspec import Meta

from memd.access.authors import author_for
from memd.access.destination import destination
from memd.access.replies import Written
from memd.access.requests import Request
from memd.access.scope import Scope, keys_of, scope_of
from memd.access.view import View
from memd.access.writer import (
    Writer,
    entry_from,
    own_bytes,
    publish,
    read_own_entry,
    read_own_source,
)
from memd.entries import splice
from memd.entries.header import read_note
from memd.entries.model import Draft, Entry
from memd.entries.redaction import find_secrets
from memd.entries.references import with_references
from memd.entries.times import parse_time
from memd.entries.turns import prompt_and_reply
from memd.entries.verbatim import shown
from memd.errors import ConflictError, InvalidError, MemdError
from memd.host import files
from memd.index.filters import Filters
from memd.index.records import Stored, mark
from memd.memory.add import add_to, checked
from memd.memory.edit import replace_text
from memd.memory.forget import discard
from memd.memory.replace import takes_relations
from memd.retrieval.versions import bare, targets_of
from memd.vaults.formats.markdown import stem
from memd.vaults.standing import approve
from memd.vaults.trash import Departure
from memd.vaults.vault import Vault


class MoveRequest(Request, kw_only=True):
    """An entry, and where it goes: `vault`, else `global`, else the project of `cwd`."""

    id: Annotated[str, Meta(min_length=1, max_length=4096)]
    vault: str | None = None
    is_global: bool = msgspec.field(default=False, name="global")
    title: Annotated[str, Meta(description="For a note that is made from a turn")] = ""
    type: Annotated[str, Meta(description="For a note that is made from a turn")] = ""
    allow_secrets: bool = False


def move(writer: Writer, request: MoveRequest) -> Written:
    """Move an entry with its id, links and baseline. A turn is copied into a new note."""
    scope = scope_of(writer.store, Request(cwd=request.cwd))
    target = destination(writer.store, scope, named=request.vault, is_global=request.is_global)
    others = [vault for vault in scope.vaults if vault.key != target.key]
    scope = scope.narrowed([target, *others])
    with writer.reader.view(scope.narrowed(others)) as view:
        is_outside = bool(view.candidates(request.id))
    stored = writer.reader.find(scope.narrowed(others) if is_outside else scope, request.id)
    if not scope.by_key[stored.vault].holds_notes:
        return _keep_turn(writer, scope, stored.entry, target, request)
    if request.title or request.type:
        raise InvalidError("`title` and `type` are for a turn. To change a note, edit it.")
    if not is_outside:
        raise InvalidError(f"{stored.entry.id} is in {target.name} already. Name another vault.")
    return _move_note(writer, scope, stored, target, allow_secrets=request.allow_secrets)


def _keep_turn(
    writer: Writer, scope: Scope, turn: Entry, target: Vault, request: MoveRequest
) -> Written:
    prompt, reply = prompt_and_reply(turn.body)
    quoted = "\n".join(f"> {line}".rstrip() for line in reply.splitlines())
    draft = Draft(
        title=request.title or turn.title,
        body=f"{prompt}\n\n{quoted}",
        type=request.type,
        links=[turn.id] if takes_relations(target) else [],
    )
    return add_to(writer, scope, target, *checked(draft))


def _move_note(
    writer: Writer, scope: Scope, stored: Stored, target: Vault, *, allow_secrets: bool
) -> Written:
    vault, before = scope.by_key[stored.vault], stored.entry
    staleness = writer.reader.staleness
    writer.reader.indexer.require_available(target)
    own = read_own_entry(vault, stored).text
    if not allow_secrets and find_secrets(shown(own)):
        raise InvalidError(
            f"{before.id} holds a credential, which the move would take to {target.name}. "
            "Remove it, or give `--allow-secrets`."
        )
    path, text = _placement(vault, stored, own, target)
    if not before.author and (author := author_for(scope, target)):
        text = splice.set_fields(text, {"author": author})
    after = entry_from(target, path, own_bytes(text))
    with writer.reader.view(scope) as view:
        referrers, warnings = _referrers(view, stored), list(_versions_left(view, stored, target))
        in_force = _replacing(view, stored)
        is_copied = _is_copied(view, target, path, text, after)
    staleness.ask_git(scope, [stored])  # the baseline must be known while the file is in place
    staleness.keep_baseline(scope.project, (vault, stored.path, before), (target, path, after))
    if not (is_copied or publish(target, path, text)):
        raise ConflictError(f"{target.root / path} exists. Forget or rename one of the two.")
    if not vault.may_be_cloned:
        approve(target, after.id, [*after.supersedes, *after.resolves], writer.store.registry)
    written, _ = writer.announce(scope, target, path, after, "move", is_new=False)
    try:
        discard(writer, scope, stored, Departure(target.path, after.id), expected=own_bytes(own))
    except MemdError, OSError:
        if not (is_copied or target.layout.many_per_file) and (vault.root / stored.path).exists():
            files.remove(target.writable(path))
            writer.announce(scope, target, path, after, "forget", is_new=False)
        raise
    for each in in_force:  # what replaced the entry here goes on replacing it there
        spelt = [t for _, t in targets_of(each.entry) if bare(t) == bare(after.id)] or [after.id]
        approve(scope.by_key[each.vault], each.entry.id, spelt, writer.store.registry)
    written.warnings += [*warnings, *_follow(writer, scope, referrers, stored, after.id)]
    return written


def _placement(vault: Vault, stored: Stored, own: str, target: Vault) -> tuple[str, str]:
    """The entry's path and text in the target vault. A note keeps its name and its bytes."""
    entry, layout = stored.entry, target.layout
    name = entry.id if vault.layout.many_per_file else stem(stored.path)
    path = posixpath.join(layout.inbox, f"{name}.md")
    if vault.layout.many_per_file or not takes_relations(target):
        draft = msgspec.convert(entry, Draft, from_attributes=True)
        draft.author = "" if layout.many_per_file else draft.author
        created = parse_time(entry.created)
        if layout.many_per_file:
            return next(layout.placements(target.root, draft, created))
        return path, layout.render(draft, name, created)
    if target.format != "jotbook" or vault.format == "jotbook":
        return path, own
    # Other formats imply these from the text and the file, whereas Jotbook requires them.
    note = read_note(shown(own))
    implied = {key: getattr(entry, key) for key in ("type", "title", "tags", "created", "updated")}
    fields = {key: value for key, value in implied.items() if value and key not in note.fields}
    return path, splice.set_fields(own, {"id": name, **fields})


def _is_copied(view: View, target: Vault, path: str, text: str, entry: Entry) -> bool:
    """Whether an interrupted move has written the new copy already."""
    if target.layout.many_per_file:
        return bool(view.index.keys_with_ids([entry.id], [target.key]))
    return os.path.isfile(target.root / path) and target.read(path)[0] == own_bytes(text)


def _referrers(view: View, stored: Stored) -> list[Stored]:
    """The entries that supersede, resolve or link to this one."""
    entry, relations = stored.entry, view.relations
    vaults = keys_of(filter(takes_relations, view.scope.context))
    names = (entry.name or entry.id, f"{view.scope.by_key[stored.vault].name}:{entry.id}")
    linking = Filters(vaults, [[mark("link", name) for name in names]], shadowed=relations.shadowed)
    keys = set(view.index.terms.every(linking))
    keys.update(each.key for each in _replacing(view, stored))
    return view.whole(keys - {stored.key})


def _replacing(view: View, stored: Stored) -> list[Stored]:
    """The other entries that supersede or resolve this one, with effect."""
    edges = (view.relations.superseded_by, view.relations.resolved_by)
    keys = {each.key for edge in edges for each in edge.get(stored.key, [])}
    return view.index.entries(sorted(keys - {stored.key}))


def _versions_left(view: View, stored: Stored, target: Vault) -> Iterator[str]:
    """Warnings for the related entries that some project will no longer see beside this one."""
    relations, by_key = view.relations, view.scope.by_key
    for older in view.index.entries(relations.supersedes.get(stored.key, [])):
        if target.project and by_key[older.vault].project not in {None, target.project}:
            yield f"it no longer supersedes {older.entry.id}, which stays in another project"
    for newer in relations.superseded_by.get(stored.key, []):
        if by_key[newer.vault].project not in {None, target.project}:
            yield f"it counts as current in other projects, unless you move {newer.id} too"


def _follow(
    writer: Writer, scope: Scope, referrers: list[Stored], moved: Stored, new_id: str
) -> Iterator[str]:
    """Rewrite the references that the move has broken. Yields a warning for each that fails."""
    old = bare(moved.entry.id)
    broken = {f"{scope.by_key[moved.vault].name}:{old}", old} - {bare(new_id)}

    def follow(text: str) -> str:
        return with_references(text, lambda name: new_id if bare(name) in broken else name)

    for stored in referrers:
        entry, vault = stored.entry, scope.by_key[stored.vault]
        try:
            text = read_own_source(vault, stored.path).text
            if follow(text) != text:
                replace_text(writer, scope, stored, entry.version, lambda old: follow(old.text))
        except (MemdError, OSError) as error:
            yield f"{entry.id} still refers to its old place: {error}"
