"""Lists the files of a vault that are its notes."""

import errno
import heapq
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PurePath

from memd.host import files
from memd.host.git import GitError
from memd.host.patterns import matcher
from memd.vaults.knowledge import not_ignored
from memd.vaults.vault import LEAVES, UnreadableError, Vault

IGNORE_FILE = ".memdignore"
UNREADABLE = "unreadable"  # the stamp of a file that has no status to take one from

Stamps = Iterator[tuple[str, str]]


class Walk:
    """One look at a vault, under the ignore patterns that hold at this moment.

    `watch` is called with each folder and linked file before it is looked at, so that no change
    can fall between the look and the watch.
    """

    def __init__(
        self,
        vault: Vault,
        patterns: Sequence[str],
        vaults: Iterable[Vault],
        watch: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.closed_folders: dict[str, str] = {}  # the unreadable folders, each with the reason
        self.unfollowed: dict[str, str] = {}  # the links that were not followed, and why
        self._skipped: dict[str, str] = {}
        self.met_links = False
        self._vault = vault
        self._layout = vault.layout
        self._watch = watch
        self._ignores = matcher((*patterns, *self._own_patterns()))
        # Real paths whose notes are indexed already: every vault, and every link's target so far.
        self._claimed = {vault.path, *(other.path for other in vaults if not other.is_repository)}
        self._links: list[str] = []

    def stamps(self, below: str = "") -> Stamps:
        """The path and stamp of each note at or below a path of the vault.

        Only a walk of the whole vault follows links, as one may make another redundant.

        Raises:
            OSError: The root cannot be listed.
        """
        found = self._part(below) if below else self._whole()
        for path, stamp in self._unignored(found) if self._vault.is_repository else found:
            if is_text(path):
                yield path, stamp
            else:
                self._skipped[path] = "its name is not UTF-8"

    def faults(self) -> dict[str, str]:
        """The files and folders that the walk so far could not take, each with the cause."""
        faults = {path: f"skipped: {why}" for path, why in self._skipped.items()}
        closed = self.closed_folders.items()
        return faults | {path: f"the folder cannot be read: {why}" for path, why in closed}

    def _unignored(self, found: Stamps) -> Stamps:
        stamps = dict(found)
        try:
            allowed = not_ignored(self._vault.path, stamps)
        except GitError as error:
            raise OSError(errno.EIO, f"git cannot list its files ({error})") from error
        return ((path, stamp) for path, stamp in stamps.items() if path in allowed)

    def _whole(self) -> Stamps:
        yield from self._tree("", self._vault.path)
        while self._links:
            yield from self._link(heapq.heappop(self._links))

    def _part(self, path: str) -> Stamps:
        here = ""
        for name in path.split("/"):
            here = os.path.join(here, name)
            real = f"{self._vault.path}/{here}"
            try:
                status = os.lstat(real)
            except OSError as error:
                self._cannot_enter(os.path.dirname(here), error)
                return
            if stat.S_ISLNK(status.st_mode):
                self._meet_link(here)
                return
            if not stat.S_ISDIR(status.st_mode):
                if here == path and self._holds(path):
                    yield path, files.stamp_of(status)
                return
            if real in self._claimed or not self._enters(here):
                return
        yield from self._tree(path, real)

    def _tree(self, top: str, real_top: str) -> Stamps:
        folders = [(top, real_top)]
        while folders:
            folder, real = folders.pop()
            prefix = f"{folder}/" if folder else ""
            for item in self._listing(folder, real):
                path, real_path = prefix + item.name, f"{real}/{item.name}"
                if item.name.startswith(files.TEMPORARY_PREFIX):
                    files.remove_if_abandoned(real_path)
                elif real_path in self._claimed:
                    continue
                elif item.is_symlink():
                    self._meet_link(path)
                elif item.is_dir():
                    if self._enters(path):
                        folders.append((path, real_path))
                elif self._holds(path):
                    yield path, files.stamp(real_path) or UNREADABLE

    def _listing(self, folder: str, real: str) -> list[os.DirEntry[str]]:
        self._watch(folder)
        try:
            with os.scandir(f"{real}/.") as listing:  # the dot also checks that it can be entered
                return list(listing)
        except OSError as error:
            if not folder:
                raise
            self._cannot_enter(folder, error)
            return []

    def _cannot_enter(self, folder: str, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            self.closed_folders[folder] = error.strerror or "unreadable"

    def _meet_link(self, path: str) -> None:
        if self._vault.is_repository:
            return  # a link that came with a clone could lead to an ignored file
        is_folder = os.path.isdir(f"{self._vault.path}/{path}")
        if self._enters(path) if is_folder else self._holds(path):
            self.met_links = True
            heapq.heappush(self._links, path)

    def _link(self, path: str) -> Stamps:
        """Follow a link, unless it leads to notes that are indexed under another path."""
        target = os.path.realpath(f"{self._vault.path}/{path}")
        if not os.path.exists(target):
            yield path, UNREADABLE  # reading it reports why
        elif PurePath(self._vault.path, path).is_relative_to(target):
            self.unfollowed[path] = "it is a link that loops"
        elif not self._claimed.isdisjoint([target, *map(str, PurePath(target).parents)]):
            return
        elif not self._vault.follows_links:
            if os.path.isdir(target):
                self.unfollowed[path] = LEAVES
            else:
                yield path, UNREADABLE
        elif os.path.isdir(target):
            self._claimed.add(target)
            yield from self._tree(path, target)
        else:
            self._claimed.add(target)
            if os.path.isfile(target):
                self._watch(path)
            yield path, files.stamp(target) or UNREADABLE

    def _enters(self, folder: str) -> bool:
        name = folder.rpartition("/")[2]
        if (name.startswith(".") and not self._vault.is_repository) or name == "node_modules":
            return False
        return self._layout.enters(folder) and not self._ignores(f"{folder}/")

    def _holds(self, path: str) -> bool:
        # Editors' lock and backup files open with one of these, or do not end in `.md`.
        temporary = path.rpartition("/")[2].startswith((".", "~$"))
        return not temporary and self._layout.holds(path) and not self._ignores(path)

    def _own_patterns(self) -> list[str]:
        try:
            content, _ = self._vault.read(IGNORE_FILE)
        except FileNotFoundError:
            return []
        except UnreadableError as error:
            self._skipped[IGNORE_FILE] = str(error)
            return []
        return content.decode("utf-8-sig", "replace").splitlines()


def is_text(path: str) -> bool:
    """Whether a path is UTF-8, as all that is indexed or printed must be."""
    return path.isascii() or not any("\ud800" <= character <= "\udfff" for character in path)
