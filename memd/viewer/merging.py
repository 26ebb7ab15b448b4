"""Merges what was typed in the editor with what changed on disk meanwhile."""

# ruff: noqa: ARG001  # every route's function takes a part of memory first

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from rapidfuzz.distance import Indel

from memd.access.store import Store

_MINE, _BETWEEN, _THEIRS = "<<<<<<< yours", "=======", ">>>>>>> on disk"


class DiffRequest(msgspec.Struct, forbid_unknown_fields=True):
    """A text when the edit began, and as it is on disk now."""

    base: str
    theirs: str


class MergeRequest(DiffRequest):
    """Those two texts, and the text in the editor."""

    mine: str


class Difference(msgspec.Struct):
    """The removed lines, each after a `-`, and the added lines, each after a `+`."""

    diff: str


class MergedText(msgspec.Struct):
    """Where both sides changed the same lines, `text` has both versions between markers."""

    text: str
    has_conflict: bool


class _LineChange(NamedTuple):
    """The lines that replace those of the base from `start` to `end`."""

    start: int
    end: int
    lines: list[str]
    is_mine: bool


def diff(store: Store, request: DiffRequest) -> Difference:
    """Say what changed on disk."""
    base = request.base.split("\n")
    hunks = (
        [f"-{line}" for line in base[each.start : each.end]] + [f"+{line}" for line in each.lines]
        for each in _changes(base, request.theirs, is_mine=False)
    )
    return Difference("\n@@\n".join(map("\n".join, hunks)))


def merge(store: Store, request: MergeRequest) -> MergedText:
    """Apply the changes of both sides. No line that either side wrote is dropped."""
    return merge_texts(request.base, request.mine, request.theirs)


def merge_texts(base: str, mine: str, theirs: str) -> MergedText:
    """Merge by lines. Unlike in git, changes to neighbouring lines do not conflict."""
    old = base.split("\n")
    changes = [*_changes(old, mine, is_mine=True), *_changes(old, theirs, is_mine=False)]
    lines: list[str] = []
    done, has_conflict = 0, False
    for start, end, group in _overlapping(sorted(changes)):
        sides = [[each for each in group if each.is_mine is side] for side in (True, False)]
        versions = [_applied(old, start, end, side) for side in sides if side]
        lines += old[done:start]
        if versions[0] == versions[-1]:
            lines += versions[0]
        else:
            lines += [_MINE, *versions[0], _BETWEEN, *versions[1], _THEIRS]
            has_conflict = True
        done = end
    return MergedText("\n".join(lines + old[done:]), has_conflict)


def _changes(base: list[str], changed: str, *, is_mine: bool) -> Iterator[_LineChange]:
    lines = changed.split("\n")
    old = new = 0
    for same in Indel.opcodes(base, lines).as_matching_blocks():
        if (old, new) != (same.a, same.b):
            yield _LineChange(old, same.a, lines[new : same.b], is_mine)
        old, new = same.a + same.size, same.b + same.size


def _overlapping(changes: list[_LineChange]) -> list[tuple[int, int, list[_LineChange]]]:
    """Group sorted changes that share a line of the base, or that make the same insertion."""
    groups: list[tuple[int, int, list[_LineChange]]] = []
    for change in changes:
        start, end, group = groups[-1] if groups else (0, 0, [])
        if group and (change.start < end or change[:3] == group[-1][:3]):
            groups[-1] = start, max(end, change.end), [*group, change]
        else:
            groups.append((change.start, change.end, [change]))
    return groups


def _applied(base: list[str], start: int, end: int, changes: list[_LineChange]) -> list[str]:
    """The lines of the base from `start` to `end`, after one side's changes."""
    lines: list[str] = []
    for change in changes:
        lines += base[start : change.start] + change.lines
        start = change.end
    return lines + base[start:end]
