"""Handles: eight characters that stand for an entry wherever its id would be too long.

A handle is a hash of the entry's id, XORed with a hash of its vault. Nothing is stored or counted
up, so a handle outlives edits and rebuilds of the index, and is not passed on to another entry.
The index marks each entry with the hash of its id, which makes a look-up one query.
"""

import re
from base64 import b32decode, b32encode
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from memd.index.filters import Filters
from memd.index.hashes import HASH_BYTES, hash_mark, short_hash
from memd.index.reader import IndexReader
from memd.index.records import Stored
from memd.vaults.formats import jotbook
from memd.vaults.vault import Vault

_HANDLE = re.compile(r"[a-z2-7]{8}")


def is_handle(text: str) -> bool:
    """Whether this has the form of a handle. An id may have that form too."""
    return _HANDLE.fullmatch(text) is not None


@lru_cache(maxsize=2048)
def handle_of(vault: Vault, entry_id: str) -> str:
    """The handle of an entry."""
    number = short_hash(entry_id) ^ vault_hash(vault)
    return b32encode(number.to_bytes(HASH_BYTES)).decode().lower()


@lru_cache(maxsize=1024)
def vault_hash(vault: Vault) -> int:
    """A number for a vault. A repository's vault has the same one in every worktree of a clone."""
    if vault.owner and vault.root.name == jotbook.FOLDER:
        for folder in vault.root.parents:
            if (folder / ".git").exists():
                return short_hash(f"{vault.owner}/{vault.root.relative_to(folder)}")
    return short_hash(vault.key)


def _marks_for(vaults: Iterable[Vault], handles: Collection[str]) -> set[str]:
    """The hash mark that each of these handles stands for in each of these vaults."""
    numbers = [int.from_bytes(b32decode(each.upper())) for each in handles if is_handle(each)]
    return {hash_mark(number ^ vault_hash(vault)) for vault in vaults for number in numbers}


def with_handles(
    index: IndexReader, vaults: Mapping[str, Vault], among: Filters, handles: Collection[str]
) -> list[Stored]:
    """The entries that pass the filters and have one of these handles. Long bodies are cut."""
    marks = _marks_for((vaults[key] for key in among.vaults), handles)
    if not marks:
        return []
    found = index.matching(replace(among, marks=[*among.marks, marks]))
    return [each for each in found if handle_of(vaults[each.vault], each.entry.id) in handles]
