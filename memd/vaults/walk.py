"""Which files of a vault are its notes."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

import pathspec

from memd.host import files
from memd.vaults.vault import Vault

IGNORE_FILE = ".memdignore"
UNREADABLE = "unreadable"  # the stamp of a file that has no status to take one from
_ABANDONED_AFTER_S = 3600


class Walk:
    """One look at a vault, under the ignore patterns that hold at this moment."""

    def __init__(self, vault: Vault, patterns: Sequence[str], vaults: Iterable[Vault]) -> None:
        self._vault = vault
        self._layout = vault.layout
        self._others = [other for other in vaults if other.path != vault.path]
        self._nested = {
            os.path.relpath(other.path, vault.path)
            for other in self._others
            if vault.contains(other.path)
        }
        self._ignored = _compile((*patterns, *_own_patterns(vault)))
        self._linked: list[str] = []
        self.closed_folders: dict[str, str] = {}  # each with the reason

    @property
    def followed_links(self) -> bool:
        """Whether some notes lie where no change to them raises an event."""
        return bool(self._linked)

    def stamps(self, below: str = "") -> Iterator[tuple[str, str]]:
        """The path and stamp of each note at or below a path of the vault.

        Raises:
            OSError: The root cannot be listed.
        """
        if not below:
            return self._folder("")
        folders = below.split("/")[:-1]
        if not all(self._enters("/".join(folders[: n + 1])) for n in range(len(folders))):
            return iter(())
        path = f"{self._vault.path}/{below}"
        if not os.path.lexists(path):
            return iter(())
        return self._item(below, is_folder=os.path.isdir(path), is_link=os.path.islink(path))

    def _folder(self, folder: str) -> Iterator[tuple[str, str]]:
        prefix = f"{folder}/" if folder else ""
        with os.scandir(f"{self._vault.path}/{folder}") as listing:
            items = list(listing)
        for item in items:
            if item.name.startswith(files.TEMPORARY_PREFIX):
                _sweep(item)
                continue
            is_link = item.is_symlink()
            is_folder = os.path.isdir(item.path) if is_link else item.is_dir()
            yield from self._item(prefix + item.name, is_folder=is_folder, is_link=is_link)

    def _item(self, path: str, *, is_folder: bool, is_link: bool) -> Iterator[tuple[str, str]]:
        if not (self._enters(path) if is_folder else self._holds(path)):
            return
        if is_link and not self._follows(path, is_folder=is_folder):
            return
        if not is_folder:
            yield path, files.stamp(f"{self._vault.path}/{path}") or UNREADABLE
            return
        try:
            yield from self._folder(path)
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError as error:
            self.closed_folders[path] = error.strerror or "unreadable"

    def _enters(self, folder: str) -> bool:
        name = folder.rpartition("/")[2]
        if name.startswith(".") or name == "node_modules" or folder in self._nested:
            return False
        return self._layout.enters(folder) and not self._ignores(f"{folder}/")

    def _holds(self, path: str) -> bool:
        # Editors' lock and backup files open with one of these, or do not end in `.md`.
        temporary = path.rpartition("/")[2].startswith((".", "~$"))
        return not temporary and self._layout.holds(path) and not self._ignores(path)

    def _ignores(self, path: str) -> bool:
        return self._ignored is not None and self._ignored.match_file(path)

    def _follows(self, path: str, *, is_folder: bool) -> bool:
        """Follow a link unless it loops, or leads to notes that are indexed where they lie."""
        target = os.path.realpath(f"{self._vault.path}/{path}")
        if not is_folder and not os.path.exists(target):
            return True  # reading it reports the broken link
        if any(vault.contains(target) for vault in (self._vault, *self._others)):
            return False
        if not self._vault.follows_links:
            return not is_folder  # reading it reports why it is skipped
        for seen in (self._vault.path, *self._linked):
            if os.path.commonpath([seen, target]) in {seen, target}:
                return False
        self._linked.append(target)
        return True


def _own_patterns(vault: Vault) -> list[str]:
    file = vault.root / IGNORE_FILE
    with suppress(OSError):
        if file.is_file():
            return file.read_text("utf-8-sig", "replace").splitlines()
    return []


@lru_cache(maxsize=32)
def _compile(patterns: tuple[str, ...]) -> pathspec.GitIgnoreSpec | None:
    sound = []
    for pattern in patterns:
        with suppress(ValueError):  # git skips a malformed pattern too
            pathspec.GitIgnoreSpec.from_lines([pattern])
            sound.append(pattern)
    return pathspec.GitIgnoreSpec.from_lines(sound) if sound else None


def _sweep(temporary: os.DirEntry[str]) -> None:
    """Remove what a crashed write left behind."""
    with suppress(OSError, ValueError, OverflowError):
        if time.time() - temporary.stat().st_mtime < _ABANDONED_AFTER_S:
            writer = int(temporary.name.removeprefix(files.TEMPORARY_PREFIX).partition("-")[0])
            with suppress(ProcessLookupError):
                os.kill(writer, 0)
                return
        os.unlink(temporary.path)
