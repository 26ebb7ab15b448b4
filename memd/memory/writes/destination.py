"""Which vault a write goes to."""

import os
import secrets
from contextlib import suppress

import msgspec

from memd.errors import ConflictError, InvalidError, UnavailableError
from memd.host import files
from memd.host.places import PRIVATE
from memd.memory.scope import Scope
from memd.vaults import discovery, projects
from memd.vaults.checkout import JOURNAL_LINK
from memd.vaults.formats import jotbook
from memd.vaults.projects import Project
from memd.vaults.vault import Vault

_OWN_CHOICES = ("project", "global", "journal")


def destination(scope: Scope, *, named: str | None, is_global: bool) -> Vault:
    """The named vault; else memd's global one if asked; else where the settings say."""
    memory = scope.memory
    if named is not None:
        if is_global:
            raise InvalidError("give either `vault` or `global`, not both.")
        return memory.registry.vault(named)
    default = memory.settings.current.default_vault
    if default == "journal":
        return journal_of(scope, None if is_global else scope.project)
    if default not in _OWN_CHOICES and not is_global:
        return memory.registry.vault(default)
    if is_global or default == "global":
        return made(scope, discovery.private_vaults(memory.places, None)[0])
    if scope.project is None:
        raise InvalidError("give `vault`, `cwd` or `global`, to say where the entry goes.")
    inside = f"{scope.project.checkout.root}/"
    for vault in scope.context:
        in_checkout = vault.path.startswith(inside) and vault.path.endswith(f"/{jotbook.FOLDER}")
        if in_checkout and os.path.isdir(vault.path):
            return vault
    return made(scope, discovery.private_vaults(memory.places, scope.project)[0])


def journal_of(scope: Scope, project: Project | None) -> Vault:
    """The global journal, or a project's. The first write links a project to a new one."""
    places = scope.memory.places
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
    return made(scope, vault)


def made(scope: Scope, wanted: Vault) -> Vault:
    """A vault that memd makes at its first write, as it is registered."""
    memory = scope.memory
    for vault in scope.context:
        if vault.path == wanted.path and os.path.isdir(vault.path):
            return vault
    files.make_folder(wanted.root / wanted.layout.inbox, PRIVATE)
    if scope.project and wanted.project:
        projects.note_use(scope.project, memory.registry)
    return discovery.enrol(wanted, memory.registry)
