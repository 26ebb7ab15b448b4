"""Moves the entries of removed worktrees to the trash of a vault that is still there."""

import os
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from memd.access.store import Store
from memd.entries.times import now
from memd.host import files
from memd.host.places import PRIVATE
from memd.vaults import copies, discovery
from memd.vaults.checkout import Checkout
from memd.vaults.private import publish_owner
from memd.vaults.projects import Project


def rescue_orphans(store: Store) -> None:
    """Put every worktree's entry that has lost its file in the trash, unless it was merged."""
    for copy in copies.orphans(store.places):
        with suppress(OSError):
            if Path(copy.main_vault, copy.entry.path).read_bytes() == copy.entry.content:
                continue
        store.trash.put(replace(copy.entry, vault_path=_heir(store, copy), forgotten=now()))


def _heir(store: Store, copy: copies.Copy) -> str:
    """The vault to restore an entry to: its own, else the main checkout's, else the private one."""
    clone = store.registry.records.clones.get(copy.owner or "")
    if os.path.isdir(copy.entry.vault_path) or clone is None:
        return copy.entry.vault_path
    # An older version in the main checkout would be in the way of a restore.
    if os.path.isdir(copy.main_vault) and not Path(copy.main_vault, copy.entry.path).exists():
        return copy.main_vault
    vault = discovery.private_vault(store.places, Project(clone.owner, Checkout("", "")))
    publish_owner(clone.owner, store.places)
    files.make_folder(vault.root / vault.layout.inbox, PRIVATE)
    return discovery.enrol(vault, store.registry).path
