"""Builds a commit on a copy of git's index.

Claude Journal reports a failed write if it finds the index locked. git holds that lock while it
hashes and flushes files, whereas memd holds it only to put the finished copy in place.
"""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from memd.host import files
from memd.sync.credentials import screen
from memd.sync.repository import FileChange, Repository


class Staging:
    """Prepares one commit. The caller holds `Repository.locked`.

    New credentials are left out of it unless `allow_secrets` is set. `held` says where they are.
    """

    def __init__(self, repository: Repository, *, allow_secrets: bool = False) -> None:
        self.held: list[str] = []
        self._allow_secrets = allow_secrets
        self._repository = repository
        self._index = repository.git_folder / "index"
        self._copy = repository.git_folder / "memd-index"
        self.head = repository.head()
        self._stamp = files.stamp(self._index)
        self._copy.unlink(missing_ok=True)
        self._copy.with_suffix(".lock").unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            # git compares the index's mtime with its files', so the copy must keep that time.
            shutil.copy2(self._index, self._copy)

    def add_files(self, names: Iterable[str]) -> Staging:
        """Stage files as they are on disk, or their removal if they are gone."""
        root, stamps = self._repository.root, {}
        for name in names:
            stamp, content = files.stamp(root / name), self._repository.on_disk(name)
            if content is None or (kept := self._screened(name, content)) == content:
                stamps[name] = stamp
            elif kept is not None:
                self._add_blob(name, kept)
        self._update(stamps, "--add", "--remove", "--replace", "--stdin")
        # git has read each file again. If one changed meanwhile, git may have half of that change.
        for name, stamp in stamps.items():
            if files.stamp(root / name) != stamp:
                self._restage(name)
        return self

    def add_content(self, name: str, content: bytes) -> Staging:
        """Stage `content` as the file `name`, whatever is on disk."""
        kept = self._screened(name, content)
        return self if kept is None else self._add_blob(name, kept)

    def add_changes(self, changes: Iterable[FileChange]) -> Staging:
        """Stage the new side of each change, which git already has."""
        lines = (f"{change.mode} {change.new}\t{change.name}" for change in changes)
        return self._update(lines, "--index-info")

    def commit(
        self, message: str, parents: Sequence[str] | None = None, *, allow_empty: bool = False
    ) -> None:
        """Commit, unless nothing changed. Fails if another git changed the index or HEAD."""
        run = self._repository.run
        if parents is None:
            parents = [self.head] if self.head else []
        tree = run("write-tree", index=self._copy)
        may_skip = len(parents) == 1 and not allow_empty
        if may_skip and tree == run("rev-parse", f"{parents[0]}^{{tree}}"):
            commit = parents[0]
        else:
            options = (word for parent in parents for word in ("-p", parent))
            text = message.replace("\0", "").encode(errors="replace") + b"\n"
            commit = run("commit-tree", "--no-gpg-sign", *options, tree, stdin=text)
        self.move_to(commit)

    def move_to(self, commit: str) -> None:
        """Put the staged index in place, and point the current branch at `commit`."""
        self._publish_index()
        if commit != self.head:
            self._repository.run("update-ref", "-m", "memd", "HEAD", commit, self.head or "")

    def _restage(self, name: str) -> None:
        """Replace what git has read of a file by a whole version that was screened."""
        repository = self._repository
        content = repository.on_disk(name)
        if content is not None and (content := self._screened(name, content)) is None:
            content = repository.read(f"HEAD:{name}")
        if content is None:
            self._update([name], "--force-remove", "--stdin")
        else:
            self._add_blob(name, content)

    def _screened(self, name: str, content: bytes) -> bytes | None:
        if self._allow_secrets:
            return content
        repository = self._repository

        def shared() -> Iterator[bytes | None]:
            yield repository.read(f":0:{name}", self._copy)
            yield repository.read(f"HEAD:{name}")

        kept, found = screen(repository.layout, name, content, shared())
        self.held += [f"{name}:{line}: {kind}" for line, kind in found]
        return kept

    def _add_blob(self, name: str, content: bytes) -> Staging:
        return self._update([f"100644 {self._repository.store(content)}\t{name}"], "--index-info")

    def _update(self, records: Iterable[str], *options: str) -> Staging:
        stdin = os.fsencode("".join(f"{record}\0" for record in records))
        self._repository.run("update-index", "-z", *options, stdin=stdin, index=self._copy)
        return self

    def _publish_index(self) -> None:
        lock = self._index.with_suffix(".lock")
        refusal = self._repository.busy()
        try:
            os.link(self._copy, lock)
        except FileExistsError as error:
            raise refusal from error
        if files.stamp(self._index) != self._stamp:
            lock.unlink()
            raise refusal
        lock.replace(self._index)
        self._copy.unlink()
