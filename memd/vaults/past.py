"""Says which project a working folder belonged to, though it may be gone or reused since."""

import os
from contextlib import suppress

from memd.host.folders import is_protected
from memd.host.git import GitError
from memd.host.places import Places
from memd.vaults.checkout import Checkout, ancestors
from memd.vaults.projects import Project, identify
from memd.vaults.registry import Registry


def project_at(folder: str, when: float, places: Places, registry: Registry) -> Project | None:
    """The project of a real, absolute folder at the epoch time `when`, or None if it is unknown."""
    home, above = str(places.home), ancestors(folder, str(places.home))
    present = None
    # Looking into a protected folder makes macOS prompt, so do that only where memd has been used.
    if not is_protected(folder, home) or _tenancies(above, registry):
        with suppress(GitError, OSError):
            present = identify(folder, places, registry)
    if present and present.checkout.birth is None:
        present = None
    nearest = len(present.checkout.root) if present else 0
    tenancies = _tenancies(tuple(root for root in above if len(root) >= nearest), registry)
    if not tenancies:
        return present
    root = max((root for root, _, _ in tenancies), key=len)
    tenants = sorted((since, name) for place, since, name in tenancies if place == root)
    _, name = max((each for each in tenants if each[0] <= when), default=tenants[0])
    if present and present.checkout.root == root:
        is_recorded = any(name == present.id for _, name in tenants)
        born = present.checkout.birth.nanoseconds / 1e9 if present.checkout.birth else 0
        if name == present.id or (not is_recorded and born <= when):
            return present
    elif present and os.path.isdir(root):  # a folder outside git that a repository now surrounds
        return present
    return Project(registry.records.clones[name].owner, Checkout(root, root))


def _tenancies(roots: tuple[str, ...], registry: Registry) -> list[tuple[str, float, str]]:
    """Each time that a clone has had one of these roots: the root, since when, and its id."""
    return [
        (root, clone.roots[root], name)
        for name, clone in registry.records.clones.items()
        for root in roots
        if root in clone.roots
        # A folder outside git is the project of those below it only while it holds a vault.
        if root == roots[0] or clone.anchor.kind != "folder" or clone.commit
    ]
