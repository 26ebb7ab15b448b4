"""Embeds the passages that lack a vector, breadth first, on the idle cores."""

import heapq
import os
import shutil
from collections import deque
from collections.abc import Callable, Collection, Mapping
from contextlib import closing
from datetime import datetime
from typing import TYPE_CHECKING

from memd.host import allocator
from memd.host.processes import WorkerPool
from memd.index.index import Change, Index
from memd.index.vectors.model import Model
from memd.index.vectors.texts import Passage
from memd.index.vectors.worker import embed_passages

if TYPE_CHECKING:
    from memd.index.vectors.vector_index import VectorIndex

_BATCH = 16  # passages
_POLL_S = 0.1
_LOWEST_PRIORITY = 19
_MEMORY_PER_WORKER = 2 << 30  # a worker needs about a sixteenth of this


class Embedder:
    """Keeps one model's vectors up to date with the index. One thread calls its methods.

    The first passage of every entry comes before any later one. Within each of these two rounds,
    notes come before history, and new entries before old ones. Long entries take turns.
    """

    def __init__(self, index: Index, model: Model) -> None:
        self.model = model
        self.vectors: VectorIndex | None = None
        self.commits: deque[Mapping[str, Change]] = deque()  # any thread may append
        self.pending: set[int] = set()  # the keys of the entries that lack a vector
        self.is_cancelled = False  # any thread may set this
        self._index = index
        self._queue: list[tuple[bool, bool, int, float, int]] = []  # a heap; see `_enqueue`
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        self._pool = WorkerPool(
            embed_passages,
            model.name,
            str(model.folder),
            niceness=_LOWEST_PRIORITY,
            most_workers=memory // _MEMORY_PER_WORKER,
        )

    def load(self) -> None:
        """Install the model if it is missing, then load it and the stored vectors."""
        if not self.model.installed.is_dir():
            self._install()
        if self.is_cancelled:
            return
        from memd.index.vectors.vector_index import VectorIndex

        try:
            vectors = VectorIndex(self.model)
        except Exception:
            shutil.rmtree(self.model.installed, ignore_errors=True)  # the next try reinstalls it
            raise
        self._enqueue(vectors, self._index.catalog.keys())
        allocator.release()
        self.vectors = vectors

    def catch_up(self, should_pause: Callable[[], bool]) -> None:
        """Embed until nothing is pending, and then end the workers."""
        with closing(self._pool):
            while (vectors := self.vectors) and (self.commits or self.pending):
                if self.is_cancelled:
                    return
                if not should_pause():
                    self._apply_commits(vectors)
                    self._pool.feed(self._next_batch)
                if self.commits or self.pending:
                    self._store_results(vectors)
        self._queue.clear()

    def _install(self) -> None:
        """A worker installs the model before its first passage, so send it an empty one."""
        batches = iter([[Passage(0, 0, "", "")], []])
        with closing(self._pool):
            self._pool.feed(batches.__next__)
            while not (self.is_cancelled or list(self._pool.collect(_POLL_S))):
                pass

    def _apply_commits(self, vectors: VectorIndex) -> None:
        while self.commits:
            for vault, change in self.commits[0].items():
                vectors.remove(vault, change.removed)
                self.pending.difference_update(change.removed)
                self._enqueue(vectors, [key for key in change.added if key not in self.pending])
            self.commits.popleft()  # only now, so that the status is never "ready" too early

    def _enqueue(self, vectors: VectorIndex, keys: Collection[int]) -> None:
        """Make the stored vectors of these entries searchable, and queue those that lack some."""
        for entries in self._index.batches(list(keys)):
            if self.is_cancelled:
                return
            missing = vectors.add(entries)
            for stored in entries:
                if passages := missing.get(stored.key):
                    number, entry = passages[0].number, stored.entry
                    updated = datetime.fromisoformat(entry.updated).timestamp()
                    priority = number > 0, entry.type == "conversation", number // _BATCH, -updated
                    heapq.heappush(self._queue, (*priority, stored.key))
                    self.pending.add(stored.key)
                else:
                    self.pending.discard(stored.key)

    def _next_batch(self) -> list[Passage]:
        batch: list[Passage] = []
        while self.vectors and self._queue and len(batch) < _BATCH:
            key = heapq.heappop(self._queue)[-1]
            entries = self._index.catalog.load([key]).values()
            if passages := self.vectors.add(entries).get(key):
                batch += passages[: _BATCH if passages[0].number else 1]
            else:
                self.pending.discard(key)
        return batch

    def _store_results(self, vectors: VectorIndex) -> None:
        if results := list(self._pool.collect(_POLL_S)):
            # An entry may have been purged meanwhile, and then must leave no vector behind.
            keys = self._index.catalog.skim({passage.key for passage, _ in results}).keys()
            vectors.store.add({each.digest: vector for each, vector in results if each.key in keys})
            self._enqueue(vectors, keys)
