"""Erases the traces of purged entries from the index, while searches and writes go on."""

import secrets
from collections.abc import Callable, Sequence
from functools import partial
from itertools import batched
from pathlib import Path

from memd.errors import UnavailableError
from memd.host import files
from memd.host.background import BackgroundJob
from memd.host.places import PRIVATE
from memd.indexing.indexer import Indexer

_ENTRIES_AT_ONCE = 250  # a read that follows a write waits for one such step at most
_SETTLE_S = 600
_RETRY_S = 60
_REQUESTS = "unerased"


class Eraser:
    """Each request is kept as a file, so that the next daemon finishes an interrupted erasure."""

    def __init__(
        self, indexer: Indexer, real_index: Path, afterwards: Sequence[Callable[[], object]]
    ) -> None:
        self._indexer = indexer
        self._afterwards = afterwards  # these erase data that is derived from the index
        self._requests = indexer.index.folder.with_name(_REQUESTS)
        self._real_requests = real_index / _REQUESTS  # differs when working on a copy of the index
        self._job = BackgroundJob("eraser", self._erase)

    @property
    def is_pending(self) -> bool:
        return any(self._requests.glob("*"))

    def request(self) -> None:
        """Record that an entry has been permanently removed from its vault."""
        for folder in {self._requests, self._real_requests}:
            files.make_folder(folder, PRIVATE)
            files.append(folder / secrets.token_hex(8), b"")

    def finish(self, timeout: float | None) -> None:
        """Erase now. After `timeout` seconds, return and let the work go on in the background."""
        if self.is_pending:
            self._job.schedule()
            self._job.flush(timeout)

    def close(self) -> None:
        """Call this after the indexer has stopped, because that interrupts a running erasure."""
        self._job.close()

    def _erase(self) -> float | None:
        indexer, index = self._indexer, self._indexer.index
        requests = list(self._requests.glob("*"))
        if not requests:
            return None
        indexer.settle([each.vault for each in indexer.all_tracked()], _SETTLE_S, fully=True)
        keys = index.catalog.keys()
        try:
            for batch in batched(keys, _ENTRIES_AT_ONCE, strict=False):
                indexer.perform(partial(index.rewrite, batch))
            indexer.perform(index.drop_leftovers)
        except UnavailableError:  # memd is stopping, or the indexer has logged the cause
            return _RETRY_S
        for step in self._afterwards:
            step()
        for request in requests:
            request.unlink(missing_ok=True)
        return None
