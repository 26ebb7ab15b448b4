"""Merges a fetched commit into the work tree, file by file.

git's own merge could write conflict markers, and would replace a file that is being appended to.
Here each incoming change meets the file as it is on disk, under the lock that memd's writers take.
Applying a change twice does no harm, so a merge that was cut short is simply run again.
"""

import hashlib
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from memd.errors import ConflictError, UnavailableError
from memd.host import files
from memd.host.git import read_blobs
from memd.sync.journal_merge import merge_journal
from memd.sync.layouts import IGNORE_FILE, JOURNAL, JOURNAL_FILE
from memd.sync.repository import Repository
from memd.sync.staging import Staging
from memd.vaults.private import with_id

_ABSENT = "000000"
_FILE_OR_ABSENT = frozenset({"100644", "100755", _ABSENT})
_HOSTING_FILE = re.compile(r"(?:README|LICEN[CS]E|COPYING|\.)[^/]*", re.IGNORECASE)
_BLOBS_AT_ONCE = 128
_LONGEST_STEM_BYTES = 200


class Conflict(msgspec.Struct, frozen=True):
    """Two machines disagreed. `name` is the file to look at."""

    name: str
    message: str


class _Change(NamedTuple):
    """What the other side did to one file since the histories parted."""

    name: str
    mode: str
    base: str
    theirs: str


def merge(repository: Repository, theirs: str, conflicts: list[Conflict]) -> bool:
    """Merge the commit `theirs`, adding to `conflicts`. Say whether it brought anything new."""
    with repository.locked():
        staging = Staging(repository)
        head = staging.head
        base = repository.merge_base(head, theirs) if head else None
        if base == theirs:
            return False
        changes = _changes(repository, base or repository.empty_tree(), theirs)
        if base is None:
            _refuse_other_project(repository, changes)
        notes = [change for change in changes if repository.layout.holds(change.name)]
        objects = [blob for change in notes for blob in (change.base, change.theirs)]
        blobs = read_blobs(repository.root, objects, _BLOBS_AT_ONCE)
        tree = _WorkTree(repository, conflicts)
        for change in notes:
            tree.apply(change.name, next(blobs), next(blobs))
        # So other files, such as a README, stay in the history without being written here.
        staging.add_objects((change.mode, change.theirs, change.name) for change in changes)
        staging.add_files(tree.touched)
        parents = [head, theirs] if head and head != base else [theirs]
        staging.commit("Merge entries from another machine", parents)
        return True


def _changes(repository: Repository, base: str, theirs: str) -> list[_Change]:
    """The changes to ordinary files. Links and submodules are left out."""
    records = repository.records("diff-tree", "-r", "-z", "--no-renames", base, theirs)
    changes = []
    for facts, name in zip(records[::2], records[1::2], strict=True):
        _, mode, old, new, _ = facts.split()
        if mode in _FILE_OR_ABSENT:
            changes.append(_Change(name, mode, old, new))
    # Removals first: where names ignore case, a renamed file is the same file as the removed one.
    return sorted(changes, key=lambda change: change.mode != _ABSENT)


def _refuse_other_project(repository: Repository, changes: list[_Change]) -> None:
    """A mistaken URL must not publish private notes in somebody's code."""
    layout = repository.layout
    names = [change.name for change in changes if not _HOSTING_FILE.fullmatch(change.name)]
    if names and not any(map(layout.holds, names)):
        raise UnavailableError(
            f"the remote holds something else, such as {names[0]}. "
            f"Name an empty repository with `{layout.remote_command}`."
        )


class _WorkTree:
    def __init__(self, repository: Repository, conflicts: list[Conflict]) -> None:
        self._repository = repository
        self._conflicts = conflicts
        self.touched: list[str] = []

    def apply(self, name: str, base: bytes | None, theirs: bytes | None) -> None:
        """Bring one change in. None stands for a file that is absent."""
        path = self._repository.root / name
        if self._repository.is_linked(name):
            raise UnavailableError(
                f"the way to {path} holds a symbolic link. Put the real file or folder there."
            )
        self.touched.append(name)
        if theirs is None and not path.exists():
            return
        files.make_folder(path.parent)
        if path.name == JOURNAL_FILE and self._repository.layout is JOURNAL:
            files.append(path, b"")
            files.rewrite(path, lambda ours: self._journal(name, base or b"", ours, theirs or b""))
        elif name == IGNORE_FILE:
            files.append(path, b"")
            files.rewrite(path, lambda ours: _merge_lines(base or b"", ours, theirs or b""))
        else:
            with files.locked(path.parent):
                self._whole_file(name, base, theirs)

    def _journal(self, name: str, base: bytes, ours: bytes, theirs: bytes) -> bytes:
        merged = merge_journal(base, ours, theirs)
        for time in merged.conflicts:
            self._report(name, f"two machines changed the entry of {time}; each edit is kept")
        return merged.content

    def _whole_file(self, name: str, base: bytes | None, theirs: bytes | None) -> None:
        path = self._repository.root / name
        ours = path.read_bytes() if path.exists() else None
        if ours == theirs:
            return
        if ours != base:
            if ours is None or theirs is None:
                self._report(name, "one machine edited it and another removed it; it is kept")
                theirs = ours if theirs is None else theirs
            elif base is None:
                copy = self._set_aside(name, ours, "")
                self._report(copy, f"renamed, since another machine also wrote a {path.name}")
            else:
                copy = self._set_aside(name, ours, "-conflict")
                self._report(copy, f"this machine's edit of {path.name}, which another edited too")
        if theirs is None:
            files.remove(path)
        elif ours is None:
            files.create(path.parent, [(path.name, theirs)])
        elif ours != theirs:
            files.replace(path, theirs)

    def _set_aside(self, name: str, content: bytes, label: str) -> str:
        """Save our version under a name that follows from it, so a second run adds no copy."""
        original = Path(name)
        stem = original.stem.encode()[:_LONGEST_STEM_BYTES].decode(errors="ignore")
        copy = original.with_stem(f"{stem}{label}-{hashlib.sha256(content).hexdigest()[:8]}")
        if copy.suffix == ".md":
            content = with_id(content, copy.stem)
        with suppress(ConflictError):
            files.create(self._repository.root / copy.parent, [(copy.name, content)])
        self.touched.append(str(copy))
        return str(copy)

    def _report(self, name: str, message: str) -> None:
        self._conflicts.append(Conflict(name, message))


def _merge_lines(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    if ours == base:
        return theirs
    old, here, there = base.splitlines(), ours.splitlines(), theirs.splitlines()
    removed = set(old) - (set(here) & set(there))
    return b"".join(line + b"\n" for line in dict.fromkeys(here + there) if line not in removed)
