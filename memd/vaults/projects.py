"""Project identity: one key for a project, wherever it is checked out and as it grows up."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from memd.errors import InvalidError
from memd.host.places import Places
from memd.vaults.checkout import Checkout, find_checkout, holds_commit
from memd.vaults.private import carry_over
from memd.vaults.registry import Records, Registry, Sighting


class Project(NamedTuple):
    """The project that a request came from."""

    key: str
    checkout: Checkout

    @property
    def name(self) -> str:
        """What people call it."""
        kind, _, value = self.key.partition(":")
        return value if kind == "name" else os.path.basename(self.checkout.main) or "root"

    @property
    def root(self) -> Path:
        return Path(self.checkout.root)


def identify(folder: str, places: Places, registry: Registry) -> Project:
    """The project of a real, absolute folder. If its key has changed, its memory follows."""
    checkout = find_checkout(folder, str(places.home))
    records = registry.records
    project = Project(_key(checkout, records), checkout)
    last = records.checkouts.get(checkout.root)
    if last is None:
        is_news = checkout.marked
    else:
        is_news = last.project != project.key or bool(checkout.commit and not last.commit)
    if is_news:
        with registry.changing(must_last=False) as changed:
            project = _note_sighting(checkout, places, changed)
    return project


def note_use(project: Project, registry: Registry) -> None:
    """Remember a plain folder that now has memory, so that it keeps it through `git init`."""
    if project.checkout.root not in registry.records.checkouts:
        with registry.changing(must_last=False) as changed:
            changed.checkouts[project.checkout.root] = Sighting(project.key)


def rename(project: Project, name: str, places: Places, registry: Registry) -> Project:
    """Name a project. Its memory joins that of any other project with that name."""
    checkout = project.checkout
    with registry.changing() as changed:
        if checkout.root in changed.splits:
            changed.splits[checkout.root] = _checked(name)
        else:
            changed.names[checkout.key] = _checked(name)
        renamed = Project(_key(checkout, changed), checkout)
        _hand_over(project.key, renamed.key, places, changed)
        changed.checkouts[checkout.root] = Sighting(renamed.key, checkout.commit)
    return renamed


def split(project: Project, name: str, registry: Registry) -> Project:
    """Make this checkout a project of its own. The memory so far stays with the others."""
    checkout = project.checkout
    with registry.changing() as changed:
        changed.splits[checkout.root] = _checked(name)
        apart = Project(_key(checkout, changed), checkout)
        changed.checkouts[checkout.root] = Sighting(apart.key, checkout.commit)
        changed.vaults = [
            msgspec.structs.replace(vault, project=apart.key)
            if vault.project == project.key and os.path.dirname(vault.path) == checkout.root
            else vault
            for vault in changed.vaults
        ]
    return apart


def _checked(name: str) -> str:
    if not name.strip() or not name.isprintable() or len(name) > 100:
        raise InvalidError("a project's `name` is 1 to 100 printable characters.")
    return name.strip().lower()


def _key(checkout: Checkout, records: Records) -> str:
    name = records.splits.get(checkout.root) or records.names.get(checkout.key)
    return f"name:{name}" if name else checkout.key


def _note_sighting(checkout: Checkout, places: Places, records: Records) -> Project:
    for last in _earlier_selves(checkout, records):
        if last.project.startswith("name:"):
            if checkout.root not in records.splits:
                records.names.setdefault(checkout.key, last.project.removeprefix("name:"))
        else:
            _hand_over(last.project, _key(checkout, records), places, records)
    project = Project(_key(checkout, records), checkout)
    records.checkouts[checkout.root] = Sighting(project.key, checkout.commit)
    return project


def _earlier_selves(checkout: Checkout, records: Records) -> Iterator[Sighting]:
    """Sightings of this very repository under another key: here, or where it was moved from."""
    for root, last in list(records.checkouts.items()):
        if last.project == _key(checkout, records) or root in records.splits:
            continue
        here = root in {checkout.root, checkout.main}
        moved = last.project.startswith("commit:") and not os.path.exists(root)
        if not (here or moved):
            continue
        if last.commit and not holds_commit(checkout.root, last.commit):
            continue  # another repository has taken the folder
        # A fork or a second clone that still has the old key keeps the memory.
        if not any(
            other.project == last.project and _still_is(path, last.project, checkout, records)
            for path, other in records.checkouts.items()
        ):
            yield last


def _still_is(root: str, key: str, changed: Checkout, records: Records) -> bool:
    if key.startswith("name:") or root == changed.root or not os.path.isdir(root):
        return False
    return _key(find_checkout(root, root), records) == key


def _hand_over(old: str, new: str, places: Places, records: Records) -> None:
    if old == new:
        return
    gone = carry_over(old, new, places)
    records.vaults = [
        msgspec.structs.replace(vault, project=new) if vault.project == old else vault
        for vault in records.vaults
        if vault.root not in gone
    ]
    for root, last in records.checkouts.items():
        if last.project == old:
            records.checkouts[root] = Sighting(new, last.commit)
