"""Create a vault in one of the formats, or bring one up to date."""

import os
from pathlib import Path
from typing import NamedTuple

import msgspec

from memd.access.paths import folder_from, remote_from
from memd.access.requests import Request
from memd.access.scope import scope_of
from memd.access.store import Store
from memd.entries.markdown import sections, without_comments
from memd.errors import InvalidError
from memd.indexing.snapshots import FILE
from memd.memory.validate import build_snapshot
from memd.sync import Sync
from memd.vaults import discovery, scaffold
from memd.vaults.checkout import is_cloned
from memd.vaults.formats import jotbook
from memd.vaults.formats.memcrate import CONTEXT, is_memcrate
from memd.vaults.vault import Vault


class Created(NamedTuple):
    """A vault, and the files that were written to make it."""

    vault: Vault
    written: list[Path]


def init_jotbook(store: Store, request: Request, folder: str | None) -> Created:
    """Give a project, or `folder`, a `.claude-memory/`. Harmless when repeated."""
    if folder is None:
        root = scope_of(store, request).required_project().root
    else:
        root = folder_from(request, folder, store.places.home)
    if root == store.places.home:
        raise InvalidError("the home folder is no project. Run this in one, or use `add --global`.")
    written = scaffold.lay_out_jotbook(root / jotbook.FOLDER)
    project = scope_of(store, Request(cwd=str(root))).required_project()
    vault = discovery.enrol(discovery.jotbook_vault(project, str(root)), store.registry)
    if build_snapshot(store, vault).changed:
        written.append(vault.root / FILE)
    return Created(vault, written)


def init_memcrate(store: Store, request: Request, folder: str | None, *, full: bool) -> Created:
    """Create a Memcrate vault, at `~/vault` unless `folder` says otherwise."""
    root = folder_from(request, folder or "~/vault", store.places.home)
    is_used = root.is_dir() and any(not name.startswith(".") for name in os.listdir(root))
    if is_used and not is_memcrate(str(root)):
        raise InvalidError(f"{root} is not empty and is no Memcrate vault. Name another folder.")
    written = scaffold.lay_out_memcrate(root, full=full)
    vault = discovery.memcrate_vault(str(root), None)
    if is_cloned(str(root)):  # it is global only because the user says so
        vault = msgspec.structs.replace(vault, origin="added")
    return Created(discovery.enrol(vault, store.registry), written)


def init_journal(store: Store, sync: Sync, request: Request, remote: str | None) -> Created:
    """Create Claude Journal's repository, or clone what the remote holds."""
    sync.init_journal(remote and remote_from(request, remote))
    vault = discovery.journal_vault(store.places, None)
    if vault is None or not vault.root.is_dir():
        raise InvalidError(f"{store.places.journal} has no `global` folder. Create it.")
    return Created(discovery.enrol(vault, store.registry), [])


def has_blank_profile(vault: Vault) -> bool:
    """Whether no section of a Memcrate vault's profile has been filled in."""
    text = without_comments((vault.root / CONTEXT["profile"]).read_text("utf-8-sig", "replace"))
    return not any(text[start:end].partition("\n")[2].strip() for _, start, end in sections(text))
