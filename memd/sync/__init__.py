"""Keeps the journal and the private vaults in git, and syncs them with their remotes."""

from memd.sync.service import Sync
from memd.sync.status import SyncState

__all__ = ["Sync", "SyncState"]
