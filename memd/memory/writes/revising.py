"""Edit an entry. Every byte that is not meant to change stays."""

from collections.abc import Callable
from typing import Annotated

import msgspec

from memd.entries.model import Entry, Revision
from memd.entries.redaction import REDACTED, find_secrets
from memd.entries.times import format_time, now
from memd.errors import ConflictError, InvalidError
from memd.host import files
from memd.index.records import Stored
from memd.indexing.reading import parse_safely
from memd.memory.core import Memory
from memd.memory.reads.browsing import current
from memd.memory.requests import EntryRequest, InVault
from memd.memory.scope import Scope, scope_of
from memd.memory.views import Written
from memd.memory.writes.drafts import cleaned
from memd.memory.writes.writing import announce, from_checkout
from memd.vaults.formats.markdown import plain_text
from memd.vaults.formats.protocol import Source
from memd.vaults.vault import Vault


class EditRequest(Revision, kw_only=True, forbid_unknown_fields=True):
    """A change to the entry `id`, which must still be at `version`."""

    id: str
    version: Annotated[str, msgspec.Meta(description="As given when the entry was read")]
    cwd: str | None = None
    vault: str | None = None


class _WholeText(msgspec.Struct):
    text: str


def edit(memory: Memory, request: EditRequest) -> Written:
    """Change an entry's fields or body. Fails if the entry has changed since it was read."""
    origin = InVault(cwd=request.cwd, vault=request.vault)
    scope = scope_of(memory, origin).settle()
    revision = Revision(**{name: getattr(request, name) for name in Revision.__struct_fields__})
    if revision.evidence:
        revision.evidence = [from_checkout(scope, origin, each) for each in revision.evidence]
    revision, redacted = cleaned(revision)
    if revision == Revision():
        raise InvalidError("nothing to change. Give a `title`, `body`, `type`, `tags` or more.")
    if "" in {revision.title, revision.type}:
        raise InvalidError("`title` and `type` cannot be empty.")
    written = revise(scope, current(scope, request.id), request.version, revision)
    written.redacted = redacted
    return written


def revise(scope: Scope, stored: Stored, version: str, revision: Revision) -> Written:
    """Apply a cleaned revision. An empty one only renews the time of the last update."""
    layout = scope.by_key[stored.vault].layout

    def change(source: Source) -> str:
        if revision.body and REDACTED in revision.body and find_secrets(source.text):
            raise InvalidError(
                f"it holds a credential that memd showed as {REDACTED}, which this body would "
                "overwrite. Remove the credential from the file itself first."
            )
        return layout.revise(source, revision, now())

    return _replace_text(scope, stored, version, change)


def version_of(memory: Memory, request: EntryRequest) -> str:
    """The version of an entry, for a caller who has not read it."""
    return current(scope_of(memory, request).settle(), request.id).entry.version


def own_text(memory: Memory, request: EntryRequest) -> tuple[str, str]:
    """What a person edits of an entry, and its version: the whole file, or a journal's body."""
    scope = scope_of(memory, request).settle()
    stored = current(scope, request.id)
    vault = scope.by_key[stored.vault]
    source = own_source(vault, stored.path, vault.read(stored.path)[0])
    start, end = vault.layout.span(source, stored.entry.id)
    text = source.text[start:end]
    if vault.layout.many_per_file:
        text = vault.layout.parse(source._replace(text=plain_text(text))).entries[0].body + "\n"
    return text, stored.entry.version


def replace_own_text(memory: Memory, request: EntryRequest, version: str, text: str) -> Written:
    """Save what a person made of `own_text`."""
    scope = scope_of(memory, request).settle()
    stored = current(scope, request.id)
    whole, redacted = cleaned(_WholeText(text))
    if scope.by_key[stored.vault].layout.many_per_file:
        written = revise(scope, stored, version, Revision(body=whole.text))
    else:
        saved = f"{whole.text}\n" if redacted else text
        written = _replace_text(scope, stored, version, lambda _: saved)
    written.redacted = redacted
    return written


def _replace_text(
    scope: Scope, stored: Stored, version: str, change: Callable[[Source], str]
) -> Written:
    vault = scope.by_key[stored.vault]
    new = b""

    def rewrite(content: bytes) -> bytes:
        nonlocal new
        source = own_source(vault, stored.path, content)
        start, end = vault.layout.span(source, stored.entry.id)
        old = source.text[start:end]
        if entry_from(vault, stored.path, own_bytes(old)).version != version:
            raise ConflictError(f"{stored.entry.id} has changed since it was read. Read it again.")
        try:
            new = own_bytes(change(source._replace(text=old)))
        except InvalidError as error:
            raise InvalidError(f"cannot edit {scope.path_of(stored)}: {error}") from error
        return own_bytes(source.text[:start]) + new + own_bytes(source.text[end:])

    files.rewrite(vault.writable(stored.path), rewrite)
    return announce(scope, vault, stored.path, entry_from(vault, stored.path, new), "edit")[0]


def own_source(vault: Vault, path: str, content: bytes) -> Source:
    """A file's own text, from which its bytes can be had again."""
    return Source(vault.root, path, content.decode(errors="surrogateescape"), format_time(now()))


def own_bytes(text: str) -> bytes:
    """The bytes that `own_source` had this text from."""
    return text.encode(errors="surrogateescape")


def entry_from(vault: Vault, path: str, content: bytes) -> Entry:
    """The one entry that `content` is, less any credentials."""
    return parse_safely(vault, vault.source(path, content, now().timestamp()), content).entries[0]
