"""Claims that wait for git, and the thread that works through them in batches."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import structlog

from memd.evidence.claims import Claim

_RETRY_SECONDS = 60

log = structlog.get_logger()


class Backlog:
    """Hands claims to `settle`, a checkout at a time. It has a thread only while there is work."""

    def __init__(self, settle: Callable[[Sequence[Claim], Path], None]) -> None:
        self._settle = settle
        self._waiting: dict[Path, dict[str, Claim]] = {}
        self._retry_at: dict[Path, float] = {}
        self._working = False
        self._closed = False
        self._changed = threading.Condition()

    def add(self, claims: Iterable[Claim], checkout: Path) -> None:
        citing = {claim.key: claim for claim in claims if claim.citations}
        with self._changed:
            if not citing or self._closed or time.monotonic() < self._retry_at.get(checkout, 0):
                return
            self._waiting.setdefault(checkout, {}).update(citing)
            if not self._working:
                self._working = True
                threading.Thread(target=self._work, name="evidence", daemon=True).start()

    def drop(self, key: str) -> None:
        with self._changed:
            for claims in self._waiting.values():
                claims.pop(key, None)

    def wait(self, timeout: float) -> None:
        """Return when nothing is left to do, or after `timeout` seconds."""
        with self._changed:
            self._changed.wait_for(lambda: not self._working, timeout)

    def close(self) -> None:
        """Drop what is waiting, and give the batch under way a moment to finish."""
        with self._changed:
            self._closed = True
            self._waiting.clear()
        self.wait(1)

    def _work(self) -> None:
        while True:
            with self._changed:
                if not self._waiting:
                    self._working = False
                    self._changed.notify_all()
                    return
                checkout = next(iter(self._waiting))
                claims = list(self._waiting.pop(checkout).values())
            try:
                self._settle(claims, checkout)
            except Exception as error:  # noqa: BLE001 - one bad repository must not stop the rest
                log.warning(
                    "evidence not checked", folder=str(checkout), error=type(error).__name__
                )
                self._retry_at[checkout] = time.monotonic() + _RETRY_SECONDS
