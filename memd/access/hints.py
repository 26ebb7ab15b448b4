"""Says where memory is that a checkout does not see, and which command brings it in."""

import os
import shlex

from memd.access.scope import Scope
from memd.access.store import Store
from memd.vaults import branches, discovery
from memd.vaults.formats import jotbook
from memd.vaults.sharing import relatives_of

_MOST_NAMED = 3


def hints_for(store: Store, scope: Scope) -> list[str]:
    """Every hint for a scope's project."""
    hints = (branch_hint(scope), relatives_hint(store, scope), _cloned_vault_hint(store, scope))
    return [each for each in hints if each]


def branch_hint(scope: Scope) -> str | None:
    """If this branch has no `.claude-memory/`, a hint that names a branch which has one."""
    checkout = scope.project and scope.project.checkout
    if not checkout or os.path.isdir(f"{checkout.root}/{jotbook.FOLDER}/entries"):
        return None
    branch = branches.with_entries(checkout)
    return branch and (
        f"This branch has no {jotbook.FOLDER}/. The entries are on {branch}: merge it, or run "
        f"`git checkout {shlex.quote(branch)} -- {jotbook.FOLDER}`."
    )


def relatives_hint(store: Store, scope: Scope) -> str | None:
    """A hint that names the private vaults of a fork, a copy or an earlier clone at this path."""
    folders = relatives_of(scope.project, store.places, store.registry) if scope.project else []
    if not folders:
        return None
    wanted = [each for each in discovery.unclaimed(store.places) if each.root.name in folders]
    names = [vault.name for vault in discovery.register(wanted, store.registry)][:_MOST_NAMED]
    if not names:
        return None
    return (
        f"Private notes of a related checkout are kept apart, in {', '.join(names)}. If it is the "
        "same project, the user can run `memctl project --name NAME` in both, or "
        f"`memctl project --adopt {names[0]}` here."
    )


def _cloned_vault_hint(store: Store, scope: Scope) -> str | None:
    for vault in scope.vaults:
        is_at_home = vault.root.parent == store.places.home
        if vault.format == "memcrate" and vault.may_be_cloned and is_at_home:
            return (
                f"Vault {vault.name} is a clone, so only this project sees it. If it is the "
                f"user's own, they can run `memctl vault add {shlex.quote(vault.path)} --global`."
            )
    return None
