"""Recognises a clone after a rename, and tells it from a copy or a newcomer at the same path."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from memd.entries.model import digest
from memd.host import files
from memd.host.folders import Birth, birth
from memd.host.git import git_folder
from memd.vaults.checkout import Checkout, holds_commit
from memd.vaults.private import Owner

# A repository with its worktrees, a folder outside git, or one checkout that the user split off.
Kind = Literal["repository", "folder", "split"]


class Anchor(NamedTuple):
    """The folder that stands for a clone: git's common folder, or else the checkout's root."""

    kind: Kind
    path: str
    birth: Birth | None

    @property
    def fingerprint(self) -> str:
        """A digest that survives a rename. It omits the device, which a reboot may renumber."""
        _, inode, nanoseconds = self.birth or (0, 0, 0)
        return digest(str(inode), str(nanoseconds or self.path))[:8]


class Clone(msgspec.Struct, kw_only=True, omit_defaults=True):
    """An owner of memory on this machine, and where it is."""

    owner: Owner
    anchor: Anchor
    roots: dict[str, float] = {}  # each root that it has had, and when that was created
    baselines: str | None = None  # what its baselines are filed under, if not its id
    # The rest is for a record from before 0.3.0, until its checkout is seen again.
    is_unconfirmed: bool = False
    commit: str | None = None  # one that its repository holds


def anchor_of(checkout: Checkout, *, is_split: bool = False) -> Anchor:
    """The anchor of a checkout's clone, or of that checkout alone."""
    if checkout.repository and not is_split:
        return Anchor("repository", checkout.repository.folder, checkout.repository.birth)
    return Anchor("split" if is_split else "folder", checkout.root, checkout.birth)


def recognise(checkout: Checkout, clones: Iterable[Clone]) -> Clone | None:
    """The clone that a checkout belongs to, if it is one of these."""
    anchors = [anchor_of(checkout, is_split=True), anchor_of(checkout)]
    if checkout.repository:  # it may have been a folder outside git
        anchors.append(Anchor("folder", checkout.main, birth(checkout.main)))
    for anchor in anchors:
        marked = _read_marker(checkout, anchor.kind)
        for clone in clones:
            if clone.anchor.kind == anchor.kind and _is_same(clone, anchor, marked, checkout):
                return clone
    return None


def is_confirmed_by(clone: Clone, checkout: Checkout) -> bool:
    """Whether the checkout at an unconfirmed clone's path is still that clone."""
    return clone.commit is None or holds_commit(checkout.root, clone.commit)


def mark(checkout: Checkout, clone: Clone) -> None:
    """Leave a clone's id in its git folder, so that it is recognised after a restore."""
    marker = _marker(checkout, clone.anchor.kind)
    if marker and _read_marker(checkout, clone.anchor.kind) != clone.owner.id:
        with suppress(OSError):  # a read-only repository is still recognised by its anchor
            files.replace(marker, f"{clone.owner.id}\n".encode())


def _is_same(clone: Clone, anchor: Anchor, marked: str | None, checkout: Checkout) -> bool:
    known = clone.anchor
    if clone.is_unconfirmed:
        return (
            known.kind == "split" and known.path == anchor.path and is_confirmed_by(clone, checkout)
        )
    if known.fingerprint == anchor.fingerprint:
        return True
    if marked != clone.owner.id or not (known.birth and anchor.birth):
        return False
    # A copy has the marker too. It is the same clone only if it was restored in place, or moved.
    is_moved = known.birth.device != anchor.birth.device or known.birth.inode == anchor.birth.inode
    return known.path == anchor.path or (is_moved and not os.path.exists(known.path))


def _marker(checkout: Checkout, kind: Kind) -> Path | None:
    if checkout.repository is None or kind == "folder":
        return None
    if kind == "split":
        return git_folder(Path(checkout.root)) / "memd-split"
    return Path(checkout.repository.folder, "memd-clone")


def _read_marker(checkout: Checkout, kind: Kind) -> str | None:
    with suppress(OSError, ValueError):
        return marker.read_text().strip() if (marker := _marker(checkout, kind)) else None
    return None
