"""Which project a request comes from, and which vaults it may see."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial

import msgspec

from memd.access.paths import working_folder
from memd.access.requests import Breadth, InVault, Request
from memd.access.rescue import rescue_orphans
from memd.access.store import Store
from memd.errors import InvalidError
from memd.host.git import GitError
from memd.index.records import Stored
from memd.vaults import branches, discovery, past
from memd.vaults.checkout import is_cloned
from memd.vaults.projects import Project, identify
from memd.vaults.sharing import sharing_of
from memd.vaults.standing import Standing
from memd.vaults.vault import Vault


@dataclass
class Scope:
    """`vaults` are searched. `context` adds the vaults whose entries may supersede theirs.

    Both have the nearest vault first.
    """

    project: Project | None
    vaults: list[Vault]
    context: list[Vault]
    folder: str | None = None
    standing: Standing = Standing()  # noqa: RUF009 - it is immutable
    agent: str = ""  # the program that is asking, if that is known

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
        return replace(self, vaults=vaults, context=added + self.context)

    def path_of(self, stored: Stored) -> str:
        return f"{self.by_key[stored.vault].path}/{stored.path}"


def scope_of(store: Store, request: Request, breadth: Breadth | None = None) -> Scope:
    """A request's scope. Vaults that other tools keep nearby are registered on the way.

    Without `breadth`, the request's own `scope` field counts, if it has one.
    """
    wanted: Breadth = breadth or getattr(request, "scope", None) or "both"
    named = request.vault if isinstance(request, InVault) else None
    store.settings.check()
    asked = working_folder(request), wanted, named
    return replace(store.scopes.get(asked, partial(_resolve, store, *asked)))  # a copy to change


def project_at(store: Store, folder: str, when: float) -> Project | None:
    """The project that a working folder belonged to at some past time, or None if unknown."""
    return past.project_at(os.path.realpath(folder), when, store.places, store.registry)


def keys_of(vaults: Iterable[Vault]) -> list[str]:
    """The keys under which the index holds these vaults."""
    return [vault.key for vault in vaults]


def _resolve(store: Store, folder: str | None, wanted: Breadth, named: str | None) -> Scope:
    """Work out a scope. It is cached, so everything here must read the disk through a `probe`."""
    places, registry = store.places, store.registry
    if discovery.drop_removed_worktrees(registry):
        rescue_orphans(store)
    project = identify(folder, places, registry) if folder else None
    near = discovery.register(discovery.near(folder, project, places), registry)
    own, elsewhere = _of_project(store, folder, project, near) if folder and project else ([], [])
    own += elsewhere
    if wanted == "all":
        discovery.register(discovery.unclaimed(places), registry)
    shared = [vault for vault in registry.vaults if vault.project is None]
    if named is not None:
        vaults = _named(store, named, project, own)
        elsewhere = [vault for vault in elsewhere if vault not in vaults]
    elif wanted == "all":
        vaults = _distinct([*own, *shared, *filter(_is_of_a_project, registry.vaults)])
    else:
        vaults = {"project": own, "global": shared, "both": own + shared}[wanted]
    context = _distinct(vaults + own + shared)
    standing = _standing(store, project, context, elsewhere) if project else Standing()
    return Scope(project, vaults, context, folder, standing)


def _of_project(
    store: Store, folder: str, project: Project, near: list[Vault]
) -> tuple[list[Vault], list[Vault]]:
    """A project's vaults, the nearest first; and apart from them, those in its other checkouts."""
    places, registry = store.places, store.registry
    sharing = sharing_of(project, places, registry)
    discovery.register(discovery.in_main_checkout(project, places, registry), registry)
    found = (
        *discovery.shared(sharing, places),
        *discovery.in_repository(project, places, registry),
    )
    own = [
        each
        for each in discovery.register(found, registry) + near
        if each.project not in {None, discovery.UNCLAIMED.id} and each.origin != "added"
    ]
    own += [
        each
        for each in registry.vaults
        if each.origin == "added" or (each.origin == "found" and not each.may_be_cloned)
        if each.owner in sharing.owners or (each.owner is None and each.project == project.key)
        if each.is_expected
    ]
    own.sort(key=lambda each: -len(each.path) if each.is_around(folder) else 0)
    package = next((os.path.dirname(each.path) for each in own if each.is_around(folder)), "")
    elsewhere: list[Vault] = []
    for vault, root in _in_checkouts(store, sharing.owners):
        # In a repository with several packages, each sees those above and below it, not beside it.
        inside = f"{project.checkout.root}{os.path.dirname(vault.path).removeprefix(root)}/"
        is_in_line = inside.startswith(f"{package}/") or f"{package}/".startswith(inside)
        if is_in_line or vault.format == "memcrate":
            (own if root == project.checkout.root else elsewhere).append(vault)
    elsewhere.sort(key=lambda each: (each.in_worktree, each.owner != project.id, -len(each.path)))
    key = project.key
    return [_as_of(each, key) for each in _distinct(own)], [_as_of(each, key) for each in elsewhere]


def _in_checkouts(store: Store, owners: frozenset[str]) -> Iterator[tuple[Vault, str]]:
    """The vaults that were found in these owners' checkouts, each with its checkout's root."""
    for vault in store.registry.vaults:
        if vault.is_repository:
            continue  # each checkout has its own copy of these files
        if vault.owner in owners and vault.may_be_cloned and vault.is_expected:
            with suppress(GitError, OSError):
                folder = vault.path if vault.format == "memcrate" else os.path.dirname(vault.path)
                holder = identify(folder, store.places, store.registry)
                if holder.id in owners:  # another repository may have taken its path
                    yield vault, holder.checkout.root


def _standing(
    store: Store, project: Project, vaults: list[Vault], elsewhere: list[Vault]
) -> Standing:
    checkout, cloned = project.checkout, [each for each in vaults if each.may_be_cloned]
    has_remotes = project.owner.remote or project.owner.other_remotes
    has_peers = any(each.owner != project.id for each in cloned)
    is_shared = cloned and (has_remotes or has_peers or is_cloned(checkout.main))
    return Standing(
        project.key,
        frozenset(keys_of(elsewhere)),
        branches.ids_ever_committed(checkout) if elsewhere else frozenset(),
        frozenset(keys_of(cloned) if is_shared else ()),
        store.registry.records.approved,
    )


def _named(store: Store, name: str, project: Project | None, own: list[Vault]) -> list[Vault]:
    """The vault of that name. `PROJECT-private` stands for all of a project's private vaults."""
    vault = store.registry.vault(name)
    if project and vault.name == discovery.private_vault(store.places, project).name:
        private = [each for each in own if each.origin == "private"]
        if vault.key in keys_of(private):
            return private
    return [next((each for each in own if each.key == vault.key), vault)]


@lru_cache(maxsize=1024)
def _as_of(vault: Vault, key: str) -> Vault:
    """A vault under the key of the project that sees it, which may differ from its owner's."""
    return vault if vault.project == key else msgspec.structs.replace(vault, project=key)


def _distinct(vaults: list[Vault]) -> list[Vault]:
    first: dict[str, Vault] = {}
    for vault in vaults:
        first.setdefault(vault.key, vault)
    return list(first.values())


def _is_of_a_project(vault: Vault) -> bool:
    is_copy = vault.is_repository and vault.in_worktree
    return vault.project is not None and vault.is_expected and not is_copy
