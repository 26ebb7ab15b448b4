"""Decides which vaults' entries may supersede or hide others, as seen from one checkout."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from memd.entries.model import digest
from memd.vaults.registry import Registry
from memd.vaults.vault import Vault


class Standing(NamedTuple):
    """How a project's vaults relate to the present checkout. Vaults are named by their keys."""

    project: str | None = None
    elsewhere: frozenset[str] = frozenset()  # the vaults in the project's other checkouts
    committed: frozenset[str] = frozenset()  # the id of each entry in this checkout's history
    cloned: frozenset[str] = frozenset()  # the vaults that other people may have written to
    approved: frozenset[str] = frozenset()  # what `approve` has recorded

    def needs_approval(self, vault: str, entry_id: str, target: str, holder: Vault) -> bool:
        """Whether an entry that may be someone else's would hide one of the user's own."""
        is_foreign = vault in self.cloned and not holder.may_be_cloned
        return is_foreign and digest(entry_id, target) not in self.approved


def carry_approval(entry_id: str, target: str, new_target: str, registry: Registry) -> None:
    """Let an entry's approval follow its target to a new id."""
    if digest(entry_id, target) in registry.records.approved:
        with registry.changing(must_last=False) as records:
            records.approved |= {digest(entry_id, new_target)}


def approve(vault: Vault, entry_id: str, targets: Iterable[str], registry: Registry) -> None:
    """Record that the user wants an entry in a checkout to supersede or resolve these targets."""
    if not vault.may_be_cloned:
        return
    approvals = {
        digest(entry_id, target)
        for target in targets
        if not os.path.exists(f"{vault.path}/{vault.layout.inbox}/{target}.md")
    }
    if approvals and not approvals <= registry.records.approved:
        with registry.changing(must_last=False) as records:
            records.approved |= approvals
