"""The ids, labels and vault names that start with a prefix: what a shell offers for Tab."""

from typing import Literal

from memd.index.filters import Filters
from memd.memory.core import Memory
from memd.memory.requests import InVault
from memd.memory.scope import keys_of, scope_of
from memd.memory.writes import forgetting

Offers = dict[str, str]  # each value, with a few words on it

_MOST_IDS = 100


def entry_ids(memory: Memory, request: InVault, prefix: str) -> Offers:
    """Of too many, the first and the very last, so that a shell adds only what all share."""
    scope = scope_of(memory, request).settle()
    catalog = memory.index.catalog
    found = catalog.starting(prefix, keys_of(scope.vaults), _MOST_IDS)
    loaded = catalog.skim([each.key for each in found]).values()
    return {each.entry.id: each.entry.title for each in loaded}


def forgotten_ids(memory: Memory, request: InVault, prefix: str) -> Offers:
    """The entries that can be restored."""
    asked = forgetting.TrashRequest(cwd=request.cwd, vault=request.vault)
    trash = forgetting.list_trash(memory, asked).entries
    return {each.id: each.title for each in trash if each.id.startswith(prefix)}


def labels(
    kind: Literal["type", "tag", "project", "topic"], memory: Memory, request: InVault, prefix: str
) -> Offers:
    """The labels of one kind that entries in scope have."""
    scope = scope_of(memory, request).settle()
    marks = memory.index.terms.marks(Filters(keys_of(scope.vaults)), f"{kind}:{prefix.lower()}")
    return {each.removeprefix(f"{kind}:"): "" for each in marks}


def vault_names(memory: Memory, request: InVault, prefix: str) -> Offers:
    """Every vault, whichever project it belongs to."""
    scope_of(memory, InVault(cwd=request.cwd))  # registers the vaults that are near
    return {each.name: each.path for each in memory.registry.vaults if each.name.startswith(prefix)}
