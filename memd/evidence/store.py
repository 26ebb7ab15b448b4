"""Keeps baselines: a small file for each entry, holding the pins of its latest versions."""

import hashlib
import os
import threading
from contextlib import suppress
from pathlib import Path

import msgspec
import structlog

from memd.evidence.claims import Claim
from memd.evidence.pins import Pin
from memd.evidence.statements import Statement

_VERSIONS_KEPT = 4  # branches and worktrees hold different versions of one entry

log = structlog.get_logger()


class Baseline(msgspec.Struct, frozen=True):
    """The code that one version of an entry was written against."""

    version: str
    updated: float
    pins: tuple[Pin, ...]
    guessed_at: str | None = None  # HEAD's stamp, if later commits may correct this baseline
    statement: Statement | None = None


class BaselineStore:
    """Baselines by entry key. Those that cannot be written to disk are kept in memory."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._unsaved: dict[str, list[Baseline]] = {}
        self._lock = threading.Lock()

    def versions(self, key: str) -> list[Baseline]:
        if key in self._unsaved:
            return self._unsaved[key]
        try:
            with open(self._file(key), "rb", buffering=0) as file:
                return msgspec.msgpack.decode(file.read(), type=list[Baseline])
        except OSError, msgspec.DecodeError:
            return []

    def get(self, claim: Claim) -> Baseline | None:
        return next((b for b in self.versions(claim.key) if b.version == claim.version), None)

    def record(self, key: str, baseline: Baseline) -> None:
        """Save an observed baseline, replacing any other for the same version."""
        with self._lock:
            others = [b for b in self.versions(key) if b.version != baseline.version]
            self._save(key, [*others, baseline])

    def infer(self, key: str, baseline: Baseline) -> None:
        """Save an inferred baseline, unless its version already has one that is not a guess."""
        with self._lock:
            known = [
                b for b in self.versions(key) if b.version != baseline.version or not b.guessed_at
            ]
            if any(b.version == baseline.version for b in known):
                return
            if any(b.pins for b in (*known, baseline)):
                self._save(key, [*known, baseline])
            else:  # prose often names files that never existed here; that is not worth saving
                self._unsaved[key] = [*known, baseline][-_VERSIONS_KEPT:]

    def forget(self, key: str) -> None:
        with self._lock, suppress(OSError):
            self._unsaved.pop(key, None)
            os.unlink(self._file(key))

    def _file(self, key: str) -> str:
        return f"{self._folder}/{hashlib.sha256(os.fsencode(key)).hexdigest()[:32]}"

    def _save(self, key: str, baselines: list[Baseline]) -> None:
        # There is no fsync, because a baseline that is lost in a crash can be inferred from git.
        kept = baselines[-_VERSIONS_KEPT:]
        staged = f"{self._folder}/staged-{os.getpid()}"
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            with open(staged, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(msgspec.msgpack.encode(kept))
            os.replace(staged, self._file(key))
        except OSError as error:
            log.warning("baseline not saved", reason=error.strerror)
            self._unsaved[key] = kept
        else:
            self._unsaved.pop(key, None)
