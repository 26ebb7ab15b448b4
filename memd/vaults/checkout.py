"""Finds the checkout around a working folder, and what git says about its repository."""

import os
import re
import shlex
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from memd.host import files
from memd.host.folders import Birth, birth
from memd.host.git import GitError, ask_git, git
from memd.host.probes import probe
from memd.vaults.formats import jotbook

JOURNAL_LINK = ".claude/journal.json"
_REMOTE = re.compile(r"(?:[\w+.-]+://)?(?:[^/]*@)?([^/:]+)(?::\d+(?=/))?[:/]+(.+)")
# A remote with one of these names is where the code came from, and other projects have it too.
_SOURCES = frozenset({"upstream", "template"})


class GitRepository(NamedTuple):
    """What a checkout shares with its worktrees."""

    folder: str  # git's common folder, usually `.git` in the main checkout
    birth: Birth | None
    remote: str | None  # the project's own, as `remote_key` spells it
    other_remotes: tuple[str, ...]


class Checkout(NamedTuple):
    """A project's folder. Worktrees have the same `main` and the same `repository`."""

    root: str
    main: str
    birth: Birth | None = None
    repository: GitRepository | None = None
    is_worktree: bool = False  # one that `git worktree add` made
    marked: bool = True  # whether anything but being the working folder makes it a project


def find_checkout(folder: str, home: str) -> Checkout:
    """The checkout of a real, absolute folder. Runs git only when its answer may have changed.

    Raises:
        GitError: The folder is in a repository that git cannot read, or refuses to.
    """
    root = checkout_root(folder, home)
    dot_git = f"{root}/.git"
    if os.access(f"{dot_git}/HEAD", os.F_OK):
        return _git_checkout(root, dot_git, is_worktree=False)
    if os.path.isfile(dot_git):
        own, common = _linked_folders(root, files.stamp(dot_git))
        return _git_checkout(root, common, is_worktree=own != common)
    return Checkout(root, root, birth(root), marked=_has_vault(root))


def checkout_root(folder: str, home: str) -> str:
    """The nearest git checkout, else the nearest folder with a vault, else `folder` itself."""
    candidates = ancestors(folder, home)
    for root in candidates:
        dot_git = f"{root}/.git"
        if os.access(f"{dot_git}/HEAD", os.F_OK) or os.path.isfile(dot_git):
            return root
    return next(filter(_has_vault, candidates), folder)


@lru_cache(maxsize=256)
def ancestors(folder: str, home: str) -> tuple[str, ...]:
    """`folder` and those above it. The home folder is never the project of a folder below it."""
    chain = [folder]
    while chain[-1] != home and (parent := os.path.dirname(chain[-1])) not in {home, chain[-1]}:
        chain.append(parent)
    return tuple(chain)


def remote_key(url: str) -> str:
    """A key that is the same for every spelling of a remote, and holds no credentials."""
    remote = None if url.startswith(("/", ".", "file:")) else _REMOTE.fullmatch(url)
    place = f"{remote[1]}/{remote[2]}".lower() if remote else url.removeprefix("file://")
    return "remote:" + place.rstrip("/").removesuffix(".git")


def holds_commit(root: str, commit: str) -> bool:
    """Whether the repository at `root` has this commit."""
    return ask_git(root, "cat-file", "-e", f"{commit}^{{commit}}") is not None


def first_commit(checkout: Checkout) -> str | None:
    """The commit that a checkout's history starts with, if it has one."""
    with suppress(GitError):
        return _first_commit(checkout.main, checkout.repository) if checkout.repository else None
    return None


def worktrees(checkout: Checkout) -> list[str]:
    """The root of every checkout of the same repository, this one first."""
    listing = git(checkout.root, "worktree", "list", "--porcelain") if checkout.repository else ""
    return [checkout.root, *re.findall(r"^worktree (.+)$", listing, re.MULTILINE)]


@probe
def is_cloned(root: str) -> bool:
    """Whether `root` is a checkout whose files may have come from someone else."""
    dot_git = f"{root}/.git"
    return os.path.lexists(dot_git) and _is_cloned(root, files.stamp(dot_git))


@lru_cache(maxsize=256)
def _is_cloned(root: str, _stamp: str | None) -> bool:
    reflog = ask_git(root, "reflog", "--format=%gs")
    if reflog:  # its last line is the oldest
        return not reflog.rpartition("\n")[2].startswith("commit")
    return ask_git(root, "remote") != ""


@lru_cache(maxsize=256)
def _first_commit(main: str, _repository: GitRepository) -> str:
    return git(main, "rev-list", "--max-parents=0", "--first-parent", "HEAD")


def _has_vault(root: str) -> bool:
    return os.path.isdir(f"{root}/{jotbook.FOLDER}") or os.path.isfile(f"{root}/{JOURNAL_LINK}")


def _git_checkout(root: str, common: str, *, is_worktree: bool) -> Checkout:
    main = os.path.dirname(common) if os.path.basename(common) == ".git" else root
    repository = _repository(root, main, common, files.stamp(f"{common}/config"))
    return Checkout(root, main, birth(root), repository, is_worktree)


@lru_cache(maxsize=256)
def _linked_folders(root: str, _stamp: str | None) -> tuple[str, str]:
    """The git folder of a checkout whose `.git` is a file, and the folder that it shares."""
    own, common = _read(root, "rev-parse", "--git-dir", "--git-common-dir").split("\n")
    return os.path.realpath(os.path.join(root, own)), os.path.realpath(os.path.join(root, common))


@lru_cache(maxsize=256)
def _repository(root: str, main: str, common: str, _stamp: str | None) -> GitRepository:
    _read(root, "rev-parse")  # unlike `config`, this says why git refuses a repository
    settings = _read(root, "config", "--local", "--list")
    remotes = {}
    for name, url in re.findall(r"^remote\.(.+?)\.url=(.+)$", settings, re.MULTILINE):
        remotes[name] = remote_key(os.path.normpath(f"{main}/{url}") if url[0] == "." else url)
    own = "origin" if "origin" in remotes else min(remotes.keys() - _SOURCES, default="")
    return GitRepository(common, birth(common), remotes.pop(own, None), tuple(remotes.values()))


def _read(root: str, *arguments: str) -> str:
    try:
        return git(root, *arguments)
    except GitError as error:
        os.scandir(root).close()  # a folder that memd may not open is reported as that
        cause = str(error).partition("\n")[0].removeprefix("fatal: ")
        if "safe.directory" in str(error):
            trust = f"git config --global --add safe.directory {shlex.quote(root)}"
            remedy = f"If you trust it, run `{trust}`."
        else:
            remedy = "Mend it until `git status` works there; `git worktree repair` may help."
        raise GitError(f"git cannot tell which project {root} is ({cause}). {remedy}") from error
