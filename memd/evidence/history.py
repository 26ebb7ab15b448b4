"""The git queries behind evidence checks. Most take many paths and run git once or twice."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memd.evidence.worktree import MAX_BYTES, exists
from memd.host.git import GitError, ask_git, git, git_offline, read_blobs

_PLAIN_LOG = ("-c", "log.follow=false", "log", "--no-show-signature", "--no-color", "--no-renames")
_BATCH_BYTES = 2_000_000
_MAX_RENAMES = 20  # of one file, in a row
_RENAME = re.compile(r"R\d+\0([^\0]+)\0([^\0]+)\0")
_BLAMED = re.compile(rb"^([0-9a-f]{40,64}) \d+ (\d+)", re.MULTILINE)


class FileVersion(NamedTuple):
    """A file's version after one commit."""

    commit: str
    time: int  # the author date, which a rebase keeps
    blob: str | None  # None if it deleted the file
    age: int  # higher for earlier commits, even within one second


class Blob(NamedTuple):
    """A file's content in git."""

    id: str
    size: int


def has_commits(checkout: Path) -> bool:
    """Whether `checkout` is the top of a repository with a history."""
    return exists(checkout, ".git") and bool(ask_git(checkout, "rev-parse", "--verify", "HEAD"))


def shallow_commits(checkout: Path) -> set[str]:
    """The commits whose parents a shallow clone lacks."""
    try:
        return set(
            (checkout / git(checkout, "rev-parse", "--git-path", "shallow")).read_text().split()
        )
    except FileNotFoundError, GitError:
        return set()


def files_with(checkout: Path, texts: Collection[str]) -> list[str]:
    """The files, tracked or not yet, that contain one of these texts. Ignored ones are skipped."""
    options = ("--untracked", "--no-color", "-I", "-l", "-z", "-F", "-f", "-")
    with suppress(GitError):  # git also fails when nothing matches
        return list(_fields(git_offline(checkout, "grep", *options, lines=texts)))
    return []


def changes(checkout: Path, paths: Collection[str]) -> dict[str, list[FileVersion]]:
    """The history of each file at or under `paths`, latest first."""
    options = ("--raw", "-z", "-c", "--root", "--no-abbrev", "--date-order", "--format=%H %at")
    found = defaultdict(list)
    commit = time = ""
    fields = _fields(_log(checkout, paths, *options))
    for age, field in enumerate(fields):
        if field.lstrip().startswith(":"):
            blob = field.split()[-2]
            change = FileVersion(commit, int(time), blob if int(blob, 16) else None, age)
            found[next(fields)].append(change)
        else:
            commit, time = field.split()
    return dict(found)


def uncommitted(checkout: Path, paths: Collection[str]) -> dict[str, bool]:
    """The tracked files at or under `paths` that differ from HEAD, and whether each is staged."""
    status = git_offline(
        checkout, "status", "--porcelain", "-z", "-uno", "--no-renames", "--", *paths
    )
    return {field[3:]: field[0] != " " for field in _fields(status)}


def blame(checkout: Path, path: str) -> dict[int, str]:
    """The commit that wrote each committed line of a file, by line number."""
    output = git_offline(checkout, "blame", "--porcelain", "-w", "--ignore-revs-file=", "--", path)
    return {
        int(line): commit.decode() for commit, line in _BLAMED.findall(output) if int(commit, 16)
    }


def blobs(checkout: Path, names: Collection[str]) -> dict[str, Blob]:
    """The blob of each of `names`, such as `commit:path`, that is a file."""
    described = git_offline(checkout, "cat-file", "--batch-check", lines=names).splitlines()
    files = (re.fullmatch(rb"(\w+) blob (\d+)", line) for line in described)
    return {name: Blob(f[1].decode(), int(f[2])) for name, f in zip(names, files, strict=True) if f}


def contents(checkout: Path, files: Iterable[Blob]) -> Iterator[tuple[Blob, bytes | None]]:
    """The content of each blob, read a few megabytes at a time."""
    waiting = list(files)
    while waiting:
        batch, total = [], 0
        while waiting and total < _BATCH_BYTES:
            batch.append(waiting.pop())
            total += batch[-1].size
        found = read_blobs(checkout, [blob.id for blob in batch], len(batch))
        yield from zip(batch, found, strict=True)


def files(checkout: Path, names: Collection[str]) -> Iterator[tuple[str, bytes | None]]:
    """The content of each of `names`, such as `commit:path`, that is a file and not too large."""
    found = blobs(checkout, [name for name in names if "\n" not in name])
    small = {blob for blob in found.values() if blob.size <= MAX_BYTES}
    for blob, content in contents(checkout, small):
        yield from ((name, content) for name in found if found[name] == blob)


def renames_in(
    checkout: Path, command: str, *arguments: str, lines: Iterable[str] = ()
) -> list[tuple[str, str]]:
    """The old and the new path of each rename that one of git's diff commands finds."""
    options = ("-M", "--diff-filter=R", "--name-status", "-z")
    output = git_offline(checkout, command, *options, *arguments, lines=lines)
    return _RENAME.findall(os.fsdecode(output))


def renames(checkout: Path, missing: Collection[str]) -> dict[str, str]:
    """The current path of each missing file that was renamed in a commit or in git's index."""
    steps = dict(renames_in(checkout, "diff-index", "--cached", "HEAD", "--"))
    places = {path: path for path in missing}
    for _ in range(_MAX_RENAMES):
        lost = {place for place in places.values() if not exists(checkout, place)}
        steps |= _committed_renames(checkout, lost - steps.keys())
        if lost.isdisjoint(steps):
            break
        places = {old: steps.get(at, at) if at in lost else at for old, at in places.items()}
    return {old: place for old, place in places.items() if exists(checkout, place)}


def _committed_renames(checkout: Path, paths: Collection[str]) -> dict[str, str]:
    """For each path whose latest change renamed it, the name that it got."""
    latest = {path: history[0] for path, history in changes(checkout, paths).items()}
    removals = {path: change.commit for path, change in latest.items() if change.blob is None}
    steps: dict[str, str] = {}
    for commit in set(removals.values()):
        renamed = renames_in(checkout, "diff-tree", "-r", f"{commit}^", commit)
        steps |= {old: new for old, new in renamed if removals.get(old) == commit}
    return steps


def _log(checkout: Path, paths: Collection[str], *options: str) -> bytes:
    if not paths:
        return b""
    return git_offline(checkout, *_PLAIN_LOG, *options, "--stdin", lines=["--", *paths])


def _fields(output: bytes) -> Iterator[str]:
    return (field for field in os.fsdecode(output).split("\0") if field.strip())
