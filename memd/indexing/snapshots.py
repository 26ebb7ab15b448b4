"""`memory.json`: a vault's entries without their bodies, in Jotbook's 3.0 shape."""

from contextlib import suppress
from pathlib import Path

import msgspec

from memd.host import files
from memd.host.git import ask_git
from memd.host.places import PRIVATE, Places
from memd.vaults.formats import jotbook
from memd.vaults.vault import Vault

FILE = "memory.json"


class _Named(msgspec.Struct):
    project: str


def snapshot_path(vault: Vault, places: Places) -> Path:
    """A Jotbook vault holds its own snapshot. Those of other vaults go in memd's data folder."""
    if vault.format == "jotbook":
        return vault.root / FILE
    return places.data / "snapshots" / vault.name / FILE


def write_snapshot(path: Path, vault: Vault, stubs: str) -> bool:
    """Write the snapshot, from stubs as the index keeps them. Returns whether it changed."""
    before = path.read_bytes() if path.is_file() and not path.is_symlink() else b""
    project = vault.root.parent.name if vault.root.name == jotbook.FOLDER else vault.name
    with suppress(ValueError):
        project = msgspec.json.decode(before.decode("utf-8-sig"), type=_Named).project
    items = f"[\n    {stubs}\n  ]" if stubs else "[]"
    name = msgspec.json.encode(project).decode()
    after = f'{{\n  "version": "3.0",\n  "project": {name},\n  "entries": {items}\n}}\n'.encode()
    if after == before:
        return False
    if vault.format != "jotbook":
        files.make_folder(path.parent, PRIVATE)
    files.replace(path, after)
    return True


def may_write_unasked(vault: Vault) -> bool:
    """False if writing would dirty a clean repository that memd only discovered and read."""
    if vault.in_worktree:  # a file that appears during `git worktree remove` makes that fail
        return False
    if vault.format != "jotbook" or vault.origin != "found":
        return True
    if ask_git(vault.root, "--no-literal-pathspecs", "check-ignore", "--quiet", FILE) is not None:
        return True
    # Outside git the answer is None. Inside, changed entries have already made the status dirty.
    return ask_git(vault.root, "status", "--porcelain", "--", "entries") != ""
