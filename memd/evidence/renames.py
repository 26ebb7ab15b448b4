"""Knows the names that files had earlier, so that notes can follow them."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memd.evidence.history import renames_in
from memd.host.background import KeyedJob
from memd.host.files import stamp
from memd.host.git import GitError, ask_git, git_folder, git_offline

_MOST_COMMITS = 5000
_MOST_NAMES = 20  # of one file

type FormerPaths = dict[str, tuple[str, ...]]  # for a path, the paths that its file had before


class _KnownRenames(NamedTuple):
    stamps: tuple[str | None, ...] = ()
    head: str = ""
    committed: FormerPaths = {}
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
        committed = [old for new in (*paths, *staged) for old in known.committed.get(new, ())]
        return staged + committed

    def close(self) -> None:
        self._job.close(timeout=1)

    def _update(self, checkout: Path) -> None:
        known, stamps = self._known.get(checkout, _KnownRenames()), _stamps(checkout)
        if known.stamps == stamps:
            return
        with suppress(GitError):  # as before the first commit, or without old files in a clone
            staged = renames_in(checkout, "diff-index", "--cached", "HEAD", "--")
            known = known._replace(staged={new: old for old, new in staged})
            head = git_offline(checkout, "rev-parse", "HEAD").decode().strip()
            if head != known.head:
                known = known._replace(head=head, committed=_committed(checkout, head, known))
        self._known[checkout] = known._replace(stamps=stamps)


def _committed(checkout: Path, head: str, known: _KnownRenames) -> FormerPaths:
    is_ahead = known.head and ask_git(checkout, "merge-base", known.head, head) == known.head
    former, since = (dict(known.committed), f"{known.head}..") if is_ahead else ({}, "")
    order = ("--no-merges", "--topo-order", "--reverse", f"--max-count={_MOST_COMMITS}")
    commits = git_offline(checkout, "rev-list", *order, f"{since}{head}", "--").decode().split()
    for old, new in renames_in(checkout, "diff-tree", "--stdin", "-r", lines=commits):
        former[new] = (old, *former.pop(old, ()))[:_MOST_NAMES]
    return former


def _stamps(checkout: Path) -> tuple[str | None, ...]:
    """The stamps of git's index and reflog, which change whenever git may have seen a rename."""
    folder = git_folder(checkout)
    return tuple(stamp(f"{folder}/{name}") for name in ("index", "logs/HEAD"))
