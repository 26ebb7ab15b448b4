"""Keeps search by meaning ready in the background, and reports its progress."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec
import structlog

from memd.host.background import BackgroundJob
from memd.host.processes import WorkerError
from memd.host.settings import SettingsFile
from memd.index.damage import delete_database
from memd.index.index import Change, Index
from memd.index.vectors.embedder import Embedder
from memd.index.vectors.model import VECTORS, Model
from memd.index.vectors.store import VectorStore
from memd.index.vectors.texts import passages_of

if TYPE_CHECKING:
    from memd.index.vectors.vector_index import VectorIndex

log = structlog.get_logger()
State = Literal["off", "downloading", "loading", "embedding", "ready", "unavailable"]

_AFTER_COMMIT_S = 1.0  # so that one worker serves a burst of writes
_QUICK_LOAD_S = 2.0  # so that the search that starts the daemon can use the model too
_SCRUB_AFTER_S = 3600.0  # text that comes back before then need not be embedded again
_FIRST_RETRY_S = 30.0
_LAST_RETRY_S = 3600.0
_NO_RUNTIME = "onnxruntime is not installed. It has no build for Intel Macs or for macOS 13."


class MeaningStatus(msgspec.Struct):
    """Whether searches go by meaning, and if not, why."""

    state: State
    model: str
    embedded: int = 0
    pending: int = 0
    reason: str | None = None

    def __str__(self) -> str:
        if self.reason:
            return f"Search by meaning is {self.state}: {self.reason}"
        if self.state in {"downloading", "loading"}:
            return f"Search by meaning: {self.state} {self.model}"
        left = f", {self.pending:,} to go" if self.pending else ""
        return f"Search by meaning: {self.embedded:,} embedded{left} ({self.model})"


class EmbeddingService:
    """Follows the index and the settings once it is started. Any thread may call it."""

    def __init__(
        self, index: Index, settings: SettingsFile, folder: Path, is_indexing: Callable[[], bool]
    ) -> None:
        self._index = index
        self._settings = settings
        self._folder = folder
        self._is_indexing = is_indexing
        self._off_reason: str | None = "it needs the daemon."
        self._model_name: str | None = None  # None while search by meaning is off
        self._embedder: Embedder | None = None
        self._problem: str | None = None
        self._loading_since = 0.0
        self._retry_s = _FIRST_RETRY_S
        self._changed = threading.Condition()
        self._embedding = BackgroundJob("embedding", self._embed)
        self._scrubbing = BackgroundJob("scrubbing", self.scrub)
        index.followers.append(self)

    def start(self) -> None:
        self._off_reason = None if find_spec("onnxruntime") else _NO_RUNTIME
        self._follow_settings()

    def close(self) -> None:
        self._off_reason = "memd is stopping."
        self._follow_settings()
        self._embedding.close()
        self._scrubbing.close()

    def vectors(self, *, wait_for_load: bool = False) -> VectorIndex | None:
        """The vectors to search, if they are loaded. A wait lasts two seconds at most."""
        self._follow_settings()
        with self._changed:
            if wait_for_load:
                timeout = self._loading_since + _QUICK_LOAD_S - time.monotonic()
                self._changed.wait_for(lambda: self._state() != "loading", timeout)
            return self._embedder.vectors if self._embedder else None

    def status(self) -> MeaningStatus:
        self._follow_settings()
        with self._changed:
            status = MeaningStatus(self._state(), self._settings.current.model)
            status.reason = self._reason()
            if (embedder := self._embedder) and embedder.vectors:
                changes = [each for commit in list(embedder.commits) for each in commit.values()]
                status.embedded = embedder.vectors.entry_count
                status.pending = len(embedder.pending) + sum(len(each.added) for each in changes)
            return status

    def wait(self, timeout: float) -> bool:
        """Wait until every entry is embedded or embedding fails. False on a time-out."""
        self._follow_settings()
        with self._changed:
            self._problem = None  # try again now, not after the pause that follows a failure
            self._embedding.flush(0)
            return self._changed.wait_for(
                lambda: self._state() in {"off", "ready", "unavailable"}, timeout
            )

    def committed(self, changes: Mapping[str, Change]) -> None:
        with self._changed:
            if self._embedder:
                self._embedder.commits.append(changes)
                self._embedding.schedule(_AFTER_COMMIT_S)
        if any(change.removed for change in changes.values()):
            self._scrubbing.schedule(_SCRUB_AFTER_S)

    def cleared(self) -> None:
        """Drop the loaded vectors, and load them again."""
        with self._changed:
            if self._embedder:
                self._embedder.is_cancelled = True
            self._embedder = self._problem = None
            self._loading_since = time.monotonic()
            self._embedding.schedule()
            self._changed.notify_all()

    def scrub(self) -> None:
        """Erase every model's vectors of deleted text, because a vector reveals much of it."""
        for path in self._folder.glob(f"*/{VECTORS}"):
            try:
                with closing(VectorStore(path)) as store:
                    store.keep_only(self._digests())
            except sqlite3.DatabaseError:
                delete_database(path)
                self.cleared()

    def _digests(self) -> Iterator[str]:
        for batch in self._index.batches(self._index.catalog.keys()):
            yield from (passage.digest for each in batch for passage in passages_of(each))

    def _follow_settings(self) -> None:
        settings = self._settings.current
        with self._changed:
            name = settings.model if settings.meaning and not self._off_reason else None
            if name != self._model_name:
                self._model_name = name
                self.cleared()

    def _state(self) -> State:
        if self._model_name is None:
            return "off"
        if self._problem:
            return "unavailable"
        if self._embedder and self._embedder.vectors:
            return "embedding" if self._embedder.commits or self._embedder.pending else "ready"
        is_installed = Model.named(self._model_name, self._folder).installed.is_dir()
        return "loading" if is_installed else "downloading"

    def _reason(self) -> str | None:
        if not self._settings.current.meaning:
            return f"`meaning` is false in {self._settings.path}."
        if self._problem:
            return (
                f"cannot use the model {self._model_name}: {self._problem}. memd tries again"
                f" later. To use a folder instead, set `model` in {self._settings.path}."
            )
        return self._off_reason

    def _embed(self) -> float | None:
        with self._changed:
            if self._model_name is None:
                return None
            if self._embedder is None:
                model = Model.named(self._model_name, self._folder)
                self._embedder = Embedder(self._index, model)
            embedder = self._embedder
        try:
            if embedder.vectors is None:
                embedder.load()
                self._report(embedder, None)
            embedder.catch_up(should_pause=self._is_indexing)  # indexing needs the cores more
        except Exception as error:  # noqa: BLE001 - onnxruntime's errors share no narrower class
            return None if embedder.is_cancelled else self._fail(embedder, error)
        self._retry_s = _FIRST_RETRY_S
        self._report(embedder, None)
        return None

    def _fail(self, embedder: Embedder, error: Exception) -> float:
        """Report a failure, and return the seconds until the next try."""
        is_expected = isinstance(error, WorkerError)
        problem = str(error) if is_expected else type(error).__name__
        log.warning("embedding failed", cause=problem, exc_info=not is_expected)
        if type(error) is sqlite3.DatabaseError:  # the file is damaged
            delete_database(embedder.model.folder / VECTORS)
        self._report(embedder, problem)
        delay, self._retry_s = self._retry_s, min(self._retry_s * 2, _LAST_RETRY_S)
        return delay

    def _report(self, embedder: Embedder, problem: str | None) -> None:
        with self._changed:
            if not embedder.is_cancelled:
                self._problem = problem
                self._embedder = None if problem else embedder
                self._changed.notify_all()
