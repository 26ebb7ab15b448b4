"""Erases what purged entries leave in the index, while it is searched and written as usual."""

import secrets
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from memd.host import files
from memd.host.places import PRIVATE
from memd.indexing.indexer import Indexer

_ENTRIES_AT_ONCE = 250  # a read that follows a write waits for one such step at most
_SETTLE_S = 600


class Eraser:
    """Each request is a file until it is served, so that the next daemon finishes a cut-off one."""

    def __init__(self, indexer: Indexer, afterwards: Sequence[Callable[[], None]]) -> None:
        self._indexer = indexer
        self._afterwards = afterwards  # they erase what follows from the index
        self._requests = indexer.index.folder.with_name("unerased")
        self._thread = ThreadPoolExecutor(1, "eraser")

    @property
    def is_pending(self) -> bool:
        return any(self._requests.glob("*"))

    def request(self) -> None:
        """Note that an entry has been taken out of its vault for good."""
        files.make_folder(self._requests, PRIVATE)
        files.append(self._requests / secrets.token_hex(8), b"")

    def finish(self, timeout: float | None) -> None:
        """Serve the requests so far. After `timeout` seconds, that goes on in the background."""
        if self.is_pending:
            with suppress(TimeoutError):
                self._thread.submit(self._erase).result(timeout)

    def close(self) -> None:
        """Call it once the indexer has stopped, which cuts the work short."""
        self._thread.shutdown()

    def _erase(self) -> None:
        indexer, index = self._indexer, self._indexer.index
        requests = list(self._requests.glob("*"))
        if not requests:
            return
        indexer.settle([each.vault for each in indexer.all_tracked()], _SETTLE_S, fully=True)
        keys = index.catalog.keys()
        for start in range(0, len(keys), _ENTRIES_AT_ONCE):
            indexer.perform(partial(index.rewrite, keys[start : start + _ENTRIES_AT_ONCE]))
        indexer.perform(index.drop_leftovers)
        for step in self._afterwards:
            step()
        for request in requests:
            request.unlink(missing_ok=True)
