"""Edit an entry. Every byte that is not meant to change stays."""

from collections.abc import Callable, Collection
from typing import Annotated

import msgspec

from memd.access.drafts import cleaned, from_checkout, replace_handles
from memd.access.reader import Reader
from memd.access.redactor import Redactor
from memd.access.replies import Written
from memd.access.requests import EntryRequest, InVault
from memd.access.scope import Scope, scope_of
from memd.access.writer import Writer, entry_from, own_bytes, own_source, read_own_entry
from memd.entries.model import Entry, Revision
from memd.entries.redaction import REDACTED, overwrites_secret
from memd.entries.times import now
from memd.entries.verbatim import shown
from memd.errors import ConflictError, InvalidError
from memd.evidence.statements import said
from memd.host import files
from memd.index.records import Stored
from memd.vaults.formats.journal import Journal
from memd.vaults.formats.protocol import Source
from memd.vaults.standing import approve


class EditRequest(Revision, kw_only=True, forbid_unknown_fields=True):
    """A change to the entry `id`, which must still be at `version`."""

    id: str
    version: Annotated[str, msgspec.Meta(description="As given when the entry was read")]
    cwd: str | None = None
    vault: str | None = None
    allow_secrets: bool = False


class _WholeText(msgspec.Struct):
    text: str


def edit(writer: Writer, request: EditRequest) -> Written:
    """Change an entry's fields or body. Fails if the entry has changed since it was read."""
    return edit_keeping(writer, request, ())


def edit_keeping(writer: Writer, request: EditRequest, kept: Collection[str]) -> Written:
    """Edit, and approve what the request supersedes or resolves, except the ids in `kept`."""
    origin = InVault(cwd=request.cwd, vault=request.vault)
    scope = scope_of(writer.store, origin)
    revision = msgspec.convert(request, Revision, from_attributes=True)
    if revision.evidence:
        revision.evidence = [from_checkout(scope, origin, each) for each in revision.evidence]
    stored = writer.reader.find(scope, request.id)
    old = shown(_own_text(scope, stored))
    revision, redacted = cleaned(revision, allow_secrets=request.allow_secrets, old=old)
    if revision == Revision():
        raise InvalidError("nothing to change. Give a `title`, `body`, `type`, `tags` or more.")
    if "" in {revision.title, revision.type}:
        raise InvalidError("`title` and `type` cannot be empty.")
    replace_handles(writer.reader, scope, revision)
    named = {*(revision.supersedes or ()), *(revision.resolves or ())}.difference(kept)
    revision = _differences(revision, stored.entry)
    if revision == Revision():
        written = replace_text(writer, scope, stored, request.version, lambda source: source.text)
    else:
        written = revise(writer, scope, stored, request.version, revision)
    approve(scope.by_key[stored.vault], written.id, named, writer.store.registry)
    return redacted.report(written)


def _differences(revision: Revision, entry: Entry) -> Revision:
    """A revision without the fields that only repeat the entry, as those of a form do."""
    given = msgspec.structs.asdict(revision)
    return Revision(**{key: value for key, value in given.items() if value != getattr(entry, key)})


def revise(
    writer: Writer, scope: Scope, stored: Stored, version: str, revision: Revision
) -> Written:
    """Apply a cleaned revision. An empty one only renews the time of the last update."""
    layout = scope.by_key[stored.vault].layout

    def change(source: Source) -> str:
        revised = layout.revise(source, revision, now())
        if overwrites_secret(source.text, revised):
            raise InvalidError(
                f"it holds a credential that this edit would overwrite with {REDACTED}. "
                "Leave that line as memd showed it, or change it in the file itself."
            )
        return revised

    return replace_text(writer, scope, stored, version, change)


def version_of(reader: Reader, request: EntryRequest) -> str:
    """The version of an entry, for a caller who has not read it."""
    return reader.find(scope_of(reader.store, request), request.id).entry.version


def own_text(reader: Reader, request: EntryRequest) -> tuple[str, str]:
    """What a person edits of an entry, and its version: the whole file, or a journal's body."""
    scope = scope_of(reader.store, request)
    stored = reader.find(scope, request.id)
    return _own_text(scope, stored), stored.entry.version


def _own_text(scope: Scope, stored: Stored) -> str:
    vault = scope.by_key[stored.vault]
    source = read_own_entry(vault, stored)
    if vault.layout.many_per_file:
        return vault.layout.parse(source._replace(text=shown(source.text))).entries[0].body + "\n"
    return source.text


def replace_own_text(
    writer: Writer, request: EntryRequest, version: str, text: str, *, allow_secrets: bool = False
) -> Written:
    """Save what a person made of `own_text`."""
    scope = scope_of(writer.store, request)
    stored = writer.reader.find(scope, request.id)
    redacted = Redactor(allow_secrets)
    text = redacted.redact(text, _own_text(scope, stored))
    whole, _ = cleaned(_WholeText(text), allow_secrets=True)
    if scope.by_key[stored.vault].layout.many_per_file:
        written = revise(writer, scope, stored, version, Revision(body=whole.text))
    else:
        written = replace_text(writer, scope, stored, version, lambda _: text)
        vault, before = scope.by_key[stored.vault], stored.entry
        after = entry_from(vault, stored.path, own_bytes(text))
        added = {*after.supersedes, *after.resolves} - {*before.supersedes, *before.resolves}
        approve(vault, after.id, added, writer.store.registry)
    return redacted.report(written)


def replace_text(
    writer: Writer, scope: Scope, stored: Stored, version: str, change: Callable[[Source], str]
) -> Written:
    """Replace an entry's own text with what `change` makes of it, if it is still at `version`."""
    vault, path = scope.by_key[stored.vault], stored.path
    before = after = stored.entry

    def rewrite(content: bytes) -> bytes:
        nonlocal before, after
        source = own_source(vault, path, content)
        start, end = vault.layout.span(source, stored.entry.id)
        old = source.text[start:end]
        before = entry_from(vault, path, own_bytes(old))
        if before.version != version:
            raise ConflictError(f"{stored.entry.id} has changed since it was read. Read it again.")
        try:
            new = change(source._replace(text=old))
        except InvalidError as error:
            raise InvalidError(f"cannot edit {scope.path_of(stored)}: {error}") from error
        edited = source._replace(text=source.text[:start] + new + source.text[end:])
        if isinstance(vault.layout, Journal):
            vault.layout.keep_id(edited, (start, start + len(new)), stored.entry.id)
        after = entry_from(vault, path, own_bytes(new))
        return own_bytes(edited.text)

    staleness = writer.reader.staleness
    staleness.ask_git(scope, [stored])  # the baseline must be known before the file changes
    files.rewrite(vault.writable(path), rewrite)
    is_new = said(after) != said(before)
    if not is_new:
        staleness.keep_baseline(scope.project, (vault, path, stored.entry), (vault, path, after))
    return writer.announce(scope, vault, path, after, "edit", is_new=is_new)[0]
