"""The list of vaults and projects, which any memd process may change."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Annotated

import msgspec
import structlog

from memd.entries.times import now
from memd.errors import NotFoundError, UnavailableError
from memd.host import files
from memd.host.places import PRIVATE
from memd.host.probes import probe
from memd.vaults.checkout import Checkout
from memd.vaults.clones import Clone
from memd.vaults.formats import FORMATS
from memd.vaults.migration import from_version_1
from memd.vaults.private import Owner
from memd.vaults.vault import Vault

log = structlog.get_logger()
FORMAT_VERSION = 2


class Records(msgspec.Struct, kw_only=True, dict=True):
    """The content of `registry.json`."""

    version: Annotated[int, msgspec.Meta(ge=1)] = FORMAT_VERSION
    vaults: list[Vault] = []
    removed: list[str] = []  # paths that are not to be found again
    clones: dict[str, Clone] = {}  # by their owners' ids
    approved: frozenset[str] = frozenset()  # see `standing.approve`

    @cached_property
    def identified(self) -> dict[Checkout, Owner]:
        """A cache of the checkouts that these records are known to be right about."""
        return {}

    def free_name(self, wish: str) -> str:
        """`wish`, numbered if a vault has that name."""
        taken = {vault.name for vault in self.vaults}
        names = (f"{wish}-{n}" if n > 1 else wish for n in range(1, len(taken) + 2))
        return next(name for name in names if name not in taken)


class _Version(msgspec.Struct):
    """The one field that every version of the registry has."""

    version: int = FORMAT_VERSION


class Registry:
    """Reads follow the file; changes are made under a lock and replace it whole."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._stamp: str | None = None
        self._records = Records()

    @property
    @probe
    def records(self) -> Records:
        """The present records. Every change makes a new object, so `is` detects one."""
        if files.stamp(self.path) != self._stamp:
            with self._lock:
                self._load()
        return self._records

    @property
    def vaults(self) -> list[Vault]:
        return self.records.vaults

    def vault(self, name: str) -> Vault:
        """The vault of that name."""
        for vault in self.vaults:
            if vault.name.casefold() == name.casefold():
                return vault
        raise NotFoundError(f"no vault is named {name!r}. `memctl vault list` shows the names.")

    def notices(self) -> list[str]:
        """A notice for each earlier registry that could not be read."""
        return [
            f"An unreadable registry is kept as {path}. Add its vaults again, then delete it."
            for path in sorted(self.path.parent.glob(f"{self.path.name}.corrupt-*"))
        ]

    @contextmanager
    def changing(self, *, must_last: bool = True) -> Iterator[Records]:
        """Change a copy of the records, then save it.

        Without `must_last`, a change that cannot be saved is kept in memory, and is no error.
        """
        with self._lock, self._file_lock():
            before = self.records
            changed = msgspec.json.decode(msgspec.json.encode(before), type=Records)
            yield changed
            if changed == before:
                return
            try:
                self._save(changed)
            except OSError:
                if must_last:
                    raise
            self._records, self._stamp = changed, files.stamp(self.path)

    @contextmanager
    def _file_lock(self) -> Iterator[None]:
        with suppress(OSError):
            files.make_folder(self.path.parent, PRIVATE)
        if self.path.parent.is_dir():
            with files.locked(self.path.parent):
                yield
        else:
            yield

    def _save(self, records: Records) -> None:
        files.replace(self.path, msgspec.json.format(msgspec.json.encode(records)), 0o600)

    def _load(self) -> None:
        stamp = files.stamp(self.path)  # first, so that a change during the read is seen later
        if stamp is not None and stamp != self._stamp:
            try:
                self._records = self._decode(self.path.read_bytes())
            except ValueError, RecursionError:
                self._put_aside()
        self._stamp = stamp

    def _decode(self, content: bytes) -> Records:
        text = content.decode("utf-8-sig")
        version = msgspec.json.decode(text, type=_Version).version
        if version > FORMAT_VERSION:
            raise UnavailableError(f"{self.path} was written by a newer memd. Upgrade this one.")
        records = msgspec.json.decode(text, type=Records)
        if version < FORMAT_VERSION:
            records.version = FORMAT_VERSION
            records.clones, records.vaults = from_version_1(text, records.vaults)
        for vault in records.vaults:
            if vault.format not in FORMATS or not os.path.isabs(vault.path) or "\0" in vault.path:
                raise ValueError("not a vault")
        return records

    def _put_aside(self) -> None:
        log.error("the registry is corrupt and was set aside")
        with suppress(OSError):
            os.rename(self.path, f"{self.path}.corrupt-{now():%Y%m%dT%H%M%S%f}")
            if self._records != Records():  # a running daemon still knows what it held
                self._save(self._records)
