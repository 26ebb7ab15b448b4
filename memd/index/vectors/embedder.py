"""Brings one model's vectors level with the index, a short step at a time."""

import shutil
from collections.abc import Mapping
from typing import TYPE_CHECKING

from memd.index.index import Change, Index
from memd.index.terms import has_key
from memd.index.vectors.model import Model
from memd.index.vectors.worker import Worker

if TYPE_CHECKING:
    from memd.index.vectors.library import Library

_ENTRIES_PER_STEP = 4
_PASSAGES_PER_STEP = 32


class Embedder:
    """For one thread, except for `interrupt` and for reading `library` and `backlog`."""

    def __init__(self, index: Index, model: Model) -> None:
        self.model = model
        self.library: Library | None = None
        self.backlog: set[int] = set()  # the keys of the entries that lack a vector
        self._index = index
        self._queue: list[int] = []  # the backlog with the newest last, unless it is to be sorted
        self._worker: Worker | None = None
        self._is_interrupted = False

    def open(self) -> None:
        """Load the model, once it is installed, and whatever vectors are stored."""
        if not self.model.installed.is_dir():
            self._ready_worker().embed([])
        from memd.host import allocator
        from memd.index.vectors.library import Library

        try:
            library = Library(self.model)
        except Exception:
            shutil.rmtree(self.model.installed, ignore_errors=True)  # to be installed afresh
            raise
        self._take(library, self._index.catalog.keys())
        allocator.keep_small()
        self.library = library

    def follow(self, changes: Mapping[str, Change]) -> None:
        assert self.library is not None
        for vault, change in changes.items():
            self.library.detach(vault, change.removed)
            self.backlog.difference_update(change.removed)
            self._take(self.library, change.added)

    def step(self) -> None:
        """Embed a little of the backlog, newest first."""
        assert self.library is not None
        if not self._queue:
            waiting = self._index.terms.every(query=has_key(self.backlog))
            self._queue = [*self.backlog.difference(waiting), *reversed(waiting)]
        keys = self._queue[-_ENTRIES_PER_STEP:]
        entries = self._index.catalog.load(keys)
        lacking = self.library.attach(entries.values())
        texts = {d: text for key in reversed(keys) for d, text in lacking.get(key, {}).items()}
        if digests := list(texts)[:_PASSAGES_PER_STEP]:
            embeddings = self._ready_worker().embed([texts[digest] for digest in digests])
            self.library.store.add(dict(zip(digests, embeddings, strict=True)))
            lacking = self.library.attach(entries[key] for key in lacking)
        self._queue[-len(keys) :] = [key for key in keys if key in lacking]
        self.backlog.difference_update(set(keys).difference(lacking))

    def rest(self) -> None:
        """Give back the worker's memory."""
        worker, self._worker = self._worker, None
        if worker:
            worker.close()

    def interrupt(self) -> None:
        """Cut short whatever is under way. The embedder is of no more use afterwards."""
        self._is_interrupted = True
        if worker := self._worker:
            worker.kill()

    def _take(self, library: Library, keys: list[int]) -> None:
        for entries in self._index.batches(keys):
            if self._is_interrupted:
                return
            if lacking := library.attach(entries):
                self.backlog.update(lacking)
                self._queue = []

    def _ready_worker(self) -> Worker:
        self._worker = self._worker or Worker(self.model)
        return self._worker
