"""Add an entry. The call returns once the file is durable; indexing and git follow."""

import os
from collections.abc import Iterator

import msgspec

from memd.entries.citations import parse_citation
from memd.entries.model import Draft, Entry, gist
from memd.entries.times import format_time, now
from memd.errors import ConflictError, InvalidError
from memd.host import files
from memd.index.filters import Filters
from memd.index.records import Stored
from memd.memory import staleness
from memd.memory.core import Memory
from memd.memory.paths import working_folder
from memd.memory.presenting import content_fields, plain_fields
from memd.memory.recent import Write
from memd.memory.requests import Request
from memd.memory.scope import Scope, keys_of, scope_of
from memd.memory.views import Reference, Written
from memd.memory.writes.destination import destination
from memd.memory.writes.drafts import cleaned
from memd.retrieval.similarity import is_near_copy, near_copies, term_set
from memd.vaults.formats.protocol import Source
from memd.vaults.vault import Vault

_MOST_SIMILAR = 5
_RECENT_COMPARED = 50


class AddRequest(Draft, kw_only=True, forbid_unknown_fields=True):
    """A new entry, and where it goes: `vault`, else `global`, else the project of `cwd`."""

    cwd: str | None = None
    vault: str | None = None
    is_global: bool = msgspec.field(default=False, name="global")


def add(memory: Memory, request: AddRequest) -> Written:
    """Write a new entry. Writing the same one again returns the first."""
    origin = Request(cwd=request.cwd)
    scope = scope_of(memory, origin)
    draft = Draft(**{name: getattr(request, name) for name in Draft.__struct_fields__})
    draft.evidence = [from_checkout(scope, origin, each) for each in draft.evidence]
    draft, redacted = checked(draft)
    vault = destination(scope, named=request.vault, is_global=request.is_global)
    return add_to(scope, vault, draft, redacted)


def checked(draft: Draft) -> tuple[Draft, list[str]]:
    """A draft that is fit to write, and the kinds of credential taken out of it."""
    draft, redacted = cleaned(draft)
    if not draft.title and not any(map(str.isalnum, draft.body)):
        raise InvalidError("there is nothing to remember. Give a `title`, a `body` or both.")
    return draft, redacted


def add_to(scope: Scope, vault: Vault, draft: Draft, redacted: list[str]) -> Written:
    """Write a checked draft into a vault."""
    written = write_once(scope, vault, vault.layout.placements(vault.root, draft, now()))
    written.redacted = redacted
    return written


def write_once(scope: Scope, vault: Vault, placements: Iterator[tuple[str, str]]) -> Written:
    """Write an entry at the first of its placements that is free, unless the vault has it."""
    memory = scope.memory
    if vault.key not in scope.by_key:
        scope = scope.narrowed([vault, *scope.vaults])
    memory.indexer.require_available(vault)
    path, text = next(placements)
    entry = _entry_in(vault, path, text)
    same, terms = gist(entry), term_set(entry)
    with memory.recent.lock(same):
        if copy := _existing_copy(scope, vault, same):
            fields = plain_fields(vault, copy.path, copy.entry) | content_fields(copy.entry)
            return Written(**fields, duplicate=True)
        similar = _similar(scope, terms, entry)
        missing = list(_missing_targets(scope, entry))
        while not publish(vault, path, text):
            path, text = next(placements)
            entry = _entry_in(vault, path, text)
        written, request = announce(scope, vault, path, entry)
        memory.recent.add(same, Write(vault.key, entry.id, entry.title, terms, request))
    written.similar, written.warnings = similar, missing + written.warnings
    return written


def announce(
    scope: Scope, vault: Vault, path: str, entry: Entry, verb: str = "", *, is_new: bool = True
) -> tuple[Written, int]:
    """Set off all that follows a write. Also returns the indexer's number for it."""
    memory = scope.memory
    if is_new:  # its text, that is, so it speaks of the code as it stands
        staleness.record_baseline(memory, scope.project, vault, path, entry)
    request = memory.indexer.wrote(vault, path)
    file = vault.root / path
    owner = "project" if vault.project else "global"
    memory.sync.written(file, f"[{owner}] {verb or entry.type}: {entry.title[:50]}")
    warning = memory.sync.warning(file)
    fields = plain_fields(vault, path, entry) | content_fields(entry)
    return Written(**fields, warnings=[warning] if warning else []), request


def publish(vault: Vault, path: str, text: str) -> bool:
    """Put an entry's text on disk, inside its vault. Returns False if its file is taken."""
    files.make_folder(vault.writable(path).parent)
    try:
        vault.layout.publish(vault.root, path, text)
    except ConflictError:
        return False
    return True


def from_checkout(scope: Scope, request: Request, evidence: str) -> str:
    """Evidence is stored relative to the checkout, from wherever it was given."""
    citation, folder = parse_citation(evidence), working_folder(request)
    if citation is None or scope.project is None or folder is None:
        return evidence
    file = os.path.normpath(os.path.join(folder, citation.path))
    relative = file.removeprefix(f"{scope.project.checkout.root}/")
    if relative in {file, citation.path} or not os.path.exists(file):
        return evidence
    return str(citation._replace(path=relative))


def _entry_in(vault: Vault, path: str, text: str) -> Entry:
    return vault.layout.parse(Source(vault.root, path, text, format_time(now()))).entries[0]


def _existing_copy(scope: Scope, vault: Vault, same: str) -> Stored | None:
    """The current entry of a vault with this gist."""
    memory = scope.memory
    catalog = memory.index.catalog
    if not memory.in_daemon:
        scope.settle()
    if not memory.recent.holds(vault.key, same) and not catalog.with_gist(vault.key, same):
        return None
    retired = scope.settle().relations.retired
    copies = catalog.load(set(catalog.with_gist(vault.key, same)) - retired).values()
    return next((each for each in copies if os.path.exists(scope.path_of(each))), None)


def _similar(scope: Scope, terms: frozenset[str], entry: Entry) -> list[Reference]:
    memory = scope.memory
    notes = [vault for vault in scope.context if vault.holds_notes]
    done = {vault.key: memory.indexer.tracked(vault).done for vault in notes}
    memory.recent.drop(lambda write: write.request <= done.get(write.vault, 0))
    found = {
        (write.vault, write.id): write.title
        for write in memory.recent.all()[-_RECENT_COMPARED:]
        if write.vault in done and is_near_copy(terms, write.terms)
    }
    if copies := near_copies(memory.index, entry, terms, Filters(keys_of(notes))):
        relations = scope.relations  # only now: after a commit they take time to work out
        found |= {
            (each.vault, each.entry.id): each.entry.title
            for each in copies
            if not (each.key in relations.retired or relations.shadowed.hides(each.vault, each.key))
        }
    return [
        Reference(entry_id, scope.by_key[vault].name, title)
        for (vault, entry_id), title in found.items()
        if entry_id not in entry.supersedes
    ][-_MOST_SIMILAR:]


def _missing_targets(scope: Scope, entry: Entry) -> Iterator[str]:
    for target in (*entry.supersedes, *entry.resolves):
        is_recent = any(write.id == target for write in scope.memory.recent.all())
        if not (is_recent or scope.candidates(target) or scope.settle().candidates(target)):
            yield f"no entry has the id {target!r}, so nothing was superseded or resolved by it"
