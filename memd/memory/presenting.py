"""Turns stored entries into the views that callers see."""

from typing import Any

from memd.entries.model import Entry
from memd.index.records import Stored
from memd.memory import staleness
from memd.memory.relations import Relations
from memd.memory.scope import Scope
from memd.vaults.vault import Vault


def summary_fields(scope: Scope, relations: Relations, stored: Stored) -> dict[str, Any]:
    """The fields of a `Summary`, with what other entries and the code say of it."""
    vault = scope.by_key[stored.vault]
    fields = plain_fields(vault, stored.path, stored.entry)
    if successors := relations.superseded_by.get(stored.key):
        fields["superseded_by"] = [each.id for each in successors]
    if resolvers := relations.resolved_by.get(stored.key):
        fields["resolved_by"] = [each.id for each in resolvers]
    if drift := staleness.drift_of(scope.memory, scope.project, vault, stored.path, stored.entry):
        fields |= {"drift": drift, "stale": any(each.is_stale for each in drift)}
    return fields


def plain_fields(vault: Vault, path: str, entry: Entry) -> dict[str, Any]:
    """The fields of a `Summary` that the entry alone gives."""
    return {
        "id": entry.id,
        "vault": vault.name,
        "type": entry.type,
        "title": entry.title,
        "tags": entry.tags,
        "path": f"{vault.path}/{path}",
        "created": entry.created,
        "updated": entry.updated,
    }


def content_fields(entry: Entry) -> dict[str, Any]:
    """The fields that a `Detail` adds from the entry itself."""
    names = ("body", "version", "author", "links", "evidence", "supersedes", "resolves")
    return {name: getattr(entry, name) for name in names}
