"""Reads cited files. A citation is untrusted: it may come from a cloned repository."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from itertools import batched
from pathlib import Path, PurePath

from memd.entries.citations import Citation
from memd.host.files import stamp
from memd.host.git import ask_git

MAX_BYTES = 2_000_000
_PATHS_AT_ONCE = 500

# The files that git has listed, with the stamps that they and their `.gitignore` files had then.
_listed: dict[tuple[Path, str], tuple[str | None, ...]] = {}


def locate(checkout: Path, citation: Citation) -> str | None:
    """The cited path relative to `checkout`, or None if it lies elsewhere."""
    path = citation.path.removeprefix(f"{checkout}/")
    return path if {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/")) else None


def exists(checkout: Path, path: str) -> bool:
    """Whether a file or folder exists at that path in the checkout."""
    return os.path.exists(f"{checkout}/{path}")


def read(checkout: Path, path: str) -> bytes | None:
    """A regular file's content. None if it is too large, git ignores it, or a link leads to it."""
    try:
        place = str(checkout)
        for part in path.split("/"):
            place = f"{place}/{part}"
            status = os.lstat(place)
            if stat.S_ISLNK(status.st_mode):
                return None
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_BYTES:
            return None
        if ignored(checkout, [path]):
            return None
        with open(place, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return None


def ignored(checkout: Path, paths: Iterable[str]) -> set[str]:
    """Those of these files that git ignores, which is where secrets are usually kept.

    git is asked once for all, and again for a file only after it or a `.gitignore` has changed.
    """
    if not exists(checkout, ".git"):
        return set()
    stamps = {path: _stamps(checkout, path) for path in paths}
    unknown = [path for path in stamps if _listed.get((checkout, path)) != stamps[path]]
    listed = _ls_files(checkout, unknown).intersection(unknown)
    for path in set(unknown) - listed:  # it may be in a submodule
        folder, name = os.path.split(path)
        if folder and stamps[path][0] and name in _ls_files(checkout / folder, [name]):
            listed.add(path)
    _listed.update({(checkout, path): stamps[path] for path in listed})
    return set(unknown) - listed


def last_saved(checkout: Path, citations: Iterable[Citation]) -> float:
    """When any of the cited files was last saved, or 0."""
    latest = 0.0
    for citation in citations:
        with suppress(OSError):
            if path := locate(checkout, citation):
                latest = max(latest, os.lstat(f"{checkout}/{path}").st_mtime)
    return latest


def untouched_since(checkout: Path, path: str, moment: float) -> bool:
    """Whether the file has been as it is, or absent, since `moment`."""
    place = f"{checkout}/{path}"
    while True:  # a file's removal shows in the time of the nearest folder that is left
        with suppress(OSError):
            return os.lstat(place).st_mtime <= moment
        place = os.path.dirname(place)


def _stamps(checkout: Path, path: str) -> tuple[str | None, ...]:
    rules = (f"{folder}/.gitignore" for folder in PurePath(path).parents)
    return tuple(stamp(f"{checkout}/{each}") for each in (path, *rules))


def _ls_files(folder: Path, paths: list[str]) -> set[str]:
    command = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--")
    batches = batched(paths, _PATHS_AT_ONCE, strict=False)
    return {
        path for some in batches for path in (ask_git(folder, *command, *some) or "").split("\0")
    }
