"""Which vault a write goes to."""

import os
import secrets
from contextlib import suppress

import msgspec

from memd.access.scope import Scope
from memd.access.store import Store
from memd.errors import ConflictError, InvalidError, UnavailableError
from memd.host import files
from memd.host.places import PRIVATE
from memd.vaults import discovery, projects
from memd.vaults.checkout import JOURNAL_LINK
from memd.vaults.projects import Project
from memd.vaults.vault import Vault

_OWN_CHOICES = ("project", "global", "journal")


def destination(store: Store, scope: Scope, *, named: str | None, is_global: bool) -> Vault:
    """The named vault; else memd's global one if asked; else where the settings say."""
    if named is not None:
        if is_global:
            raise InvalidError("give either `vault` or `global`, not both.")
        vault = store.registry.vault(named)
        own = discovery.private_vault(store.places, scope.project)
        is_usual_name = vault.name == own.name and vault.key in scope.by_key
        return (
            ensure_vault(store, scope, own)
            if is_usual_name and vault.origin == "private"
            else vault
        )
    if store.settings.current.default_vault == "journal":
        return journal_of(store, scope, None if is_global else scope.project)
    vault = usual_vault(store, scope, is_global=is_global)
    private = [discovery.private_vault(store.places, each) for each in (None, scope.project)]
    return ensure_vault(store, scope, vault) if vault in private else vault


def usual_vault(store: Store, scope: Scope, *, is_global: bool) -> Vault:
    """The vault that the settings choose. Nothing is created, so it may not exist yet."""
    default = store.settings.current.default_vault
    project = None if is_global else scope.project
    if default == "journal" and (journal := discovery.journal_vault(store.places, project)):
        return journal
    if default not in _OWN_CHOICES and not is_global:
        return store.registry.vault(default)
    if is_global or default == "global":
        return discovery.private_vault(store.places, None)
    if project is None:
        raise InvalidError("give `vault`, `cwd` or `global`, to say where the entry goes.")
    for vault in scope.context:  # the nearest comes first
        is_in_checkout = vault.path.startswith(f"{project.checkout.root}/")
        if is_in_checkout and vault.is_around(scope.folder or "") and os.path.isdir(vault.path):
            return vault
    return discovery.private_vault(store.places, project)


def journal_of(store: Store, scope: Scope, project: Project | None) -> Vault:
    """The global journal, or a project's. The first write links a project to a new one."""
    places = store.places
    if not places.journal.is_dir():
        raise UnavailableError("there is no journal yet. Run `memctl init --format journal`.")
    if project and not discovery.journal_vault(places, project):
        link = project.root / JOURNAL_LINK
        if link.parent.is_symlink() or os.path.lexists(link):
            raise InvalidError(f'{link} must be a plain file like {{"id": "16ab8a36"}}. Mend it.')
        files.make_folder(link.parent)
        content = msgspec.json.format(msgspec.json.encode({"id": secrets.token_hex(4)})) + b"\n"
        with suppress(ConflictError):  # another first write has just made it
            files.create(link.parent, [(link.name, content)])
    vault = discovery.journal_vault(places, project)
    if vault is None:
        raise UnavailableError("the project's `.claude/journal.json` cannot be read. Mend it.")
    return ensure_vault(store, scope, vault)


def ensure_vault(store: Store, scope: Scope, wanted: Vault) -> Vault:
    """Create and register a vault if this is its first write. Returns it as registered."""
    for vault in scope.context:
        if vault.path == wanted.path and os.path.isdir(vault.path):
            return vault
    if scope.project and wanted.project:
        is_private = wanted.origin == "private"
        projects.note_use(scope.project, store.places, store.registry, is_private=is_private)
    files.make_folder(wanted.root / wanted.layout.inbox, PRIVATE)
    return discovery.enrol(wanted, store.registry)
