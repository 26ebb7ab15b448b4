"""Add, list and remove vaults."""

import os
import re
import shutil
from pathlib import Path
from typing import Literal

import msgspec

from memd.access.paths import folder_from
from memd.access.reader import Reader
from memd.access.requests import Request
from memd.access.scope import scope_of
from memd.access.store import Store
from memd.entries.markdown import slug
from memd.errors import ConflictError, InvalidError
from memd.index.filters import Filters
from memd.indexing.snapshots import snapshot_path
from memd.vaults.formats import FORMATS, detect_format, jotbook
from memd.vaults.projects import note_use
from memd.vaults.vault import Vault

VaultState = Literal["ready", "indexing", "degraded", "unavailable"]
_NAME = re.compile(r"\w[\w.-]{0,63}")


class VaultRequest(Request, kw_only=True):
    """A folder to add. It is global if asked, or if `cwd` is in no project."""

    path: str
    name: str | None = None
    format: str | None = None
    is_global: bool = msgspec.field(default=False, name="global")


class VaultName(msgspec.Struct, forbid_unknown_fields=True):
    """One vault."""

    name: str


class VaultView(msgspec.Struct, kw_only=True):
    """A registered vault. `project` is null for a global one."""

    name: str
    path: str
    format: str
    origin: str
    project: str | None
    entries: int
    state: VaultState
    snapshot: str


class Vaults(msgspec.Struct):
    """Every registered vault."""

    vaults: list[VaultView]


def add_vault(reader: Reader, request: VaultRequest) -> VaultView:
    """Register a folder, and start to index it. Adding it again is harmless."""
    project = scope_of(reader.store, request).project
    root = _root(reader.store, request)
    if request.format is None and (root / jotbook.FOLDER).is_dir():
        root = (root / jotbook.FOLDER).resolve()
    if request.format is not None and request.format not in FORMATS:
        raise InvalidError(f"`format` {request.format!r} is unknown. Use {', '.join(FORMATS)}.")
    if request.name is not None and not _NAME.fullmatch(request.name):
        raise InvalidError("a vault's `name` is up to 64 letters, digits, dots and hyphens.")
    owner = project if project and project.checkout.marked and not request.is_global else None
    if owner:
        note_use(owner, reader.store.places, reader.store.registry, is_private=False)
    with reader.store.registry.changing() as records:
        before = next((vault for vault in records.vaults if vault.root == root), None)
        records.vaults = [vault for vault in records.vaults if vault is not before]
        before = None if before and before.is_repository else before  # it read only a few folders
        wanted_name = slug(root.parent.name if root.name == jotbook.FOLDER else root.name)
        name = request.name or (before.name if before else records.free_name(wanted_name))
        if any(vault.name.casefold() == name.casefold() for vault in records.vaults):
            raise ConflictError(f"another vault is named {name!r}. Choose another `name`.")
        vault = Vault(
            name=name,
            path=str(root),
            format=request.format or (before.format if before else detect_format(root)),
            origin="added",
            project=owner.key if owner else None,
            owner=owner.id if owner else None,
        )
        records.vaults.append(vault)
        records.removed = [path for path in records.removed if path != vault.path]
    return view_of(reader, vault)


def remove_vault(reader: Reader, request: VaultName) -> VaultView:
    """Stop indexing a vault. Its files stay as they are, and it is not found again."""
    vault = reader.store.registry.vault(request.name)
    view = view_of(reader, vault)
    with reader.store.registry.changing() as records:
        records.vaults = [other for other in records.vaults if other.path != vault.path]
        records.removed.append(vault.path)
    reader.indexer.perform(lambda: None)  # returns once the indexer has dropped the vault
    if vault.format != "jotbook":
        shutil.rmtree(Path(view.snapshot).parent, ignore_errors=True)
    return view


def list_vaults(reader: Reader, request: Request) -> Vaults:
    """List every registered vault."""
    reader.settle(scope_of(reader.store, request, "all"))
    return Vaults([view_of(reader, vault) for vault in reader.store.registry.vaults])


def view_of(reader: Reader, vault: Vault) -> VaultView:
    """A vault as callers see it."""
    tracked = reader.indexer.tracked(vault)
    state: VaultState = "ready"
    if tracked.trouble or not os.path.isdir(vault.path):
        state = "unavailable"
    elif tracked.backlog or not tracked.scanned:
        state = "indexing"
    elif tracked.unwatched:
        state = "degraded"
    return VaultView(
        name=vault.name,
        path=vault.path,
        format=vault.format,
        origin=vault.origin,
        project=vault.project,
        entries=reader.indexer.index.terms.count(Filters([vault.key])),
        state=state,
        snapshot=str(snapshot_path(vault, reader.store.places)),
    )


def _root(store: Store, request: VaultRequest) -> Path:
    root = folder_from(request, request.path, store.places.home)
    if not os.path.isdir(root):
        raise InvalidError(f"`path` {root} is not a folder. Create it, or check the spelling.")
    if root in {Path("/"), store.places.home}:
        raise InvalidError(f"`path` {root} holds far more than notes. Name their own folder.")
    return root
