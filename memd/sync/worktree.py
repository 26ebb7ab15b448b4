"""Applies changes from elsewhere to the files on disk.

git's own merge could write conflict markers, and would replace a file that is being appended to.
Here each change is merged with the file as it is on disk, under the lock that memd's writers take.
Applying a change twice does no harm, so a merge that was interrupted is simply run again.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

import msgspec

from memd.errors import ConflictError, UnavailableError
from memd.host import files
from memd.sync.journal_merge import merge_journal
from memd.sync.repository import Repository
from memd.vaults.private import with_id

_LONGEST_STEM_BYTES = 200


class Conflict(msgspec.Struct, frozen=True):
    """Two changes disagreed. `name` is the file to look at."""

    name: str
    message: str


class WorkTree:
    """Changes the files of a repository, and lists which it `touched` and its `conflicts`."""

    def __init__(self, repository: Repository, other_side: str = "another machine") -> None:
        self._repository = repository
        self._other_side = other_side
        self.root = repository.root
        self.conflicts: list[Conflict] = []
        self.touched: list[str] = []

    def path(self, name: str) -> Path:
        """Where a file is. One behind a symbolic link is refused, as it may be anywhere."""
        path = self._repository.root / name
        if self._repository.is_linked(name):
            raise UnavailableError(
                f"the way to {path} holds a symbolic link. Put the real file or folder there."
            )
        return path

    def read(self, name: str) -> bytes | None:
        path = self.path(name)
        return path.read_bytes() if path.exists() else None

    def apply(self, name: str, base: bytes | None, theirs: bytes | None) -> None:
        """Merge the change from `base` to `theirs` into a file. None means that it is absent."""
        path, layout = self.path(name), self._repository.layout
        self.touched.append(name)
        if theirs is None and not path.exists():
            return
        files.make_folder(path.parent)
        if layout.is_journal(name):
            files.append(path, b"")
            files.rewrite(path, lambda ours: self._journal(name, base or b"", ours, theirs or b""))
        elif layout.is_line_set(name):
            files.append(path, b"")
            files.rewrite(path, lambda ours: _merge_lines(base or b"", ours, theirs or b""))
        else:
            with files.locked(path.parent):
                self._whole_file(name, base, theirs)

    def keep_copy(self, copy: str, content: bytes, message: str) -> None:
        """Save our version of a file under the name `copy`, and report that."""
        path = self.path(copy)
        if path.suffix == ".md":
            content = with_id(content, path.stem)
        with suppress(ConflictError):  # an interrupted merge has saved it already
            files.create(path.parent, [(path.name, content)])
        self.touched.append(copy)
        self.report(copy, message)

    def report(self, name: str, message: str) -> None:
        self.conflicts.append(Conflict(name, message))

    def _journal(self, name: str, base: bytes, ours: bytes, theirs: bytes) -> bytes:
        merged = merge_journal(base, ours, theirs)
        for time in merged.conflicts:
            self.report(name, f"the entry of {time} was changed in two ways; each edit is kept")
        return merged.content

    def _whole_file(self, name: str, base: bytes | None, theirs: bytes | None) -> None:
        path, ours = self.path(name), self.read(name)
        if ours == theirs:
            return
        if ours != base:
            if ours is None or theirs is None:
                self.report(name, "it was both edited and removed; the edit is kept")
                theirs = ours if theirs is None else theirs
            else:
                message = f"this machine's {path.name}, which {self._other_side} also changed"
                self.keep_copy(copy_name(name, ours, "-conflict"), ours, message)
        if theirs is None:
            files.remove(path)
        elif ours is None:
            files.create(path.parent, [(path.name, theirs)])
        elif ours != theirs:
            files.replace(path, theirs)


def copy_name(name: str, content: bytes, label: str = "") -> str:
    """A name for a copy of a file. It depends on `content`, so a repeated merge adds no copy."""
    original = Path(name)
    stem = original.stem.encode()[:_LONGEST_STEM_BYTES].decode(errors="ignore")
    return str(original.with_stem(f"{stem}{label}-{hashlib.sha256(content).hexdigest()[:8]}"))


def _merge_lines(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    if ours == base:
        return theirs
    old, here, there = base.splitlines(), ours.splitlines(), theirs.splitlines()
    removed = set(old) - (set(here) & set(there))
    return b"".join(line + b"\n" for line in dict.fromkeys(here + there) if line not in removed)
