"""Which project a request comes from, and which vaults it may see."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from memd.access.paths import working_folder
from memd.access.requests import Breadth, InVault, Request
from memd.access.store import Store
from memd.errors import InvalidError
from memd.index.records import Stored
from memd.vaults import discovery
from memd.vaults.projects import Project, identify
from memd.vaults.vault import Vault


@dataclass
class Scope:
    """`vaults` are searched. `context` adds the vaults whose entries may supersede theirs."""

    project: Project | None
    vaults: list[Vault]
    context: list[Vault]

    @cached_property
    def by_key(self) -> dict[str, Vault]:
        return {vault.key: vault for vault in self.context}

    def required_project(self) -> Project:
        """The project, for an operation that needs one."""
        if self.project is None:
            raise InvalidError("give `cwd`, to say which project.")
        return self.project

    def narrowed(self, vaults: list[Vault]) -> Scope:
        """This scope with only these vaults searched. They need not have been in it."""
        added = [vault for vault in vaults if vault.key not in self.by_key]
        return Scope(self.project, vaults, added + self.context)

    def path_of(self, stored: Stored) -> str:
        return f"{self.by_key[stored.vault].path}/{stored.path}"


def scope_of(store: Store, request: Request, breadth: Breadth | None = None) -> Scope:
    """A request's scope. Vaults that other tools keep nearby are registered on the way.

    Without `breadth`, the request's own `scope` field counts, if it has one.
    """
    wanted: Breadth = breadth or getattr(request, "scope", None) or "both"
    store.settings.check()
    folder = working_folder(request)
    project = identify(folder, store.places, store.registry) if folder else None
    candidates = list(discovery.near(folder, project, store.places))
    if wanted == "all":
        candidates = [*discovery.unclaimed(store.places), *candidates]
    discovery.register(candidates, store.registry)
    near = {vault.path: n for n, vault in enumerate(candidates) if _is_for(vault, project)}
    registered = sorted(store.registry.vaults, key=lambda vault: near.get(vault.path, len(near)))
    own = [vault for vault in registered if _belongs(vault, project, near)]
    shared = [vault for vault in registered if vault.project is None]
    if isinstance(request, InVault) and request.vault is not None:
        vaults = [store.registry.vault(request.vault)]
    elif wanted == "all":
        vaults = list({v.key: v for v in [*own, *shared, *filter(_is_other, registered)]}.values())
    else:
        vaults = {"project": own, "global": shared, "both": own + shared}[wanted]
    context = {vault.key: vault for vault in vaults + own + shared}
    return Scope(project, vaults, list(context.values()))


def keys_of(vaults: Iterable[Vault]) -> list[str]:
    """The keys under which the index holds these vaults."""
    return [vault.key for vault in vaults]


def _is_for(candidate: Vault, project: Project | None) -> bool:
    return project is not None and candidate.project == project.key


def _belongs(vault: Vault, project: Project | None, near: Collection[str]) -> bool:
    if project is None or vault.project is None:
        return False
    if vault.project != project.key:
        return vault.path in near and vault.origin != "added"
    # The vault of a removed worktree or a renamed checkout is left out, not reported as missing.
    return vault.path.startswith(f"{project.checkout.root}/") or vault.is_expected


def _is_other(vault: Vault) -> bool:
    return vault.project is not None and vault.is_expected
