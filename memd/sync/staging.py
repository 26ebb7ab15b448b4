"""Builds a commit on a copy of git's index.

Claude Journal reports a failed write if it finds the index locked. git holds that lock while it
hashes and flushes files; here it is held only to put the finished copy in place.
"""

import os
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress

from memd.host import files
from memd.host.git import GitError
from memd.sync.repository import Repository


class Staging:
    """One commit in the making. The caller holds `Repository.locked`."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._index = repository.git_folder / "index"
        self._copy = repository.git_folder / "memd-index"
        self.head = repository.head()
        self._stamp = files.stamp(self._index)
        self._copy.unlink(missing_ok=True)
        self._copy.with_suffix(".lock").unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.copy2(self._index, self._copy)  # by its time, git tells which entries to trust

    def add_files(self, names: Iterable[str]) -> Staging:
        """Stage files as they are on disk, or their removal if they are gone."""
        return self._update(names, "--add", "--remove", "--replace", "--stdin")

    def add_objects(self, objects: Iterable[tuple[str, str, str]]) -> Staging:
        """Stage each mode, object and name. A mode of zero removes the name."""
        lines = (f"{mode} {blob}\t{name}" for mode, blob, name in objects)
        return self._update(lines, "--index-info")

    def commit(self, message: str, parents: Sequence[str] | None = None) -> None:
        """Commit, unless that adds nothing. Fails if another git has got in between."""
        run = self._repository.run
        if parents is None:
            parents = [self.head] if self.head else []
        tree = run("write-tree", index=self._copy)
        if len(parents) == 1 and tree == run("rev-parse", f"{parents[0]}^{{tree}}"):
            commit = parents[0]
        else:
            options = (word for parent in parents for word in ("-p", parent))
            text = message.replace("\0", "").encode(errors="replace") + b"\n"
            commit = run("commit-tree", "--no-gpg-sign", *options, tree, stdin=text)
        self._publish_index()
        if commit != self.head:
            run("update-ref", "-m", "memd", "HEAD", commit, self.head or "")

    def _update(self, records: Iterable[str], *options: str) -> Staging:
        stdin = os.fsencode("".join(f"{record}\0" for record in records))
        self._repository.run("update-index", "-z", *options, stdin=stdin, index=self._copy)
        return self

    def _publish_index(self) -> None:
        lock = self._index.with_suffix(".lock")
        refusal = GitError(f"could not lock {lock}: another git is at work")
        try:
            os.link(self._copy, lock)
        except FileExistsError as error:
            raise refusal from error
        if files.stamp(self._index) != self._stamp:
            lock.unlink()
            raise refusal
        lock.replace(self._index)
        self._copy.unlink()
