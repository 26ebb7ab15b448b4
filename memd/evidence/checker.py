"""Says how the code has drifted from an entry, and keeps git out of the caller's way."""

import threading
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import structlog

from memd.evidence import baselines, history, worktree
from memd.evidence.claims import Claim, Drift
from memd.evidence.pins import Pin, compare
from memd.evidence.store import Store
from memd.host.files import stamp

_VERDICTS_KEPT = 5_000
_RETRY_SECONDS = 60

log = structlog.get_logger()


class _Verdict(NamedTuple):
    """An answer, good while the files that it rests on keep their stamps."""

    version: str
    checkout: Path
    stamps: dict[str, str | None]
    drifts: list[Drift]


class _Renames(NamedTuple):
    """Where missing files went, as of one stamp of git's index. None stands for nowhere."""

    stamp: str | None
    places: dict[str, str | None]


class Evidence:
    """Baselines, and checks against them. Safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        self._store = Store(folder)
        self._verdicts: dict[str, _Verdict] = {}
        self._renames: dict[Path, _Renames] = {}
        self._failed_at: dict[Path, float] = {}
        self._queue: dict[Path, dict[str, Claim]] = {}
        self._worker: threading.Thread | None = None
        self._closed = False
        self._lock = threading.Lock()

    def record(self, claim: Claim, checkout: Path) -> None:
        """Take the code as it stands for this version's baseline."""
        if claim.citations:
            self._store.record(claim.key, baselines.observe(claim, checkout))
            self._verdicts.pop(claim.key, None)

    def check(self, claim: Claim, checkout: Path, *, wait: bool = False) -> list[Drift]:
        """The citations that have drifted. Without `wait`, what needs git shows in a later call."""
        if not claim.citations:
            return []
        if wait:
            self.settle([claim], checkout)
        known = self._verdicts.get(claim.key)
        if (
            known
            and (known.version, known.checkout) == (claim.version, checkout)
            and all(stamp(file) == seen for file, seen in known.stamps.items())
        ):
            return list(known.drifts)
        return self._judge(claim, checkout)

    def prepare(self, claims: Iterable[Claim], checkout: Path) -> None:
        """Have `settle` run in the background."""
        citing = {claim.key: claim for claim in claims if claim.citations}
        with self._lock:
            if not citing or self._closed:
                return
            self._queue.setdefault(checkout, {}).update(citing)
            if self._worker is None:
                self._worker = threading.Thread(target=self._work, name="evidence", daemon=True)
                self._worker.start()

    def settle(self, claims: Sequence[Claim], checkout: Path) -> None:
        """Ask git, in one batch, all that a check of these claims needs. May raise GitError."""
        known = {claim: self._store.get(claim) for claim in claims if claim.citations}
        if unknown := [claim for claim, baseline in known.items() if baseline is None]:
            inferred = baselines.infer(unknown, checkout, self._store)
            for claim, baseline in zip(unknown, inferred, strict=True):
                self._store.infer(claim.key, baseline)
                known[claim] = baseline
        cited = {pin.path for baseline in known.values() if baseline for pin in baseline.pins}
        self._follow({path for path in cited if not worktree.exists(checkout, path)}, checkout)

    def forget(self, key: str) -> None:
        """Drop all that is kept about an entry."""
        with self._lock:
            for claims in self._queue.values():
                claims.pop(key, None)
        self._store.forget(key)
        self._verdicts.pop(key, None)

    def close(self) -> None:
        """Drop the queue, and give the batch under way a moment to finish."""
        with self._lock:
            self._closed = True
            self._queue.clear()
            worker = self._worker
        if worker:
            worker.join(timeout=1)

    def _judge(self, claim: Claim, checkout: Path) -> list[Drift]:
        baseline = self._store.get(claim)
        stamps: dict[str, str | None] = {}
        drifts = []
        settled = baseline is not None
        for pin in baseline.pins if baseline else ():
            place: str | None = pin.path
            if not self._watch(stamps, checkout, pin.path):
                index = history.index_file(checkout)
                stamps[index] = stamp(index)
                renames = self._renames.get(checkout, _Renames(None, {}))
                settled &= renames.stamp == stamps[index] and pin.path in renames.places
                place = renames.places.get(pin.path)
                if place and not self._watch(stamps, checkout, place):
                    place = None
            if drift := _drift(pin, checkout, place):
                drifts.append(drift)

        if not settled:
            self.prepare([claim], checkout)
            return drifts
        if len(self._verdicts) >= _VERDICTS_KEPT:
            self._verdicts.clear()
        self._verdicts[claim.key] = _Verdict(claim.version, checkout, stamps, drifts)
        return list(drifts)

    @staticmethod
    def _watch(stamps: dict[str, str | None], checkout: Path, path: str) -> bool:
        """Note a file's stamp before it is read, and say whether it exists."""
        file = f"{checkout}/{path}"
        return stamps.setdefault(file, stamp(file)) is not None

    def _follow(self, missing: set[str], checkout: Path) -> None:
        """Learn where these files went."""
        now = stamp(history.index_file(checkout))
        known = self._renames.get(checkout, _Renames(now, {}))
        places = known.places if known.stamp == now else {}
        if unknown := missing - places.keys():
            unknown |= known.places.keys() - places.keys()
            found = history.renames(checkout, unknown) if history.has_commits(checkout) else {}
            with self._lock:
                latest = self._renames.get(checkout, known)
                places = latest.places if latest.stamp == now else {}
                self._renames[checkout] = _Renames(now, places | dict.fromkeys(unknown) | found)

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._queue:
                    self._worker = None
                    return
                checkout = next(iter(self._queue))
                claims = list(self._queue.pop(checkout).values())
            if time.monotonic() < self._failed_at.get(checkout, -_RETRY_SECONDS) + _RETRY_SECONDS:
                continue
            try:
                self.settle(claims, checkout)
            except Exception as error:  # noqa: BLE001 - the queue must outlive one bad repository
                log.warning(
                    "evidence not checked", checkout=str(checkout), error=type(error).__name__
                )
                self._failed_at[checkout] = time.monotonic()


def _drift(pin: Pin, checkout: Path, place: str | None) -> Drift | None:
    if place is None:
        return Drift(pin.citation, "gone")
    return compare(pin, place, worktree.read(checkout, place) if pin.checksums else None)
