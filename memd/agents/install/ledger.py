"""The record of what `memctl install` did, with a backup of each file that it changed."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from memd.agents.install.documents import Form
from memd.agents.install.merging import Edit
from memd.errors import UnavailableError
from memd.host import files


class Receipt(msgspec.Struct, frozen=True):
    """What was done to one file."""

    agent: str
    form: Form
    within: str | None
    edits: list[Edit]
    original: bytes | None
    """The file without the edits; None if memd created it."""
    written: str
    """The digest of the file with the edits. While it matches, `original` can be restored."""


class _Contents(msgspec.Struct):
    receipts: dict[str, Receipt] = {}
    folders: set[str] = set()


def digest(content: bytes | None) -> str:
    """The SHA-256 of `content`, or "" for a file that does not exist."""
    return "" if content is None else hashlib.sha256(content).hexdigest()


class Ledger:
    """The receipts by path, and the folders that were made for those files."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            contents = msgspec.json.decode(path.read_bytes(), type=_Contents)
        except FileNotFoundError:
            contents = _Contents()
        except msgspec.DecodeError as error:
            raise UnavailableError(
                f"cannot read {path}, the record of what was installed: {error}. "
                "Restore it, or delete it and take memd out of the agents' settings yourself."
            ) from error
        self.receipts, self._folders = contents.receipts, contents.folders

    def enter(self, path: Path, receipt: Receipt | None) -> None:
        """Durably record what is about to be done to `path`. None removes its record."""
        if receipt and receipt.edits:
            self.receipts[str(path)] = receipt
            parents = Path(os.path.realpath(path)).parents
            self._folders |= {str(folder) for folder in parents if not folder.exists()}
        else:
            self.receipts.pop(str(path), None)
        self._save()

    def remove_empty_folders(self) -> None:
        """Take away the folders that memd made and that hold nothing now."""
        for folder in sorted(self._folders, reverse=True):
            with suppress(OSError):
                os.rmdir(folder)
        self._folders = {f for f in self._folders if self.receipts and os.path.isdir(f)}
        self._save()

    def _save(self) -> None:
        if self.receipts or self._folders:
            contents = msgspec.json.encode(_Contents(self.receipts, self._folders))
            files.replace(self._path, contents, 0o600)  # settings files may hold keys
        else:
            self._path.unlink(missing_ok=True)


@contextmanager
def opened(data: Path, *, dry_run: bool) -> Iterator[Ledger]:
    """The ledger in the data folder `data`, locked unless it is only to be read."""
    path = data / "install" / "ledger.json"
    if dry_run:
        yield Ledger(path)
        return
    files.make_folder(path.parent, 0o700)
    with files.locked(path.parent):
        yield Ledger(path)
