"""Sync the journal and the private vaults now."""

import os

import msgspec

from memd.access.paths import remote_from
from memd.access.requests import Request
from memd.access.writer import Writer
from memd.sync import SyncState
from memd.vaults.sharing import revisit_writers


class SyncRequest(Request, kw_only=True):
    """`remote` becomes the git remote of the private vaults.

    With `allow_secrets`, the entries that are held back for a credential are pushed too.
    """

    remote: str | None = None
    allow_secrets: bool = False


class Synced(msgspec.Struct):
    """The state of each repository afterwards. One that failed has a `problem`."""

    sync: list[SyncState]


def sync_now(writer: Writer, request: SyncRequest) -> Synced:
    """Commit everything, including edits made outside memd, then pull, merge and push."""
    sync = writer.sync
    revisit_writers(writer.store.places, writer.store.registry)
    if request.remote is not None:
        sync.set_private_remote(request.remote and remote_from(request, request.remote))
    states = sync.sync_now(allow_secrets=request.allow_secrets)
    return Synced([each for each in states if os.path.isdir(each.path)])
