"""Reads cited files. A citation is untrusted: it may come from a cloned repository."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from memd.entries.citations import Citation

MAX_BYTES = 2_000_000


def locate(checkout: Path, citation: Citation) -> str | None:
    """The cited path relative to `checkout`, or None if it lies elsewhere."""
    path = citation.path.removeprefix(f"{checkout}/")
    return path if {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/")) else None


def exists(checkout: Path, path: str) -> bool:
    """Whether a file or folder exists at that path in the checkout."""
    return os.path.exists(f"{checkout}/{path}")


def read(checkout: Path, path: str) -> bytes | None:
    """A regular file's content. None if it is too large, or if its path includes a link."""
    try:
        place = str(checkout)
        for part in path.split("/"):
            place = f"{place}/{part}"
            status = os.lstat(place)
            if stat.S_ISLNK(status.st_mode):
                return None
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_BYTES:
            return None
        with open(place, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return None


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
