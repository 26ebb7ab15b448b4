"""The review items that the user chose to leave as they are."""

from collections.abc import Collection
from pathlib import Path

from memd.host import files
from memd.host.places import PRIVATE


class Dismissals:
    """A file with one digest a line. It holds no text, title or id of any entry."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def all(self) -> set[str]:
        try:
            return set(self._file.read_text("ascii", "replace").split())
        except FileNotFoundError:
            return set()

    def change(self, digests: Collection[str], *, dismissed: bool) -> None:
        """Add these digests, or remove them."""
        files.make_folder(self._file.parent, PRIVATE)
        with files.locked(self._file.parent):
            kept = self.all().union(digests) if dismissed else self.all().difference(digests)
            files.replace(self._file, "".join(f"{each}\n" for each in sorted(kept)).encode(), 0o600)
