"""The two synced repositories, as the rest of memd sees them."""

from pathlib import Path

from memd.errors import UnavailableError
from memd.sync.history import history_holds
from memd.sync.layouts import JOURNAL, PRIVATE
from memd.sync.replica import Replica
from memd.sync.repository import OnRenames
from memd.sync.status import SyncState
from memd.vaults.trash import Trash


class Sync:
    """`written`, `warning` and `states` never wait for a sync, so any request may call them."""

    def __init__(
        self, *, journal: Path, private: Path, trash: Trash, on_renames: OnRenames | None = None
    ) -> None:
        self._journal = Replica(journal, JOURNAL, trash)
        self._private = Replica(private, PRIVATE, trash, on_renames)
        self._replicas = (self._journal, self._private)

    def start(self) -> None:
        """Commit, pull and push in the background from now on."""
        for replica in self._replicas:
            replica.start()

    def close(self) -> None:
        """Stop the background work, and commit what is queued."""
        for replica in self._replicas:
            replica.close()

    def written(self, path: Path, message: str, *, time: str = "", replaces: bool = False) -> None:
        """Queue a commit for a file that was created, changed or removed, if it is synced.

        `time` is when the entry was created, which finds it in a journal. `replaces` says that
        the write changed or removed an existing entry.
        """
        for replica, name in self._holding(path):
            replica.written(name, message, time, replaces=replaces)

    def warning(self, path: Path) -> str | None:
        """What someone who has just written `path` should know about its repository."""
        return next((replica.warning() for replica, _ in self._holding(path)), None)

    def states(self) -> list[SyncState]:
        return [replica.status.state() for replica in self._replicas]

    def sync_now(self, *, allow_secrets: bool = False) -> list[SyncState]:
        """Commit everything, including edits made outside memd, then pull, merge and push."""
        for replica in self._replicas:
            replica.sync_now(allow_secrets=allow_secrets)
        return self.states()

    def set_private_remote(self, url: str) -> None:
        self._private.create(url)

    def init_journal(self, remote: str | None) -> None:
        """Set the journal up, and join it with whatever the remote holds."""
        self._journal.create(remote)
        self._journal.sync_now()
        if problem := self._journal.status.facts.problem:
            raise UnavailableError(problem)

    def erase(self, path: Path, content: bytes) -> None:
        """Erase the unpushed history of an entry that has been removed from `path`."""
        for replica, name in self._holding(path):
            replica.erase(name, content)

    def history_holds(self, path: Path, text: str) -> bool:
        """Whether a commit, in whichever repository holds `path`, has `text` in that file."""
        for replica, _ in self._holding(path):
            replica.await_commit()
        return history_holds(path, text)

    def _holding(self, path: Path) -> list[tuple[Replica, str]]:
        """The repositories that hold a file, each with the file's name in it."""
        return [(replica, name) for replica in self._replicas if (name := replica.name_of(path))]
