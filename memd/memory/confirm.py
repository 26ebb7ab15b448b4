"""Confirm that an entry still holds for the code that it cites."""

import re
import shlex
from collections.abc import Mapping

from msgspec.structs import replace

from memd.access.replies import Written
from memd.access.requests import EntryRequest
from memd.access.scope import scope_of
from memd.access.writer import Writer
from memd.entries.citations import parse_citation
from memd.entries.model import Entry, Revision
from memd.entries.redaction import REDACTED
from memd.errors import InvalidError
from memd.memory.edit import revise


def confirm(writer: Writer, request: EntryRequest) -> Written:
    """Say that an entry still holds for the code as it stands. Its citations follow the code."""
    scope, staleness = scope_of(writer.store, request), writer.reader.staleness
    stored = writer.reader.find(scope, request.id)
    vault, entry = scope.by_key[stored.vault], stored.entry
    where = (scope.project, vault, stored.path)
    if staleness.subject(*where, entry) is None:
        raise InvalidError(
            f"{entry.id} cites no code that can be checked from here. Run this in its project, "
            f"or cite some with `memctl edit {shlex.quote(entry.id)} --evidence PATH:LINES`."
        )
    troubles = staleness.ask_git(scope, [stored])
    drift = staleness.drift(*where, entry)
    places = {each.citation: each.now for each in drift if each.now}
    cited = [each.now or each.citation for each in drift]  # some may be in the body
    if vault.layout.many_per_file:  # a journal entry has no time of update to renew
        written = Written.of(vault, stored.path, entry)
    else:
        written = revise(writer, scope, stored, entry.version, _following(entry, places))
    if written.version != entry.version:
        entry = writer.reader.find(scope, f"{vault.name}:{entry.id}").entry
        # A citation that was just rewritten already names the right lines.
        places = {old: new for old, new in places.items() if old not in places.values()}
    staleness.record_baseline(*where, entry, places)
    faults = staleness.dead_ends(*where, replace(entry, evidence=[*entry.evidence, *cited]))
    written.warnings = list(dict.fromkeys([*written.warnings, *faults.values(), *sorted(troubles)]))
    return written


def _following(entry: Entry, places: Mapping[str, str]) -> Revision:
    """The change that makes an entry's citations name their new places."""
    evidence = [places.get(str(parse_citation(each)), each) for each in entry.evidence]
    body = entry.body
    if places and REDACTED not in body:  # saving such a body would overwrite a credential
        cited = "|".join(map(re.escape, places))
        whole = rf"(?<![\w./-])(?:{cited})(?![\w/-]|[.:#]\w)"
        body = re.sub(whole, lambda found: places[found[0]], body)
    return Revision(
        evidence=None if evidence == entry.evidence else evidence,
        body=None if body == entry.body else body,
    )
