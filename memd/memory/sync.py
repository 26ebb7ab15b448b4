"""Sync the journal and the private vaults now."""

import os

import msgspec

from memd.access.paths import remote_from
from memd.access.requests import Request
from memd.sync import Sync, SyncState


class SyncRequest(Request, kw_only=True):
    """`remote` becomes the git remote of the private vaults."""

    remote: str | None = None


class Synced(msgspec.Struct):
    """How each repository stands afterwards. One that failed has a `problem`."""

    sync: list[SyncState]


def sync_now(sync: Sync, request: SyncRequest) -> Synced:
    """Commit, edits made outside memd included, then pull, merge and push."""
    if request.remote is not None:
        sync.set_private_remote(request.remote and remote_from(request, request.remote))
    return Synced([each for each in sync.sync_now() if os.path.isdir(each.path)])
