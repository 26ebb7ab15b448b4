"""Project identity: which clone a folder belongs to, and what the user has called it."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from memd.entries.markdown import slug
from memd.errors import InvalidError
from memd.host.places import Places
from memd.host.probes import probe
from memd.vaults.checkout import Checkout, find_checkout, first_commit, worktrees
from memd.vaults.clones import Anchor, Clone, anchor_of, is_confirmed_by, mark, recognise
from memd.vaults.private import Owner, folder_of, private_folders, publish_owner
from memd.vaults.registry import Records, Registry


class Project(NamedTuple):
    """The project that a request came from."""

    owner: Owner
    checkout: Checkout

    @property
    def id(self) -> str:
        """The clone's permanent id, whereas `key` changes with its remote and its name."""
        return self.owner.id

    @property
    def key(self) -> str:
        return self.owner.key

    @property
    def name(self) -> str:
        """What people call it."""
        return self.owner.name or self.owner.label

    @property
    def root(self) -> Path:
        return Path(self.checkout.root)


@probe
def identify(folder: str, places: Places, registry: Registry) -> Project:
    """The project of a real, absolute folder. The registry learns of a new path or remote."""
    checkout = find_checkout(folder, str(places.home))
    records = registry.records
    if owner := records.identified.get(checkout):
        return Project(owner, checkout)
    known = recognise(checkout, records.clones.values())
    if known and known == _as_seen(known, checkout):
        owner = known.owner
    elif known or checkout.marked or _awaits(checkout.root, records):
        with _changing(checkout, places, registry, must_last=False) as clone:
            return Project(clone.owner, checkout)
    else:  # any folder may be a working folder, so it is recorded only once it has memory
        owner = _new_clone(checkout, anchor_of(checkout), places).owner
    if checkout.marked:
        records.identified[checkout] = owner
    return Project(owner, checkout)


def note_use(project: Project, places: Places, registry: Registry, *, is_private: bool) -> None:
    """Record a clone that is about to get a vault. A private one needs its owner's record."""
    if project.checkout.birth is None and project.id in registry.records.clones:
        return  # the folder is gone, and this is its history
    with _changing(project.checkout, places, registry, must_last=False) as clone:
        if is_private:
            clone.owner = replace(clone.owner, first_commit=first_commit(project.checkout))
            publish_owner(clone.owner, places)
        mark(project.checkout, clone)


def rename(project: Project, name: str, places: Places, registry: Registry) -> None:
    """Name a clone. It then shares memory with every other that has this name."""
    with _changing(project.checkout, places, registry) as clone:
        clone.owner = replace(clone.owner, name=_checked(name))
        mark(project.checkout, clone)


def adopt(project: Project, folder: str, places: Places, registry: Registry) -> None:
    """Count the entries of another private folder as this clone's own."""
    with _changing(project.checkout, places, registry) as clone:
        if folder not in {clone.owner.id, *clone.owner.adopted}:
            clone.owner = replace(clone.owner, adopted=(*clone.owner.adopted, folder))
        mark(project.checkout, clone)


def split(project: Project, name: str, places: Places, registry: Registry) -> None:
    """Make this checkout a project of its own. The memory so far stays with the others."""
    checkout, name = project.checkout, _checked(name)
    with registry.changing() as records:
        known = recognise(checkout, records.clones.values())
        if not known or known.anchor.kind != "split":
            apart = _new_clone(checkout, anchor_of(checkout, is_split=True), places)
            records.clones[apart.owner.id] = apart
            records.vaults = [
                replace(vault, owner=apart.owner.id)
                if vault.project and os.path.dirname(vault.path) == checkout.root
                else vault
                for vault in records.vaults
            ]
    rename(project, name, places, registry)


@contextmanager
def _changing(
    checkout: Checkout, places: Places, registry: Registry, *, must_last: bool = True
) -> Iterator[Clone]:
    """Bring the record of a checkout's clone up to date, let the caller change it, and save it."""
    with registry.changing(must_last=must_last) as records:
        known = (
            recognise(checkout, records.clones.values())
            or _unconfirmed(checkout, records)
            or _new_clone(checkout, anchor_of(checkout), places)
        )
        clone = records.clones[known.owner.id] = _as_seen(known, checkout)
        yield clone
        owner = clone.owner
        records.vaults = [
            replace(vault, project=owner.key) if vault.owner == owner.id else vault
            for vault in records.vaults
        ]
        if known.is_unconfirmed:
            mark(checkout, clone)
        adopts_any = any(folder_of(each, places).is_dir() for each in owner.adopted)
        if adopts_any or folder_of(owner.id, places).is_dir():
            with suppress(*() if must_last else (OSError,)):
                publish_owner(owner, places)


def _as_seen(clone: Clone, checkout: Checkout) -> Clone:
    """A clone's record, with the path and the remotes that it has now."""
    is_split = clone.anchor.kind == "split"
    owner, repository = clone.owner, None if is_split else checkout.repository
    remote = repository.remote if repository else None
    others = {*owner.other_remotes, owner.remote, *(repository.other_remotes if repository else ())}
    owner = replace(
        owner,
        label=_label(checkout) if checkout.root == checkout.main else owner.label,
        remote=remote,
        other_remotes=tuple(sorted(each for each in others if each and each != remote)),
    )
    roots = clone.roots
    if checkout.root not in roots:
        is_renamed = bool(roots) and not checkout.is_worktree
        roots = roots | {checkout.root: time.time() if is_renamed else _created(checkout)}
    anchor = anchor_of(checkout, is_split=is_split)
    return Clone(owner=owner, anchor=anchor, roots=roots, baselines=clone.baselines)


def _new_clone(checkout: Checkout, anchor: Anchor, places: Places) -> Clone:
    """A clone that the registry lacks. If the registry was lost, its owner's record is found."""
    ending = f"-{anchor.fingerprint}{'-split' if anchor.kind == 'split' else ''}"
    for name, owner in private_folders(places).owners.items():
        if name.endswith(ending):
            return Clone(owner=owner, anchor=anchor)
    label = _label(checkout)
    owner = Owner(id=slug(label) + ending, label=label)
    return Clone(owner=owner, anchor=anchor)


def _unconfirmed(checkout: Checkout, records: Records) -> Clone | None:
    """The record from before 0.3.0 of this checkout. Those of its worktrees are merged into it."""
    waiting = [c for c in records.clones.values() if c.is_unconfirmed and c.anchor.kind != "split"]
    roots = worktrees(checkout) if waiting else []
    same = [
        each for each in waiting if each.anchor.path in roots and is_confirmed_by(each, checkout)
    ]
    if not same:
        return None
    first, *others = same
    for other in others:
        del records.clones[other.owner.id]
        first.roots |= other.roots
        adopted = tuple(dict.fromkeys(first.owner.adopted + other.owner.adopted))
        first.owner = replace(first.owner, adopted=adopted)
        records.vaults = [
            replace(vault, owner=first.owner.id) if vault.owner == other.owner.id else vault
            for vault in records.vaults
        ]
    return first


def _awaits(root: str, records: Records) -> bool:
    return any(each.is_unconfirmed and root in each.roots for each in records.clones.values())


def _label(checkout: Checkout) -> str:
    return os.path.basename(checkout.main) or "root"


def _created(checkout: Checkout) -> float:
    return checkout.birth.nanoseconds / 1e9 if checkout.birth else 0


def _checked(name: str) -> str:
    if not name.strip() or not name.isprintable() or len(name) > 100:
        raise InvalidError("a project's `name` is 1 to 100 printable characters.")
    return name.strip().lower()
