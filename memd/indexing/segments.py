"""Finds the part of a file of many entries that has changed, so that only it is parsed again."""

import zlib
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from memd.index.records import Segment

SEGMENT_BYTES = 64 * 1024


class Window(NamedTuple):
    """The bytes to parse, and the unchanged segments on either side of them."""

    start: int
    end: int
    above: Sequence[Segment]
    below: Sequence[Segment]


def changed_window(content: bytes, known: Sequence[Segment]) -> Window:
    """Compare a file with the segments that it had, from its start and from its end.

    The unchanged segment next to a change is parsed too, as its entry may now reach further.
    """
    view = memoryview(content)
    start, end, first, last = 0, len(content), 0, len(known)
    while first < last and _holds(view[start:end][: known[first].size], known[first]):
        start, first = start + known[first].size, first + 1
    while first < last - 1 and _holds(view[start:end][-known[last - 1].size :], known[last - 1]):
        end, last = end - known[last - 1].size, last - 1
    above, below = known[: max(first - 1, 0)], known[last + 1 :]
    return Window(_size(above), len(content) - _size(below), above, below)


def segments_of(content: bytes, window: Window, resume_at: Callable[[bytes], int]) -> list[Segment]:
    """Cut a file into segments, each of which starts with an entry. The last one may still grow."""
    start = window.start - _size(window.above[-1:])  # or every append would leave a segment
    piece = content[start : window.end]
    cuts = {0, len(piece), 0 if window.below else resume_at(piece)}
    for offset in range(0, len(piece) - SEGMENT_BYTES, SEGMENT_BYTES):
        if cut := resume_at(piece[offset : offset + SEGMENT_BYTES]):
            cuts.add(offset + cut)
    parts = (piece[a:z] for a, z in pairwise(sorted(cuts)))
    made = [Segment(len(part), len(part.splitlines()), zlib.crc32(part)) for part in parts]
    return [*window.above[:-1], *made, *window.below]


def line_count(segments: Sequence[Segment]) -> int:
    """How many lines these segments hold."""
    return sum(each.lines for each in segments)


def _size(segments: Sequence[Segment]) -> int:
    return sum(each.size for each in segments)


def _holds(part: memoryview, segment: Segment) -> bool:
    return len(part) == segment.size and zlib.crc32(part) == segment.checksum
