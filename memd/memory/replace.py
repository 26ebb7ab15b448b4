"""Settle a pair of entries on one subject: one replaces the other, or the two are merged."""

from typing import Annotated

from msgspec import Meta

from memd.access.remarks import how_to_restore
from memd.access.replies import Written
from memd.access.requests import Breadth, InVault
from memd.access.scope import Scope, scope_of
from memd.access.writer import Writer
from memd.entries.model import Entry
from memd.errors import ConflictError, InvalidError
from memd.index.records import Stored
from memd.memory.edit import EditRequest, edit, edit_keeping
from memd.memory.forget import discard
from memd.vaults.formats.read_only import ReadOnly
from memd.vaults.vault import Vault


class PairRequest(InVault, kw_only=True):
    """The entry `id` gives way to the entry `by`."""

    id: Annotated[str, Meta(min_length=1, max_length=4096)]
    by: Annotated[str, Meta(min_length=1, max_length=4096)]
    scope: Breadth = "both"


def replace(writer: Writer, request: PairRequest) -> Written:
    """Make `by` supersede `id`. A journal entry cannot, so there `id` goes to the trash."""
    return _settle(writer, request, merging=False)


def merge(writer: Writer, request: PairRequest) -> Written:
    """Give `by` the text, tags and evidence of `id` that it lacks, and make it replace `id`."""
    return _settle(writer, request, merging=True)


def is_editable(vault: Vault) -> bool:
    """Whether memd may change the entries of a vault."""
    return vault.holds_notes and not isinstance(vault.layout, ReadOnly)


def takes_relations(vault: Vault) -> bool:
    """Whether memd can write `supersedes` and `resolves` into the entries of a vault."""
    return is_editable(vault) and not vault.layout.many_per_file


def _settle(writer: Writer, request: PairRequest, *, merging: bool) -> Written:
    scope = scope_of(writer.store, request)
    old, new = _both(writer, scope, request)
    vault, entry = scope.by_key[new.vault], new.entry
    change = EditRequest(id=entry.id, version=entry.version, cwd=request.cwd, vault=vault.name)
    if merging:
        change.body = _joined(entry, old.entry)
    if takes_relations(vault):
        change.supersedes = [*entry.supersedes, old.entry.id]
        if merging:
            change.tags = entry.tags + old.entry.tags
            change.evidence = entry.evidence + old.entry.evidence
        return edit_keeping(writer, change, set(entry.supersedes) - {old.entry.id})
    written = edit(writer, change) if merging else Written.of(vault, new.path, entry)
    discard(writer, scope, old)
    written.warnings.append(
        f"its format has no `supersedes`, so {old.entry.id} was forgotten. "
        f"{how_to_restore(old.entry.id)}"
    )
    return written


def _both(writer: Writer, scope: Scope, request: PairRequest) -> tuple[Stored, Stored]:
    old = writer.reader.find(scope, request.id)
    with writer.reader.entry_to_change(scope, request.by) as (view, new):
        successors = view.relations.superseded_by.get(new.key)
    vaults = [scope.by_key[each.vault] for each in (old, new)]
    if (old.vault, old.entry.id) == (new.vault, new.entry.id):
        raise InvalidError("an entry cannot replace itself. Give two different ids.")
    if not all(vault.holds_notes for vault in vaults):
        raise InvalidError("a turn of a conversation is no note. `memctl move` keeps it as one.")
    if len({vault.project for vault in vaults} - {None}) > 1:
        raise InvalidError("the two entries belong to different projects. Move one first.")
    if successors:
        raise ConflictError(f"{new.entry.id} is itself superseded. Use {successors[0].id}.")
    return old, new


def _joined(kept: Entry, other: Entry) -> str:
    """The body of `kept`, then the title and the paragraphs of `other` that it lacks."""
    known = " ".join(f"{kept.title} {kept.body}".split())
    title = [] if other.title.removesuffix("…") in other.body else [other.title]
    parts = [*title, *other.body.strip().split("\n\n")]
    # A fenced block may hold blank lines, and a part of it would not stand alone.
    if "```" in other.body:
        parts = [*title, other.body.strip()]
    added = [each for each in parts if " ".join(each.split()) not in known]
    return "\n\n".join([kept.body, *added])
