"""Asks git about `.claude-memory/` on other branches and in a checkout's history."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from memd.host import files
from memd.host.git import GitError, git, git_folder, git_offline
from memd.host.probes import probe
from memd.vaults.checkout import Checkout
from memd.vaults.formats import jotbook

_BRANCHES_TRIED = 50
_ENTRIES = f"{jotbook.FOLDER}/entries"
_ANY_ENTRY = f":(glob)**/{_ENTRIES}/*.md"

# By checkout: the commit up to which its history has been read, and the ids that were in it.
_histories: dict[Checkout, tuple[str, frozenset[str]]] = {}


def with_entries(checkout: Checkout) -> str | None:
    """A branch that has entries, unless the checkout's own commit has. The default one is first."""
    return _with_entries(checkout, _head_stamp(checkout)) if checkout.repository else None


def ids_ever_committed(checkout: Checkout) -> frozenset[str]:
    """The ids of the entries in a checkout's history, including those deleted since."""
    return _ids(checkout, _head_stamp(checkout)) if checkout.repository else frozenset()


@lru_cache(maxsize=256)
def _with_entries(checkout: Checkout, _stamp: str | None) -> str | None:
    with suppress(GitError):
        options = (
            "--format=%(refname:short)",
            "--sort=-committerdate",
            f"--count={_BRANCHES_TRIED}",
        )
        names = git(checkout.root, "for-each-ref", *options, "refs/heads", "refs/remotes").split()
        names.sort(key=lambda name: ("/" in name, name not in {"main", "master"}))
        names.insert(0, "HEAD")
        asked = [f"{name}:{_ENTRIES}" for name in names]
        found = git_offline(Path(checkout.root), "cat-file", "--batch-check", lines=asked)
        for name, line in zip(names, found.splitlines(), strict=True):
            if b" tree " in line:
                return None if name == "HEAD" else name
    return None


@lru_cache(maxsize=256)
def _ids(checkout: Checkout, _stamp: str | None) -> frozenset[str]:
    """After the first call for a checkout, only its new commits are read."""
    last, ids = _histories.get(checkout, ("", frozenset()))
    with suppress(GitError):
        head = git(checkout.root, "rev-parse", "--verify", "HEAD")
        log = ("--no-literal-pathspecs", "log", "--no-renames", "--format=", "--name-only", "-z")
        since = ["--ignore-missing", f"^{last}"] if last else []
        paths = git_offline(Path(checkout.root), *log, head, *since, "--", _ANY_ENTRY)
        ids |= {Path(os.fsdecode(path).strip()).stem for path in paths.split(b"\0") if path}
        _histories[checkout] = head, ids
    return ids


@probe
def _head_stamp(checkout: Checkout) -> str | None:
    """Changes whenever HEAD moves."""
    return files.stamp(git_folder(Path(checkout.root)) / "logs/HEAD")
