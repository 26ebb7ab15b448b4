"""Finds cited lines that have moved, unchanged, to another file."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path

from memd.evidence import history, worktree
from memd.evidence.pins import Pin, find_lines, has_left, marker

_VERSIONS_SEARCHED = 20


def relocations(checkout: Path, pins: Iterable[Pin]) -> dict[Pin, str | None]:
    """For each pin whose lines have left their file, the file that has them now, or None."""
    read = lru_cache(maxsize=64)(partial(worktree.read, checkout))
    by_path = sorted(set(pins), key=lambda pin: pin.path)
    lost = [pin for pin in by_path if marker(pin) and has_left(pin, read(pin.path))]
    if not (lost and history.has_commits(checkout)):
        return dict.fromkeys(lost)
    holders = defaultdict(list)
    for path in history.files_with(checkout, set(map(marker, lost))):
        content = read(path)
        for pin in lost:
            if could_move(pin, path) and find_lines(pin, content):
                holders[pin].append(path)
    return {pin: _new_holder(checkout, pin, holders[pin]) for pin in lost}


def could_move(pin: Pin, path: str) -> bool:
    """Whether this file is of the cited one's language. A document that quotes code is not."""
    return os.path.splitext(path)[1] == os.path.splitext(pin.path)[1]


def _new_holder(checkout: Path, pin: Pin, holders: Collection[str]) -> str | None:
    """The one file that gained the lines when the cited file lost them, unlike an older copy."""
    if not holders:
        return None
    changes = history.changes(checkout, [pin.path]).get(pin.path, [])[:_VERSIONS_SEARCHED]
    commits = ["HEAD", *(f"{change.commit}^" for change in changes)]
    held = set(_holding(checkout, pin, [f"{commit}:{pin.path}" for commit in commits]))
    before = next((commit for commit in commits if f"{commit}:{pin.path}" in held), "HEAD")
    copies = set(_holding(checkout, pin, [f"{before}:{path}" for path in holders]))
    new = [path for path in holders if f"{before}:{path}" not in copies]
    return new[0] if len(new) == 1 else None


def _holding(checkout: Path, pin: Pin, names: list[str]) -> Iterator[str]:
    return (name for name, content in history.files(checkout, names) if find_lines(pin, content))
