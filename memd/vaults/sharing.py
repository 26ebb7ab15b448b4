"""Which clones share memory with a project, and which others might be the same project."""

import os
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from memd.host import files
from memd.host.folders import birth, is_protected
from memd.host.git import GitError
from memd.host.places import Places
from memd.host.probes import is_folder
from memd.vaults.checkout import first_commit
from memd.vaults.clones import Anchor, Clone
from memd.vaults.private import Owner, PrivateFolders, keyed_folder, private_folders
from memd.vaults.projects import Project, identify
from memd.vaults.registry import Registry


class Sharing(NamedTuple):
    """All that makes up one project's memory."""

    owners: frozenset[str]  # their ids
    folders: dict[str, Owner]  # each folder's owner by the folder's name, the project's own first


def sharing_of(project: Project, places: Places, registry: Registry) -> Sharing:
    """The clones of every machine that have this project's remote or name now."""
    mine = project.owner
    for clone in registry.records.clones.values():
        is_peer = clone.owner.remote == mine.remote or (clone.is_unconfirmed and clone.owner.name)
        if is_peer and mine.remote and clone.owner.id != mine.id:
            _revisit(clone, places, registry)  # its remote may have changed since it was last used
    found = private_folders(places)
    everyone = _owners(found, registry)
    members = [mine, *(each for each in everyone if each.shares_with(mine) and each.id != mine.id)]
    folders = {each.id: each for each in members}
    pending = [(name, each) for each in members for name in each.adopted]
    # Until a clone adopts it, a folder from before 0.3.0 belongs to whoever has its key.
    for key in filter(None, (mine.remote, mine.key)):
        name = keyed_folder(key)
        if name in found.inherited and not any(name in each.adopted for each in everyone):
            pending.append((name, mine))
    for name, owner in pending:  # the list grows as it is walked
        if name not in folders and name == os.path.basename(name).lstrip("."):
            folders[name] = owner
            pending += [(earlier, owner) for earlier in found.inherited.get(name, ())]
    return Sharing(frozenset(each.id for each in members), folders)


def relatives_of(project: Project, places: Places, registry: Registry) -> list[str]:
    """The private folders that are kept apart from a project, though they may be its own."""
    found, clones = private_folders(places), registry.records.clones
    names = []
    for other in _owners(found, registry):
        had_this_path = other.id in clones and project.checkout.root in clones[other.id].roots
        if other.id != project.id and (had_this_path or _is_related(project, other)):
            names += [other.id, *other.adopted]
    names += map(keyed_folder, project.owner.other_remotes)
    if found.inherited and not project.owner.remote and (first := first_commit(project.checkout)):
        names.append(keyed_folder(f"commit:{first}"))
    names += [earlier for name in names for earlier in found.inherited.get(name, ())]
    shared = sharing_of(project, places, registry).folders
    is_stored = found.owners.keys() | found.inherited.keys()
    return [name for name in dict.fromkeys(names) if name in is_stored and name not in shared]


def revisit_writers(places: Places, registry: Registry) -> None:
    """Renew the owners' records of this machine, so that the others learn of a changed remote."""
    published = private_folders(places).owners
    for name, clone in registry.records.clones.items():
        if name in published:
            _revisit(clone, places, registry)


def _revisit(clone: Clone, places: Places, registry: Registry) -> None:
    """Update a clone's record from its checkout, if that is where it was or renamed in place."""
    with suppress(GitError, OSError):
        for root in reversed(clone.roots):
            if is_folder(root) and identify(root, places, registry).id == clone.owner.id:
                return
        parent = os.path.dirname(os.path.dirname(clone.anchor.path))
        if clone.anchor.kind == "repository" and (
            renamed := _renamed(clone.anchor, parent, files.stamp(parent), str(places.home))
        ):
            identify(renamed, places, registry)


@lru_cache(maxsize=256)
def _renamed(anchor: Anchor, parent: str, _stamp: str | None, home: str) -> str | None:
    """The checkout in `parent` that holds the git folder which was at the anchor's path."""
    with suppress(OSError):
        for root in (f"{parent}/{name}" for name in os.listdir(parent)):
            if not is_protected(root, home) and birth(f"{root}/.git") == anchor.birth:
                return root
    return None


def _owners(found: PrivateFolders, registry: Registry) -> list[Owner]:
    """Every owner. For a clone on this machine the registry is never behind the synced record."""
    local = {name: clone.owner for name, clone in registry.records.clones.items()}
    return list((found.owners | local).values())


def _is_related(project: Project, other: Owner) -> bool:
    mine = project.owner
    if mine.remote in other.other_remotes or other.remote in mine.other_remotes:
        return True
    if mine.remote and other.remote:
        return False
    if other.first_commit is None:
        return mine.label == other.label
    return other.first_commit == first_commit(project.checkout)
