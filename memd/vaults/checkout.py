"""The folder that holds a working folder's project, and what git says that project is."""

import os
import re
from functools import lru_cache
from typing import NamedTuple

from memd.host import files
from memd.host.git import ask_git
from memd.vaults.formats import jotbook

JOURNAL_LINK = ".claude/journal.json"
_REMOTE = re.compile(r"(?:[\w+.-]+://)?(?:[^/]*@)?([^/:]+)(?::\d+(?=/))?[:/]+(.+)")


class Checkout(NamedTuple):
    """A project's folder. Worktrees have the same `main` and the same `key`."""

    root: str
    main: str
    key: str  # `remote:HOST/PATH`, else `commit:ROOT COMMIT`, else `path:FOLDER`
    commit: str | None = None  # one that the repository holds
    marked: bool = True  # whether anything but being the working folder makes it a project


def find_checkout(folder: str, home: str) -> Checkout:
    """The checkout of a real, absolute folder. Runs git only when its answer may have changed."""
    candidates = ancestors(folder, home)
    for root in candidates:
        if os.access(f"{root}/.git", os.F_OK) and (common := _common_folder(root)):
            checkout = _git_checkout(root, common, files.stamp(f"{common}/config"))
            if checkout.commit is None:  # the first commit changes the folder, not its config
                return _git_checkout(root, common, files.stamp(common))
            return checkout
    for root in candidates:
        if os.path.isdir(f"{root}/{jotbook.FOLDER}") or os.path.isfile(f"{root}/{JOURNAL_LINK}"):
            return Checkout(root, root, f"path:{root}")
    return Checkout(folder, folder, f"path:{folder}", marked=False)


@lru_cache(maxsize=256)
def ancestors(folder: str, home: str) -> tuple[str, ...]:
    """`folder` and those above it. The home folder is never the project of a folder below it."""
    chain = [folder]
    while chain[-1] != home and (parent := os.path.dirname(chain[-1])) not in {home, chain[-1]}:
        chain.append(parent)
    return tuple(chain)


def holds_commit(root: str, commit: str) -> bool:
    """Whether the repository at `root` has this commit."""
    return ask_git(root, "cat-file", "-e", f"{commit}^{{commit}}") is not None


def remote_key(url: str) -> str:
    """The same for every spelling of a remote, and free of credentials."""
    remote = None if url.startswith(("/", ".", "file:")) else _REMOTE.fullmatch(url)
    place = f"{remote[1]}/{remote[2]}".lower() if remote else url.removeprefix("file://")
    return "remote:" + place.rstrip("/").removesuffix(".git")


def _common_folder(root: str) -> str | None:
    """The git folder that a checkout shares with its worktrees."""
    dot_git = f"{root}/.git"
    if os.access(f"{dot_git}/HEAD", os.F_OK):
        return dot_git
    return _linked_common_folder(root, files.stamp(dot_git))


@lru_cache(maxsize=256)
def _linked_common_folder(root: str, _stamp: str | None) -> str | None:
    common = ask_git(root, f"--git-dir={root}/.git", "rev-parse", "--git-common-dir")
    return common and os.path.realpath(os.path.join(root, common))


@lru_cache(maxsize=256)
def _git_checkout(root: str, common: str, _stamp: str | None) -> Checkout:
    main = os.path.dirname(common) if os.path.basename(common) == ".git" else root
    commit = ask_git(root, "rev-parse", "--verify", "--quiet", "HEAD")
    remotes = ask_git(root, "config", "--local", "--get-regexp", r"^remote\..*\.url$") or ""
    urls = dict(line.split(" ", 1) for line in remotes.splitlines() if " " in line)
    if urls:
        url = urls.get("remote.origin.url") or urls[min(urls)]
        if url.startswith("."):
            url = os.path.normpath(os.path.join(main, url))
        return Checkout(root, main, remote_key(url), commit)
    # The main checkout's history, so that a worktree on an orphan branch is the same project.
    first = commit and ask_git(main, "rev-list", "--max-parents=0", "--first-parent", "HEAD")
    return Checkout(root, main, f"commit:{first}" if first else f"path:{main}", commit)
