"""Reports how cited code has drifted from an entry. Whatever needs git runs in the background."""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import structlog
from msgspec.structs import replace

from memd.evidence import baselines, history, worktree
from memd.evidence.claims import Claim, Drift
from memd.evidence.pins import Pin, compare, has_left, marker, moved_to
from memd.evidence.relocation import relocations
from memd.evidence.renames import RenameLog
from memd.evidence.store import Baseline, BaselineStore
from memd.host.background import KeyedJob
from memd.host.files import stamp, stamp_of
from memd.host.git import GitError, git_folder

log = structlog.get_logger()

_RETRY_SECONDS = 60
_VERDICTS_KEPT = 50_000  # with fewer than a scope has, each review would check them all again
_CLOCK_TICK_SECONDS = 1


class _Files:
    """The stamps of the files that a check has read, which tell whether its result still holds."""

    def __init__(self, checkout: Path) -> None:
        self.checkout = checkout
        self.just_written = False  # if true, another write might not change a stamp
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
    """The cached result of a check. It is valid while its files are unchanged."""

    version: str
    files: _Files
    drifts: tuple[Drift, ...]


class _Renames(NamedTuple):
    """The new paths of missing files (None if deleted), valid for one stamp of git's index."""

    stamp: str | None
    places: dict[str, str | None]


class _Relocation(NamedTuple):
    """The file that lines were moved to, if any, and the stamp of git's index at the search."""

    stamp: str | None
    path: str | None


