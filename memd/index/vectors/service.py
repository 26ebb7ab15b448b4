"""The thread that keeps search by meaning ready, and what it tells of its progress."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec
import structlog

from memd.errors import UnavailableError
from memd.host.settings import SettingsFile
from memd.index.index import Change, Index
from memd.index.vectors.embedder import Embedder
from memd.index.vectors.model import VECTORS, Model
from memd.index.vectors.store import Store, discard
from memd.index.vectors.texts import texts_of

if TYPE_CHECKING:
    from memd.index.vectors.library import Library

log = structlog.get_logger()
State = Literal["off", "downloading", "loading", "embedding", "ready", "unavailable"]

_GATHER_S = 1.0  # a burst of writes is served by one worker
_LOOK_AGAIN_S = 0.25
_QUICK_LOAD_S = 2.0  # so that the search which starts the daemon goes by meaning too
_PRUNE_AFTER_S = 3600.0  # until then, text that comes back finds its vectors waiting
_FIRST_RETRY_S = 30.0
_LAST_RETRY_S = 3600.0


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


class Meaning:
    """Follows the index and the settings. Any thread may call it."""

    def __init__(
        self, index: Index, settings: SettingsFile, folder: Path, is_indexing: Callable[[], bool]
    ) -> None:
        self._index = index
        self._settings = settings
        self._folder = folder
        self._is_indexing = is_indexing
        self._wanted: str | None = None  # the model that the settings name, if meaning is on
        self._embedder: Embedder | None = None
        self._inbox: list[Mapping[str, Change]] = []
        self._problem: str | None = None
        self._loading_since = 0.0
        self._retry_s = _FIRST_RETRY_S
        self._due = self._prune_due = float("inf")
        self._started = self._stopping = self._busy = self._outdated = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="meaning", daemon=True)
        index.followers.append(self)

    def start(self) -> None:
        self._started = True
        self._follow_settings()
        self._thread.start()

    def close(self) -> None:
        self._stopping = True
        while self._thread.is_alive():
            self.cleared()
            self._thread.join(0.05)

    def library(self, *, patient: bool = False) -> Library | None:
        """What a search needs, if it is there. A `patient` caller waits for a quick load."""
        self._follow_settings()
        with self._changed:
            if patient and self._library() is None:
                patience = self._loading_since + _QUICK_LOAD_S - time.monotonic()
                self._changed.wait_for(lambda: self._state() != "loading", patience)
            return self._library()

    def status(self) -> MeaningStatus:
        library = self.library()
        with self._changed:
            state, embedder = self._state(), self._embedder
            status = MeaningStatus(state, self._settings.current.model, reason=self._reason(state))
            if library is not None and embedder:
                arrived = sum(len(each.added) for sent in self._inbox for each in sent.values())
                status.embedded, status.pending = library.size, len(embedder.backlog) + arrived
            return status

    def wait(self, timeout: float) -> bool:
        """Wait until every entry has its vectors, or cannot. Returns whether that is settled."""
        self._follow_settings()
        with self._changed:
            if self._due < float("inf"):
                self._problem = None  # whoever waits would like another try
                self._schedule(0)
            return self._changed.wait_for(
                lambda: self._stopping or self._state() in {"off", "ready", "unavailable"}, timeout
            )

    def committed(self, changes: Mapping[str, Change]) -> None:
        with self._changed:
            if self._embedder:
                self._inbox.append(changes)
                self._schedule(_GATHER_S)
            if any(change.removed for change in changes.values()):
                self._prune_due = time.monotonic() + _PRUNE_AFTER_S
                self._changed.notify_all()

    def cleared(self) -> None:
        with self._changed:
            self._outdated, self._problem = True, None
            self._loading_since = time.monotonic()
            if self._embedder:
                self._embedder.interrupt()
            self._schedule(0)

    def scrub(self) -> None:
        """Erase the vectors of text that is gone, from every model: much can be read from them."""
        for path in self._folder.glob(f"*/{VECTORS}"):
            try:
                with closing(Store(path)) as store:
                    store.keep_only(self._digests())
            except sqlite3.DatabaseError:
                discard(path)
                self.cleared()

    def _digests(self) -> Iterator[str]:
        for batch in self._index.batches(self._index.catalog.keys()):
            yield from (digest for each in batch for digest, _ in texts_of(each.entry))

    def _follow_settings(self) -> None:
        settings = self._settings.current
        wanted = settings.model if settings.meaning and self._started else None
        if wanted != self._wanted:
            with self._changed:
                self._wanted = wanted
                self.cleared()

    def _library(self) -> Library | None:
        return self._embedder.library if self._embedder and not self._outdated else None

    def _state(self) -> State:
        if self._wanted is None:
            return "off"
        if self._problem:
            return "unavailable"
        if self._library() is None:
            installed = Model.named(self._wanted, self._folder).installed.is_dir()
            return "loading" if installed else "downloading"
        return "embedding" if self._busy or self._due < float("inf") else "ready"

    def _reason(self, state: State) -> str | None:
        if state == "off":
            switched_off = f"`meaning` is false in {self._settings.path}."
            return "it needs the daemon." if self._settings.current.meaning else switched_off
        return self._problem and (
            f"cannot use the model {self._wanted}: {self._problem}. memd tries again later. To"
            f" use a folder instead, set `model` in {self._settings.path}."
        )

    def _schedule(self, delay: float) -> None:
        if (due := time.monotonic() + delay) < self._due:
            self._due = due
            self._changed.notify_all()

    def _run(self) -> None:
        while self._wait_for_work():
            try:
                self._work()
            except Exception as error:  # noqa: BLE001 - the thread must outlive any failure
                self._fail(error)
        if self._embedder:
            self._embedder.rest()

    def _wait_for_work(self) -> bool:
        with self._changed:
            self._busy = False
            self._changed.notify_all()
            while (remaining := min(self._due, self._prune_due) - time.monotonic()) > 0:
                self._changed.wait(min(remaining, threading.TIMEOUT_MAX))
            self._busy, self._due = True, float("inf")
            return not self._stopping

    def _work(self) -> None:
        with self._changed:
            if self._outdated or not self._embedder:
                model = self._wanted and Model.named(self._wanted, self._folder)
                self._embedder = Embedder(self._index, model) if model else None
                self._outdated, self._inbox = False, []
        if self._prune_due <= time.monotonic():
            self._prune_due = float("inf")
            self.scrub()
        if embedder := self._embedder:
            try:
                self._catch_up(embedder)
            finally:
                embedder.rest()

    def _catch_up(self, embedder: Embedder) -> None:
        if embedder.library is None:
            embedder.open()
        while not self._outdated:
            with self._changed:
                self._changed.notify_all()
                if self._is_indexing():  # which every search needs, so it gets all the cores
                    self._changed.wait(_LOOK_AGAIN_S)
                    continue
                inbox, self._inbox = self._inbox, []
            for changes in inbox:
                embedder.follow(changes)
            if not embedder.backlog:
                self._problem, self._retry_s = None, _FIRST_RETRY_S
                return
            embedder.step()
            self._problem = None

    def _fail(self, error: Exception) -> None:
        with self._changed:
            if self._outdated:  # it was interrupted on purpose
                return
            expected = isinstance(error, UnavailableError)
            self._problem = str(error) if expected else type(error).__name__
            log.warning("embedding failed", cause=self._problem, exc_info=not expected)
            if self._embedder and type(error) is sqlite3.DatabaseError:  # the file is damaged
                discard(self._embedder.model.folder / VECTORS)
            self._embedder, self._due = None, time.monotonic() + self._retry_s
            self._retry_s = min(self._retry_s * 2, _LAST_RETRY_S)
