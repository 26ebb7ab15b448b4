"""The ids, labels and vault names that start with a prefix: what a shell offers for Tab."""

from typing import Literal

from memd.access.reader import Reader
from memd.access.requests import InVault
from memd.access.scope import keys_of, scope_of
from memd.memory.forget import TrashRequest, list_trash

Completions = dict[str, str]  # each value, with a short description

_MOST_IDS = 100


def entry_ids(reader: Reader, request: InVault, prefix: str) -> Completions:
    """The first ids with this prefix, and the last, which shows the shell what they all share."""
    with reader.view(request) as view:
        found = view.index.catalog.starting(prefix, keys_of(view.scope.vaults), _MOST_IDS)
        loaded = view.index.entries([each.key for each in found])
    return {each.entry.id: each.entry.title for each in loaded}


def forgotten_ids(reader: Reader, request: InVault, prefix: str) -> Completions:
    """The entries that can be restored."""
    asked = TrashRequest(cwd=request.cwd, vault=request.vault)
    trash = list_trash(reader.store, asked).entries
    return {each.id: each.title for each in trash if each.id.startswith(prefix)}


def labels(
    kind: Literal["type", "tag", "project", "topic"], reader: Reader, request: InVault, prefix: str
) -> Completions:
    """The labels of one kind that entries in scope have."""
    with reader.view(request) as view:
        marks = view.marks(view.scope.vaults, f"{kind}:{prefix.lower()}")
    return {each.removeprefix(f"{kind}:"): "" for each in marks}


def vault_names(reader: Reader, request: InVault, prefix: str) -> Completions:
    """Every vault, whichever project it belongs to."""
    scope_of(reader.store, InVault(cwd=request.cwd))  # registers the vaults that are near
    return {
        each.name: each.path
        for each in reader.store.registry.vaults
        if each.name.startswith(prefix)
    }