class Evidence:
    """Records baselines, and checks the code against them. Any thread may call it."""

    def __init__(self, folder: Path) -> None:
        self.rename_log = RenameLog()
        self._store = BaselineStore(folder)
        self._verdicts: dict[str, _Verdict] = {}
        self._cited: defaultdict[Path, set[str]] = defaultdict(set)
        self._renames: dict[Path, _Renames] = {}
        self._relocations: dict[tuple[Path, Pin], _Relocation] = {}
        self._waiting: defaultdict[Path, dict[str, Claim]] = defaultdict(dict)
        self._retry_at: dict[Path, float] = {}
        self._lock = threading.Lock()  # guards the renames and the waiting claims
        self._job = KeyedJob("evidence", self._settle_waiting)

    def record(self, claim: Claim, checkout: Path, places: Mapping[str, str] | None = None) -> None:
        """Record the current code as the baseline. `places` maps citations to moved code."""
        if claim.citations:
            self._store.record(claim.key, baselines.observe(claim, checkout, places or {}))
            self._verdicts.pop(claim.key, None)

    def inherit(self, earlier: Claim, later: Claim) -> None:
        """Give a new version of an entry the baseline of the version before it."""
        if baseline := self._store.get(earlier):
            renewed = {"version": later.version, "updated": later.updated}
            self._store.record(later.key, replace(baseline, **renewed, statement=later.statement))

    def has_baseline(self, claim: Claim) -> bool:
        """Whether this version has a baseline, or takes over that of the version before it."""
        known = self._store.versions(claim.key)
        has_own = any(each.version == claim.version for each in known)
        return has_own or baselines.repeated_baseline(claim, known) is not None

    def pins(self, claim: Claim) -> dict[str, Pin]:
        """The pins of this version's baseline, by citation."""
        baseline = self._store.get(claim)
        return {pin.citation: pin for pin in baseline.pins} if baseline else {}

    def moves(self, claim: Claim, checkout: Path) -> dict[str, str]:
        """Where cited code has moved to since the entry's last baseline, of whatever version."""
        known = self._store.versions(claim.key)
        drifts = self._judge(known[-1], _Files(checkout))[0] if known else []
        return {each.citation: each.now for each in drifts if each.now and not each.is_stale}

    def check(self, claim: Claim, checkout: Path, patience: float = 0) -> list[Drift]:
        """The citations that have drifted. Waits up to `patience` seconds for git's answers."""
        if (cached := self._cached_drifts(claim, checkout)) is not None:
            return list(cached)

        files, baseline = _Files(checkout), self._store.get(claim)
        drifts, settled = self._judge(baseline, files) if baseline else ([], False)
        if not settled:
            self.prepare([claim], checkout)
            if patience > 0:
                self._job.flush(patience)
                return self.check(claim, checkout)
        elif not files.just_written:
            if len(self._verdicts) >= _VERDICTS_KEPT:
                self._verdicts.clear()
            self._verdicts[claim.key] = _Verdict(claim.version, files, tuple(drifts))
        return drifts

    def prepare(self, claims: Iterable[Claim], checkout: Path) -> None:
        """Have `settle` run in the background."""
        citing = {claim.key: claim for claim in claims if claim.citations}
        if citing and time.monotonic() >= self._retry_at.get(checkout, 0):
            with self._lock:
                self._waiting[checkout] |= citing
            self._job.request(checkout)

    def catch_up(self, timeout: float) -> None:
        """Finish background work and look up renames, so that the next check needs no git."""
        self._job.flush(timeout)
        for checkout, paths in list(self._cited.items()):
            with suppress(GitError):
                self._follow(set(paths), checkout)

    def settle(self, claims: Sequence[Claim], checkout: Path) -> None:
        """Ask git, in one batch, all that a check of these claims needs. May raise GitError."""
        head = _head(_Files(checkout))
        known = {
            claim: self._store.get(claim)
            for claim in claims
            if claim.citations and self._cached_drifts(claim, checkout) != ()  # else all is well
        }
        if unknown := [c for c, b in known.items() if not b or b.guessed_at not in (None, head)]:
            inferred = baselines.infer(unknown, checkout, self._store, head)
            for claim, baseline in zip(unknown, inferred, strict=True):
                self._store.infer(claim.key, baseline)
                self._verdicts.pop(claim.key, None)
                known[claim] = baseline
        cited = {pin.path for baseline in known.values() if baseline for pin in baseline.pins}
        self._cited[checkout] |= cited
        self._follow(cited, checkout)
        self._relocate({c.key: baseline for c, baseline in known.items() if baseline}, checkout)

    def forget(self, key: str) -> None:
        """Drop all that is kept about an entry."""
        with self._lock:
            for claims in self._waiting.values():
                claims.pop(key, None)
        self._relocations.clear()  # its pins quote the code
        self._store.forget(key)
        self._verdicts.pop(key, None)

    def close(self) -> None:
        with self._lock:
            self._waiting.clear()
        self._job.close(timeout=1)
        self.rename_log.close()

    def _cached_drifts(self, claim: Claim, checkout: Path) -> tuple[Drift, ...] | None:
        """The result of the last check, or None unless it still holds."""
        known = self._verdicts.get(claim.key)
        same = known and (known.version, known.files.checkout) == (claim.version, checkout)
        return known.drifts if known and same and known.files.unchanged() else None

    def _settle_waiting(self, checkout: Path) -> None:
        with self._lock:
            claims = self._waiting.pop(checkout, {})
        try:
            self.settle(list(claims.values()), checkout)
        except (GitError, OSError) as error:
            log.warning("evidence not checked", folder=str(checkout), error=type(error).__name__)
            self._retry_at[checkout] = time.monotonic() + _RETRY_SECONDS

    def _judge(self, baseline: Baseline, files: _Files) -> tuple[list[Drift], bool]:
        """The drift from a baseline, and whether that result is final without asking git."""
        checkout = files.checkout
        settled = baseline.guessed_at is None or baseline.guessed_at == _head(files)
        drifts = []
        for pin in baseline.pins:
            place: str | None = pin.path
            content = drift = None
            if not files.watch(pin.path):
                renames = self._renames.get(checkout, _Renames(None, {}))
                settled &= renames.stamp == _index(files) and pin.path in renames.places
                place = renames.places.get(pin.path)
            if place is None or not files.watch(place):
                drift = Drift(pin.citation, "gone")
            else:
                content = worktree.read(checkout, place) if pin.checksums else None
                drift = compare(pin, place, content)
            if drift and drift.is_stale and marker(pin) and has_left(pin, content):
                moved, is_final = self._moved_away(pin, files)
                drift, settled = moved or drift, settled and is_final
            if drift:
                drifts.append(drift)
        return drifts, settled

    def _moved_away(self, pin: Pin, files: _Files) -> tuple[Drift | None, bool]:
        """The move of a pin's lines to another file, and whether that is final without git."""
        known = self._relocations.get((files.checkout, pin))
        if known and known.path:
            files.watch(known.path)
            moved = moved_to(pin, known.path, worktree.read(files.checkout, known.path))
            return moved, moved is not None
        return None, known is not None and known.stamp == _index(files)

    def _relocate(self, known: Mapping[str, Baseline], checkout: Path) -> None:
        """Search for the lines that have left their files, and cache the answer."""
        now = _index(_Files(checkout))
        found = relocations(checkout, (pin for each in known.values() for pin in each.pins))
        if len(self._relocations) >= _VERDICTS_KEPT:
            self._relocations.clear()
        self._relocations |= {(checkout, pin): _Relocation(now, at) for pin, at in found.items()}
        for key, baseline in known.items():
            if any(map(found.get, baseline.pins)):
                self._verdicts.pop(key, None)

    def _follow(self, paths: set[str], checkout: Path) -> None:
        """Ask git where the missing files among `paths` were moved, and cache the answer."""
        missing = {path for path in paths if not worktree.exists(checkout, path)}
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


def _index(files: _Files) -> str | None:
    """The stamp of git's index, which changes whenever git may have seen another rename."""
    return files.watch(git_folder(files.checkout) / "index")


def _head(files: _Files) -> str:
    """A stamp that changes whenever HEAD moves, or a shallow clone gets more of its history."""
    folder = git_folder(files.checkout)
    reflog, shallow = files.watch(folder / "logs/HEAD"), files.watch(folder / "shallow")
    return (reflog or "unlogged") + (shallow or "")
