"""Says how the code has drifted from an entry, and keeps git out of the caller's way."""

import os
import threading
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import structlog

from memd.evidence import baselines, history, worktree
from memd.evidence.claims import Claim, Drift
from memd.evidence.pins import compare
from memd.evidence.store import Store
from memd.host.files import stamp, stamp_of

_VERDICTS_KEPT = 5_000
_CLOCK_TICK_SECONDS = 1
_RETRY_SECONDS = 60

log = structlog.get_logger()


class _Files:
    """The files that an answer rests on."""

    def __init__(self, checkout: Path) -> None:
        self.checkout = checkout
        self.just_written = False  # so a second write may leave the stamp as it is
        self._stamps: dict[str, str | None] = {}

    def watch(self, path: Path | str) -> str | None:
        """Note a file's stamp, before the file is read. None if there is no such file."""
        file = os.path.join(self.checkout, path)
        try:
            status = os.stat(file)
        except OSError:
            return self._stamps.setdefault(file, None)
        self.just_written |= abs(time.time() - status.st_ctime) < _CLOCK_TICK_SECONDS
        return self._stamps.setdefault(file, stamp_of(status))

    def unchanged(self) -> bool:
        return all(stamp(file) == seen for file, seen in self._stamps.items())


class _Verdict(NamedTuple):
    """An answer, good while its files are unchanged."""

    version: str
    files: _Files
    drifts: tuple[Drift, ...]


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
        same = known and (known.version, known.files.checkout) == (claim.version, checkout)
        if known and same and known.files.unchanged():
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
        head = _head(_Files(checkout))
        known = {claim: self._store.get(claim) for claim in claims if claim.citations}
        if unknown := [c for c, b in known.items() if not b or b.guessed_at not in (None, head)]:
            inferred = baselines.infer(unknown, checkout, self._store, head)
            for claim, baseline in zip(unknown, inferred, strict=True):
                self._store.infer(claim.key, baseline)
                self._verdicts.pop(claim.key, None)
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
        if baseline is None:
            self.prepare([claim], checkout)
            return []
        files = _Files(checkout)
        settled = baseline.guessed_at is None or baseline.guessed_at == _head(files)
        drifts = []
        for pin in baseline.pins:
            place: str | None = pin.path
            if not files.watch(pin.path):
                renames = self._renames.get(checkout, _Renames(None, {}))
                settled &= renames.stamp == _index(files) and pin.path in renames.places
                place = renames.places.get(pin.path)
            if place is None or not files.watch(place):
                drifts.append(Drift(pin.citation, "gone"))
                continue
            content = worktree.read(checkout, place) if pin.checksums else None
            if drift := compare(pin, place, content):
                drifts.append(drift)

        if not settled:
            self.prepare([claim], checkout)
        elif not files.just_written:
            if len(self._verdicts) >= _VERDICTS_KEPT:
                self._verdicts.clear()
            self._verdicts[claim.key] = _Verdict(claim.version, files, tuple(drifts))
        return drifts

    def _follow(self, missing: set[str], checkout: Path) -> None:
        """Learn where these files went."""
        now = _index(_Files(checkout))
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


def _index(files: _Files) -> str | None:
    """Changes whenever git could have seen another rename."""
    return files.watch(history.git_folder(files.checkout) / "index")


def _head(files: _Files) -> str:
    """Changes whenever HEAD moves."""
    return files.watch(history.git_folder(files.checkout) / "logs/HEAD") or "unlogged"
