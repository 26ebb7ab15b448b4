"""Removes the lock files of a git that was killed, and never those of one that still runs."""

import time
from contextlib import suppress
from itertools import chain
from pathlib import Path

# Editors and GUIs use git libraries, which run under other names and hold locks only briefly.
_BRIEF_LOCK_S = 60


def remove_abandoned_locks(root: Path, git_folder: Path) -> None:
    """Remove the old locks of the repository at `root`, unless a git is running in it.

    A lock does not name its owner, and its age proves nothing: `git commit -a` holds one for as
    long as its editor is open.
    """
    for lock in chain(git_folder.glob("*.lock"), git_folder.glob("refs/**/*.lock")):
        with suppress(FileNotFoundError):
            seen = lock.stat()
            is_old = time.time() - seen.st_mtime > _BRIEF_LOCK_S
            if is_old and not _has_running_git(root, git_folder) and lock.stat() == seen:
                lock.unlink()


def _has_running_git(*folders: Path) -> bool:
    """Git moves into the work tree that it changes. One whose folder is hidden from us counts."""
    import psutil  # it takes memory, and an old lock is rare

    for process in psutil.process_iter(["name"]):
        if (process.info["name"] or "").partition("-")[0] == "git":
            try:
                cwd = Path(process.cwd())
            except psutil.NoSuchProcess:
                continue
            except psutil.AccessDenied:
                return True
            if any(cwd.is_relative_to(folder.resolve()) for folder in folders):
                return True
    return False
