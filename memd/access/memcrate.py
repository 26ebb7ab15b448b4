"""Finds a Memcrate vault, and its context files and projects."""

import os

from memd.access.paths import working_folder
from memd.access.requests import InVault
from memd.access.scope import Scope
from memd.access.store import Store
from memd.access.view import View
from memd.errors import InvalidError
from memd.index.records import Stored
from memd.vaults.checkout import is_cloned
from memd.vaults.formats.memcrate import CONTEXT, label
from memd.vaults.vault import Vault

_BUCKETS = ("Shelf", "Ideas", "Shipped", "Archived")


def memcrate_of(store: Store, scope: Scope, request: InVault, *, for_writing: bool) -> Vault | None:
    """The named vault, else the one around the working folder, else `~/vault`, else any.

    One that came with a clone is read only if the user has none, and written only if it is named.
    """
    found = [vault for vault in scope.vaults if vault.format == "memcrate"]
    if request.vault is None and scope.project and is_cloned(scope.project.checkout.root):
        users = [vault for vault in found if not vault.may_be_cloned]
        found = users if users or for_writing else found
    if request.vault is not None and not found:
        raise InvalidError(f"`vault` {request.vault!r} is no Memcrate vault. Leave it out.")
    folder, usual = working_folder(request), os.path.realpath(store.places.home / "vault")
    for vault in sorted(found, key=lambda vault: vault.path == usual):
        if (folder and vault.contains(folder)) or vault.path == usual:
            return vault
    if len(found) > 1 and for_writing:
        names = " or ".join(vault.name for vault in found)
        raise InvalidError(f"there are several Memcrate vaults. Give `vault`: {names}.")
    return found[0] if found else None


def context_files(view: View) -> dict[str, Stored]:
    """The context files of a Memcrate vault in scope, the user's first, by `CONTEXT`'s keys."""
    found_vaults = [vault for vault in view.scope.vaults if vault.format == "memcrate"]
    vault = min(found_vaults, key=lambda vault: vault.may_be_cloned, default=None)
    if vault is None:
        return {}
    found = view.whole(view.index.keys_with_ids(CONTEXT.values(), [vault.key]))
    by_path = {stored.path: stored for stored in found}
    return {name: by_path[path] for name, path in CONTEXT.items() if path in by_path}


def matching_name(wanted: str, names: list[str]) -> str | None:
    """The one name that equals a label, or else contains it."""
    matches = [name for name in names if label(name) == wanted] or [
        name for name in names if wanted and wanted in label(name)
    ]
    if len({label(name) for name in matches}) > 1:
        raise InvalidError(f"that `label` fits {' and '.join(matches)}. Name one of them.")
    return matches[0] if matches else None


def project_folders(vault: Vault) -> dict[str, str]:
    """The folders in `Projects/` and its buckets, by name."""
    parents = [vault.root / "Projects", *(vault.root / "Projects" / each for each in _BUCKETS)]
    return {
        folder.name: str(folder.relative_to(vault.root))
        for parent in parents
        if parent.is_dir()
        for folder in parent.iterdir()
        if folder.is_dir() and folder.name not in _BUCKETS
    }
