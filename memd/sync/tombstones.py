"""Makes a purge win over an edit that another machine made before it heard of the purge.

A merge normally keeps such an edit. A purge therefore leaves a tombstone: an empty commit whose
message has a digest of the entry's file name and, in a journal, of its time.
"""

from memd.entries.model import digest
from memd.sync.displaced import edits_in, put_in_trash
from memd.sync.journal_merge import journal_parts
from memd.sync.repository import Repository
from memd.sync.staging import Staging
from memd.sync.worktree import WorkTree
from memd.vaults.trash import Trash

_PREFIX = "Purge "


def add_tombstone(repository: Repository, name: str, content: bytes) -> None:
    """Commit a tombstone for the entry that had `content`. The caller holds the lock."""
    times = _times(content) if repository.layout.is_journal(name) else {""}
    for time in times:
        Staging(repository).commit(_tombstone(name, time), allow_empty=True)


class Tombstones:
    """The purges on each side of a merge, since the commit `base`."""

    def __init__(
        self, repository: Repository, tree: WorkTree, trash: Trash, base: str | None, theirs: str
    ) -> None:
        self._layout = repository.layout
        self._tree = tree
        self._trash = trash
        options = ("--no-commit-header", "--format=%s", f"--grep=^{_PREFIX}")
        self._ours, self._theirs = (
            set(repository.run("rev-list", *options, f"{base}..{tip}").splitlines() if base else [])
            for tip in ("HEAD", theirs)
        )

    def enforce(
        self, name: str, old: bytes | None, new: bytes | None
    ) -> tuple[bytes | None, bytes | None]:
        """Adjust an incoming change so that merging it leaves no edit of a purged entry.

        An edit that was made on this machine goes to the trash.
        """
        if old is None or not (self._ours or self._theirs):
            return old, new
        ours, edits = self._tree.read(name), []
        if self._layout.is_journal(name):
            here, there = (
                {time for time in _times(old) if _tombstone(name, time) in side}
                for side in (self._ours, self._theirs)
            )
            if new and (revived := edits_in(new, old, here)):
                new = b"".join(part.text for part in journal_parts(new) if part not in revived)
            edits = [part.text for part in edits_in(ours or b"", old, there)]
            old += b"".join(edits)
        elif ours is None and _tombstone(name) in self._ours:
            new = None
        elif new is None and ours and ours != old and _tombstone(name) in self._theirs:
            old, edits = ours, [ours]
        if edits:
            put_in_trash(self._trash, self._layout, self._tree, name, edits)
            self._tree.report(".", "another machine purged an entry; your edit is in the trash")
        return old, new


def _tombstone(name: str, time: str = "") -> str:
    return _PREFIX + digest(name, time)


def _times(journal: bytes) -> set[str]:
    return {part.time for part in journal_parts(journal) if part.time}
