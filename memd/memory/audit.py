"""Check the index against a fresh reading of the disk, and rebuild it."""

import sqlite3
from itertools import islice

import msgspec

from memd.access.reader import Reader
from memd.memory.status import Monitor, Status, WaitRequest, wait
from memd.memory.validate import read_all
from memd.vaults.vault import Vault

_BATCH = 500
_MOST_LISTED = 200
_SETTLE_S = 5


class Audit(msgspec.Struct):
    """How many entries were compared, and the files that the index has wrong."""

    entries: int = 0
    differing: list[str] = []
    indexing: list[str] = []  # the vaults that were not compared, as they are still being indexed
    trouble: str | None = None  # why the index cannot be read or written at all


def audit(monitor: Monitor, request: WaitRequest) -> Audit:
    """Read every note again, and name the files that differ from what a search would find."""
    result, reader = Audit(), monitor.reader
    try:
        states = {view.name: view.state for view in wait(monitor, request).vaults}
        result.indexing = [name for name, state in states.items() if state == "indexing"]
        for vault in reader.store.registry.vaults:
            if states.get(vault.name) in {"ready", "degraded"}:
                _audit_vault(reader, vault, result)
    except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
        return Audit(trouble=str(error))
    result.trouble = reader.indexer.trouble
    return result


def rebuild(monitor: Monitor, request: WaitRequest) -> Status:
    """Throw the index away, and return once every vault has been read again."""
    monitor.reader.indexer.rebuild()
    return wait(monitor, request)


def _audit_vault(reader: Reader, vault: Vault, result: Audit) -> None:
    entries, differing = _compare(reader, vault)
    if differing:  # a file that was saved just now differs only once
        reader.indexer.settle([vault], _SETTLE_S, fully=True)
        differing &= _compare(reader, vault)[1]
    result.entries += entries
    result.differing += [f"{vault.path}/{path}" for path in sorted(differing)]
    del result.differing[_MOST_LISTED:]


def _compare(reader: Reader, vault: Vault) -> tuple[int, set[str]]:
    index = reader.indexer.index
    searchable = set(index.terms.every())
    keys = (each.key for each in index.catalog.addresses(vault.key) if each.key in searchable)
    indexed: set[tuple[str, str, str]] = set()
    while batch := list(islice(keys, _BATCH)):
        loaded = index.catalog.skim(batch).values()
        indexed |= {(each.path, each.entry.id, each.entry.version) for each in loaded}
    on_disk = {
        (path, entry.id, entry.version)
        for path, parsed in read_all(reader.store, vault)
        for entry in parsed.entries
    }
    return len(indexed), {path for path, _, _ in indexed ^ on_disk}
