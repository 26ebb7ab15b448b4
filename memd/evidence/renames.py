"""Knows the names that files had earlier, so that notes can follow them."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memd.host.background import KeyedJob
from memd.host.files import stamp
from memd.host.git import GitError, ask_git, git_folder, git_offline

_MOST_COMMITS = 5000
_MOST_NAMES = 20  # of one file
_RENAMES_ONLY = ("-M", "--diff-filter=R", "--name-status", "-z")
_RENAME = re.compile(r"R\d+\0([^\0]+)\0([^\0]+)\0")

type Origins = dict[str, tuple[str, ...]]  # for a path, the paths that its file had before


class _KnownRenames(NamedTuple):
    stamps: tuple[str | None, ...] = ()
    head: str = ""
    committed: Origins = {}
    staged: dict[str, str] = {}


class RenameLog:
    """Asks git in the background, and only about the commits that are new. Any thread may call."""

    def __init__(self) -> None:
        self._known: dict[Path, _KnownRenames] = {}
        self._job = KeyedJob("renames", self._update)

    def former_paths(self, checkout: Path, paths: Sequence[str], patience: float) -> list[str]:
        """The earlier paths of a checkout's files, as far as git answers in `patience` seconds."""
        if paths and self._known.get(checkout, _KnownRenames()).stamps != _stamps(checkout):
            self._job.request(checkout)
            self._job.flush(patience)
        known = self._known.get(checkout, _KnownRenames())
        staged = [known.staged[path] for path in paths if path in known.staged]
        return [
            *staged,
            *(old for new in (*paths, *staged) for old in known.committed.get(new, ())),
        ]

    def close(self) -> None:
        self._job.close(timeout=1)

    def _update(self, checkout: Path) -> None:
        known, stamps = self._known.get(checkout, _KnownRenames()), _stamps(checkout)
        if known.stamps == stamps:
            return
        with suppress(GitError):  # as before the first commit, or without old files in a clone
            staged = _renames(
                git_offline(checkout, "diff-index", "--cached", *_RENAMES_ONLY, "HEAD", "--")
            )
            known = known._replace(staged={new: old for old, new in staged})
            head = git_offline(checkout, "rev-parse", "HEAD").decode().strip()
            if head != known.head:
                known = known._replace(head=head, committed=_committed(checkout, head, known))
        self._known[checkout] = known._replace(stamps=stamps)


def _committed(checkout: Path, head: str, known: _KnownRenames) -> Origins:
    is_ahead = known.head and ask_git(checkout, "merge-base", known.head, head) == known.head
    origins, since = (dict(known.committed), f"{known.head}..") if is_ahead else ({}, "")
    order = ("--no-merges", "--topo-order", "--reverse", f"--max-count={_MOST_COMMITS}")
    commits = git_offline(checkout, "rev-list", *order, f"{since}{head}", "--").decode().split()
    changes = git_offline(checkout, "diff-tree", "--stdin", "-r", *_RENAMES_ONLY, lines=commits)
    for old, new in _renames(changes):
        origins[new] = (old, *origins.pop(old, ()))[:_MOST_NAMES]
    return origins


def _renames(name_status: bytes) -> Iterable[tuple[str, str]]:
    return _RENAME.findall(os.fsdecode(name_status))


def _stamps(checkout: Path) -> tuple[str | None, ...]:
    """They change whenever git may have seen another rename."""
    folder = git_folder(checkout)
    return tuple(stamp(f"{folder}/{name}") for name in ("index", "logs/HEAD"))
