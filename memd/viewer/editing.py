"""What the editor needs besides `add` and `edit`."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from memd.access.drafts import cleaned
from memd.access.reader import Reader
from memd.access.replies import Detail, Written
from memd.access.requests import EntryRequest, InVault
from memd.access.scope import Scope, scope_of
from memd.access.writer import Writer, entry_from, own_bytes, own_source, read_own_entry
from memd.entries.header import read_note
from memd.entries.model import Revision
from memd.entries.redaction import REDACTED, overwrites_secret, redact, restore_hidden_lines
from memd.entries.times import local_epoch, now
from memd.entries.verbatim import carry_over, shown
from memd.errors import ConflictError, InvalidError
from memd.evidence.dead_ends import dead_ends
from memd.index.filters import Filters
from memd.index.records import Stored
from memd.memory.add import write_once
from memd.memory.edit import own_text, replace_own_text
from memd.vaults.formats.markdown import clean_tags


class Editable(Detail, kw_only=True):
    """An entry to edit. If it has `header_problems`, only its whole `text` can be changed."""

    text: str = ""  # its file, less any credentials; a journal entry has none
    header_problems: list[str] = []
    # A journal entry gets a new id when another program changes it. It is then the entry of the
    # same second that is not among these.
    contemporaries: list[str] = []


class CheckRequest(Revision, kw_only=True, forbid_unknown_fields=True):
    """The fields that have been typed for the entry `id`, or for a new one."""

    cwd: str | None = None
    vault: str | None = None
    id: str | None = None


class Checked(msgspec.Struct):
    """What is doubtful about a draft, but does not keep it from being saved."""

    warnings: list[str]


class TextRequest(EntryRequest, kw_only=True):
    """A new text for the whole file of an entry, which must still be at `version`."""

    version: str
    text: str


class RecreateRequest(Revision, kw_only=True, forbid_unknown_fields=True):
    """The `path` and `text` that a deleted entry had, and the changes that were typed for it."""

    cwd: str | None = None
    vault: str
    path: str
    text: str


def editable(reader: Reader, request: EntryRequest) -> Editable:
    """Read an entry for the editor. One that cannot be edited is refused, with the reason."""
    scope = scope_of(reader.store, request)
    with reader.entry(scope, request.id) as (view, stored):
        vault, entry = scope.by_key[stored.vault], stored.entry
        if reason := getattr(vault.layout, "read_only_because", ""):
            raise InvalidError(f"{reason} Replace the entry with one of your own.")
        found = Editable.of(vault, stored.path, entry)
        if vault.layout.many_per_file:
            second = local_epoch(entry.updated)
            same_second = view.index.matching(Filters([vault.key], since=second, until=second))
            found.contemporaries = [each.entry.id for each in same_second]
            return found
    text = shown(own_text(reader, request)[0])
    found.text = redact(text)[0]
    found.header_problems = [f"line {each.line}: {each.cause}" for each in read_note(text).problems]
    return found


def check(reader: Reader, request: CheckRequest) -> Checked:
    """Refuse a draft that could not be saved as it is meant, and write nothing."""
    scope = scope_of(reader.store, InVault(cwd=request.cwd, vault=request.vault))
    revision = _revision_in(request)
    if request.id:
        _try_out(scope, reader.find(scope, request.id), revision)
    if scope.project is None:
        return Checked([])
    faults = dead_ends(Path(scope.project.checkout.root), revision.evidence or [])
    return Checked([f"{fault}." for fault in faults.values()])


def replace_text(writer: Writer, request: TextRequest) -> Written:
    """Save a whole file. Its credentials, line ends and encoding stay as they are."""
    own, _ = own_text(writer.reader, request)
    text = restore_hidden_lines(shown(own), request.text)
    _refuse_overwriting(own, text)
    return replace_own_text(writer, request, request.version, carry_over(own, text))


def recreate(writer: Writer, request: RecreateRequest) -> Written:
    """Write a file that was deleted during an edit again, with all of its fields and the edit."""
    scope = scope_of(writer.store, InVault(cwd=request.cwd, vault=request.vault))
    vault = writer.store.registry.vault(request.vault)
    path = request.path.removeprefix(f"{vault.path}/")
    if vault.layout.many_per_file or not vault.layout.holds(path):
        raise InvalidError(f"{path} cannot be an entry of vault {vault.name}.")
    revision, redactor = cleaned(_revision_in(request), old=request.text)
    source = own_source(vault, path, own_bytes(redactor.redact(request.text)))
    text = source.text if revision == Revision() else vault.layout.revise(source, revision, now())

    def only_place() -> Iterator[tuple[str, str]]:
        yield path, text
        raise ConflictError(f"{vault.root / path} exists again. Move it first.")

    return redactor.report(write_once(writer, scope, vault, only_place()))


def _revision_in(request: Revision) -> Revision:
    return msgspec.convert(request, Revision, from_attributes=True)


def _try_out(scope: Scope, stored: Stored, revision: Revision) -> None:
    vault = scope.by_key[stored.vault]
    source = read_own_entry(vault, stored)
    revision, _ = cleaned(revision, old=shown(source.text))
    revised = vault.layout.revise(source, revision, now())
    _refuse_overwriting(source.text, revised)
    if revision.tags is not None:
        tags = entry_from(vault, stored.path, own_bytes(revised)).tags
        if staying := set(stored.entry.tags).intersection(tags) - set(clean_tags(revision.tags)):
            message = f"`#{min(staying)}` is written in the text. To drop the tag, remove it there."
            raise InvalidError(message)


def _refuse_overwriting(own: str, revised: str) -> None:
    if overwrites_secret(own, revised):
        raise InvalidError(
            f"a line with {REDACTED} hides a credential, which your change would erase. "
            "Leave that line as it was, or change it in the file itself."
        )
