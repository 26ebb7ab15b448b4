"""List the entries whose cited code has changed, and confirm that one still holds."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import msgspec

from memd.entries.citations import parse_citation
from memd.entries.model import Entry, Revision
from memd.entries.redaction import REDACTED
from memd.errors import InvalidError
from memd.evidence import Claim
from memd.host.git import GitError
from memd.index.records import CITING, EVIDENCED, Stored
from memd.index.terms import any_of, has_mark, has_vault
from memd.memory import staleness
from memd.memory.core import Memory
from memd.memory.presenting import content_fields, plain_fields, summary_fields
from memd.memory.reads.browsing import current
from memd.memory.requests import EntryRequest, Limit, Offset, Selection
from memd.memory.scope import Scope, scope_of
from memd.memory.views import Listing, Summary, Written
from memd.memory.writes.revising import revise

_BATCH = 250  # entries in memory at a time


class StaleRequest(Selection, kw_only=True):
    """The entries whose cited code has changed or is gone."""

    moved: Annotated[bool, msgspec.Meta(description="Also those whose code only moved")] = False
    limit: Limit = 50
    offset: Offset = 0


def list_stale(memory: Memory, request: StaleRequest) -> Listing:
    """List the entries whose cited code has changed or is gone, with the change. Waits for git."""
    scope = scope_of(memory, request, request.scope).settle()
    state, notices = scope.health()
    index, relations = memory.index, scope.relations
    filters = scope.filters(request)
    filters = dataclasses.replace(filters, marks=[*filters.marks, [CITING]])
    # Of a global entry only the evidence is checked, and only against the project at hand.
    checked = [has_vault([vault.key for vault in scope.vaults if vault.project])]
    checked += [has_mark(EVIDENCED)] if scope.project else []
    keys = index.consistently(lambda: index.terms.every(filters, any_of(checked)))
    found, troubles = [], set()
    for start in range(0, len(keys), _BATCH):
        batch = list(index.catalog.skim(keys[start : start + _BATCH]).values())
        troubles |= _ask_git(scope, batch)
        summaries = (Summary(**summary_fields(scope, relations, stored)) for stored in batch)
        found += [each for each in summaries if each.stale or (request.moved and each.drift)]
    return Listing(
        entries=found[request.offset : request.offset + request.limit],
        total=len(found),
        state="degraded" if troubles else state,
        notices=[*notices, *sorted(troubles)],
    )


def confirm(memory: Memory, request: EntryRequest) -> Written:
    """Say that an entry still holds for the code as it stands. Its citations follow the code."""
    scope = scope_of(memory, request).settle()
    stored = current(scope, request.id)
    vault, entry = scope.by_key[stored.vault], stored.entry
    where = (memory, scope.project, vault, stored.path)
    if staleness.subject_of(*where, entry) is None:
        raise InvalidError(
            f"{entry.id} cites no code that can be checked from here. Run this in its project, "
            f"or cite some with `memctl edit {entry.id} --evidence PATH:LINES`."
        )
    troubles = _ask_git(scope, [stored])
    places = {each.citation: each.now for each in staleness.drift_of(*where, entry) if each.now}
    if vault.layout.many_per_file:  # its time is that of its writing, and its text makes its id
        written = Written(**plain_fields(vault, stored.path, entry), **content_fields(entry))
    else:
        written = revise(scope, stored, entry.version, _following(entry, places))
    if written.version != entry.version:
        entry = current(scope.settle(), f"{vault.name}:{entry.id}").entry
        # A place that has been written into the entry means what it says.
        places = {old: new for old, new in places.items() if old not in places.values()}
    staleness.record_baseline(*where, entry, places)
    written.warnings += sorted(troubles)
    return written


def _ask_git(scope: Scope, entries: Sequence[Stored]) -> set[str]:
    """Learn all that git can tell of these entries' code. Returns what went wrong."""
    batches: defaultdict[Path, list[Claim]] = defaultdict(list)
    for stored in entries:
        vault = scope.by_key[stored.vault]
        subject = staleness.checked_subject(
            scope.memory, scope.project, vault, stored.path, stored.entry
        )
        if subject:
            batches[subject[1]].append(subject[0])
    troubles = set()
    for checkout, claims in batches.items():
        try:
            scope.memory.evidence.settle(claims, checkout)
        except GitError as error:
            troubles.add(f"The history of {checkout} cannot be read, so this may be wrong: {error}")
    return troubles


def _following(entry: Entry, places: Mapping[str, str]) -> Revision:
    """The change that makes an entry's citations name their new places."""
    evidence = [places.get(str(parse_citation(each)), each) for each in entry.evidence]
    body = entry.body
    if places and REDACTED not in body:  # which may stand for a credential in the file
        cited = "|".join(map(re.escape, places))
        whole = rf"(?<![\w./-])(?:{cited})(?![\w/-]|[.:#]\w)"
        body = re.sub(whole, lambda found: places[found[0]], body)
    return Revision(
        evidence=None if evidence == entry.evidence else evidence,
        body=None if body == entry.body else body,
    )
