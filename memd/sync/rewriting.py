"""Takes text out of the commits that have not been pushed. Pushed commits are never changed."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from memd.sync.repository import FileChange, Repository
from memd.sync.staging import Staging

_SCRATCH_BRANCH = b"refs/memd/rewriting"  # fast-import needs a name, but this is never written
NEUTRAL_MESSAGE = b"Update entries\n"

# From a file's name and one version of it, the content to keep; None removes the file.
type FileFilter = Callable[[str, bytes], bytes | None]


class _Commit(NamedTuple):
    id: str
    parents: list[str]
    changes: list[FileChange]  # since the first parent


class Unpushed:
    """The commits of HEAD that `pushed` does not reach. The caller holds `Repository.locked`."""

    def __init__(self, repository: Repository, pushed: Sequence[str]) -> None:
        self._repository = repository
        options = ("--reverse", "--topo-order", "--parents", "--ignore-missing")
        listing = repository.run("rev-list", *options, "HEAD", "--not", *pushed, "--")
        family = [line.split() for line in listing.splitlines()]
        changes = repository.changes_of([ids[:2] for ids in family])
        self._commits = [_Commit(ids[0], ids[1:], changes[ids[0]]) for ids in family]

    def versions(self, wanted: Callable[[str], bool]) -> Iterator[tuple[FileChange, bytes]]:
        """Each version that these commits give to a file whose name is `wanted`."""
        found = {
            (change.name, change.new): change
            for commit in self._commits
            for change in commit.changes
            if wanted(change.name)
        }
        contents = self._repository.read_all([blob for _, blob in found])
        for change, content in zip(found.values(), contents, strict=True):
            if content is not None:
                yield change, content

    def rewrite(
        self, wanted: Callable[[str], bool], keep: FileFilter, reword: Callable[[bytes], bytes]
    ) -> bool:
        """Filter the `wanted` files and the messages, and say whether anything changed.

        Authors, dates and the shape of the history stay. So does the work tree.
        """
        repository = self._repository
        staging = Staging(repository)
        blobs: dict[tuple[str, str], str | None] = {}
        for change, content in self.versions(wanted):
            if (kept := keep(change.name, content)) != content:
                blobs[change.name, change.new] = None if kept is None else repository.store(kept)
        marks: dict[str, str] = {}
        stream = []
        originals = repository.read_all([commit.id for commit in self._commits])
        for commit, original in zip(self._commits, originals, strict=True):
            header, _, message = (original or b"").partition(b"\n\n")
            is_filtered = any((each.name, each.new) in blobs for each in commit.changes)
            # A message quotes the text that its commit adds or removes.
            is_telling = any(_moves_filtered_text(each, blobs) for each in commit.changes)
            new_message = NEUTRAL_MESSAGE if is_telling else reword(message)
            if is_filtered or new_message != message or marks.keys() & commit.parents:
                marks[commit.id] = f":{len(marks) + 1}"
                stream += _import_commands(commit, header, new_message, marks, blobs)
        if not marks:
            return False
        stream += [b"reset " + _SCRATCH_BRANCH, b"get-mark :%d" % len(marks), b""]
        head = repository.run("fast-import", "--quiet", stdin=b"\n".join(stream))
        staging.add_changes(repository.changes(self._commits[-1].id, head)).move_to(head)
        return True


def _moves_filtered_text(change: FileChange, blobs: dict[tuple[str, str], str | None]) -> bool:
    """Whether the filter takes away all of a change, or its first or last filtered version."""
    old, new = (change.name, change.old), (change.name, change.new)
    if old in blobs and new in blobs:
        return blobs[old] == blobs[new]
    return old in blobs or new in blobs


def _import_commands(
    commit: _Commit,
    header: bytes,
    message: bytes,
    marks: dict[str, str],
    blobs: dict[tuple[str, str], str | None],
) -> list[bytes]:
    """One commit in the language of `git fast-import`."""
    people = [line for line in header.split(b"\n") if line.startswith((b"author ", b"committer "))]
    commands = [
        f"{'merge' if number else 'from'} {marks.get(parent, parent)}"
        for number, parent in enumerate(commit.parents)
    ]
    for change in sorted(commit.changes, key=lambda each: not each.is_removal):
        blob = blobs.get((change.name, change.new), None if change.is_removal else change.new)
        octal = "".join(f"\\{byte:03o}" for byte in os.fsencode(change.name))
        commands.append(f'M {change.mode} {blob} "{octal}"' if blob else f'D "{octal}"')
    return [
        b"reset " + _SCRATCH_BRANCH,
        b"commit " + _SCRATCH_BRANCH,
        f"mark {marks[commit.id]}".encode(),
        *people,
        b"data %d" % len(message),
        message,
        *map(str.encode, commands),
    ]
