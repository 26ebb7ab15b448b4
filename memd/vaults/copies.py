"""Keeps a copy of each entry written in a worktree, since removing one deletes what is uncommitted.

Once the entry's own file is gone, its copy moves to the trash, from where it can be restored.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from memd.entries.model import digest
from memd.errors import UnavailableError
from memd.host import files
from memd.host.folders import birth
from memd.host.git import git
from memd.host.places import PRIVATE, Places
from memd.vaults.checkout import find_checkout
from memd.vaults.trash import Discarded
from memd.vaults.vault import Vault

_FOLDER = "worktrees"


class Copy(msgspec.Struct):
    """An entry of a worktree, as it was last written."""

    entry: Discarded
    owner: str | None
    root: str
    created: int  # when the worktree was created, since another may later take its path
    main_vault: str  # the same vault in the main checkout

    @property
    def is_orphaned(self) -> bool:
        file = f"{self.entry.vault_path}/{self.entry.path}"
        return not os.path.exists(file) or _created(self.root) != self.created


def keep_copy(vault: Vault, path: str, places: Places) -> None:
    """Copy one file of a worktree's vault, if it is an entry that can be read."""
    try:
        content, status = vault.read(path)
    except FileNotFoundError, UnavailableError:
        return
    checkout = find_checkout(str(vault.root.parent), str(places.home))
    main_vault = checkout.main + vault.path.removeprefix(checkout.root)
    for entry in vault.parse(vault.source(path, content, status.st_mtime), content).entries:
        discarded = Discarded.of(vault, path, entry, content)
        copy = Copy(discarded, vault.owner, checkout.root, _created(checkout.root), main_vault)
        file = _file(vault.path, path, copy.created, places)
        if (known := _read(file)) is None or known.entry.content != content:
            files.make_folder(file.parent, PRIVATE)
            files.replace(file, msgspec.json.encode(copy), 0o600)


def keep_uncommitted(vault: Vault, places: Places) -> None:
    """Copy the entries that were written into a worktree's vault by other programs."""
    with suppress(UnavailableError, OSError):  # the worktree is being removed
        listed = git(vault.root, "ls-files", "-z", "--others", "--modified", "--", "entries/")
        for path in listed.split("\0"):
            if path.endswith(".md"):
                keep_copy(vault, path, places)


def drop_copy(vault: Vault, path: str, places: Places) -> None:
    """Delete the copy of an entry that the user has forgotten."""
    root = find_checkout(str(vault.root.parent), str(places.home)).root
    _file(vault.path, path, _created(root), places).unlink(missing_ok=True)


def erase_copies(vault: Vault, entry_id: str, places: Places) -> None:
    """Delete the copies of a purged entry, whichever worktree they were made in."""
    for file in places.data.glob(f"{_FOLDER}/*.json"):
        copy = _read(file)
        is_same = copy and vault.path in {copy.entry.vault_path, copy.main_vault}
        if copy and is_same and copy.entry.id == entry_id:
            files.remove(file)


def orphans(places: Places) -> Iterator[Copy]:
    """The copies whose entries are gone. Each is deleted once the caller asks for the next."""
    folder = places.data / _FOLDER
    if not folder.is_dir():
        return
    with files.locked(folder):
        for file in sorted(folder.glob("*.json")):
            if (copy := _read(file)) and copy.is_orphaned:
                yield copy
                files.remove(file)


def _file(vault_path: str, path: str, created: int, places: Places) -> Path:
    return places.data / _FOLDER / f"{digest(vault_path, path, str(created))}.json"


def _read(file: Path) -> Copy | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(file.read_bytes(), type=Copy)
    return None


def _created(root: str) -> int:
    found = birth(root)
    return found.nanoseconds if found else 0
