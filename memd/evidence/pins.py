"""Pins a citation to the code as it stands, and finds those lines again later. No I/O."""

import re
import zlib
from array import array
from bisect import bisect_right
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import NamedTuple

import msgspec

from memd.entries.citations import Citation
from memd.entries.redaction import REDACTED, redact
from memd.evidence.claims import Drift

_MAX_LINES = 30_000  # aligning two versions needs one bit of memory for each pair of lines
_MAX_QUOTED_BYTES = 8_000
_MAX_DIFF_LINES = 24
_MAX_DIFF_WIDTH = 200
_DISTINCTIVE_LINES = 3
_DISTINCTIVE_CHARS = 20  # less code than this may turn up in another file by chance
_CHECKSUM_BYTES = 4
_NOT_QUOTED = "…"
# In these files any line may be a secret, with nothing on the line to show it.
_SECRET_FILE = re.compile(r"(?:^|/)\.(?:env|netrc|npmrc|pgpass|pypirc)[^/]*$|\.(?:env|key|pem)$")


class Pin(msgspec.Struct, frozen=True):
    """A citation with a record of its file. Without checksums, only existence is checked."""

    citation: str
    path: str  # relative to the checkout
    start: int = 0  # the cited lines, as a slice
    stop: int = 0
    checksums: bytes = b""  # of every line in the file
    quoted: tuple[str, ...] = ()  # the first of the cited lines, redacted
    displaced: bool = False  # the code had already left the place that the citation names


class _Hunk(NamedTuple):
    """A range of lines in the old file, and the range that replaced it in the new one."""

    old: range
    new: range


def pin(citation: Citation, path: str, content: bytes | None) -> Pin:
    """Pin `citation` to a file with this content, which is None if it was not read."""
    lines = _lines(content)
    if content is None or citation.start is None or citation.start > len(lines):
        return Pin(str(citation), path)
    start, stop = citation.start - 1, min(citation.end or citation.start, len(lines))
    quoted = _quote(lines[start:stop]) if _quotable(path, content) else ()
    return Pin(str(citation), path, start, stop, _checksums(lines), quoted)


def compare(pinned: Pin, path: str, content: bytes | None) -> Drift | None:
    """How the file, which is now at `path`, has drifted from the pin."""
    lines = _lines(content)
    cited = range(pinned.start, pinned.stop)
    if not pinned.checksums or content is None or (content.strip() and not lines):
        return _moved(pinned, path, cited)
    checksums = _checksums(lines)
    if _holds(pinned, checksums, pinned.start):
        return _moved(pinned, path, cited)
    hunks, guesses = _align(pinned, checksums)
    if (start := _find(pinned, checksums, hunks, guesses)) is not None:
        return _moved(pinned, path, range(start, start + len(cited)))

    diff = _diff(pinned, hunks, lines if _quotable(path, content) else [])
    shown = [*islice(diff, _MAX_DIFF_LINES), *(_NOT_QUOTED for _ in islice(diff, 1))]
    now = _place(pinned, path, _remains(pinned, hunks) or cited)
    return Drift(pinned.citation, "changed", now, "\n".join(shown))


def marker(pinned: Pin) -> str:
    """The cited line by which to search other files, or "" if the lines say too little."""
    lines = [
        line.strip() for line in pinned.quoted if REDACTED not in line and "\ufffd" not in line
    ]
    return max(lines, key=len) if sum(map(len, lines)) >= _DISTINCTIVE_CHARS else ""


def has_left(pinned: Pin, content: bytes | None) -> bool:
    """Whether the pin's marker is missing from this content."""
    return marker(pinned).encode() not in (content or b"")


def find_lines(pinned: Pin, content: bytes | None) -> range | None:
    """Where another file has all the cited lines, unchanged."""
    offset = -1 if has_left(pinned, content) else _checksums(_lines(content)).find(_cited(pinned))
    start = offset // _CHECKSUM_BYTES
    return range(start, start + pinned.stop - pinned.start) if offset >= 0 else None


def moved_to(pinned: Pin, path: str, content: bytes | None) -> Drift | None:
    """The drift of lines that are now in the file at `path`. None if they are not there."""
    lines = find_lines(pinned, content)
    return _moved(pinned, path, lines) if lines else None


def _moved(pinned: Pin, path: str, lines: range) -> Drift | None:
    now = _place(pinned, path, lines)
    return Drift(pinned.citation, "moved", now) if now else None


def _place(pinned: Pin, path: str, lines: range) -> str | None:
    """A citation of these lines, unless they are the ones cited already."""
    if path == pinned.path and lines == range(pinned.start, pinned.stop) and not pinned.displaced:
        return None
    place = str(Citation(path, lines.start + 1, lines.stop) if lines else Citation(path))
    return None if place == pinned.citation else place


def _remains(pinned: Pin, hunks: list[_Hunk]) -> range:
    """The lines of the new file that replaced the cited ones."""
    first, last = hunks[0], hunks[-1]
    start = first.new.start - (first.old.start - pinned.start)
    return range(start, last.new.stop + (pinned.stop - last.old.stop))


def _lines(content: bytes | None) -> list[bytes]:
    """The lines of a text file. A binary or a very long one has none."""
    if content is None or b"\0" in content or content.count(b"\n") > _MAX_LINES:
        return []
    return content.removeprefix(BOM_UTF8).splitlines()[:_MAX_LINES]


def _checksums(lines: list[bytes]) -> bytes:
    return array("I", map(zlib.crc32, map(bytes.rstrip, lines))).tobytes()


def _cited(pinned: Pin) -> bytes:
    return pinned.checksums[pinned.start * _CHECKSUM_BYTES : pinned.stop * _CHECKSUM_BYTES]


def _holds(pinned: Pin, checksums: bytes, start: int) -> bool:
    return start >= 0 and checksums.startswith(_cited(pinned), start * _CHECKSUM_BYTES)


def _align(pinned: Pin, checksums: bytes) -> tuple[list[_Hunk], list[int]]:
    """The hunks that touch the cited lines, and the start that each unchanged run implies."""
    # On long, repetitive files `difflib` takes seconds, and misses many of the unchanged lines.
    from rapidfuzz.distance import Indel

    opcodes = Indel.opcodes(array("I", pinned.checksums).tolist(), array("I", checksums).tolist())
    hunks, guesses = [], []
    old = new = 0
    for same in opcodes.as_matching_blocks():
        if (old, new) != (same.a, same.b) and old < pinned.stop and same.a > pinned.start:
            cited = range(max(old, pinned.start), min(same.a, pinned.stop))
            # If the hunk extends past the citation, keep the new lines at the cited offsets.
            stop = cited.stop - old if same.a > pinned.stop else None
            hunks.append(_Hunk(cited, range(new, same.b)[cited.start - old : stop]))
        old, new = same.a + same.size, same.b + same.size
        if same.a < pinned.stop and old > pinned.start:
            guesses.append(pinned.start + same.b - same.a)
    return hunks, guesses


def _find(pinned: Pin, checksums: bytes, hunks: list[_Hunk], guesses: list[int]) -> int | None:
    """Where the cited lines start now, or None if they changed, even if a copy is elsewhere."""
    for guess in guesses:
        if _holds(pinned, checksums, guess):
            return guess
    cited = _cited(pinned)
    if checksums.count(cited) < pinned.checksums.count(cited):
        return None
    if pinned.stop - pinned.start < _DISTINCTIVE_LINES and any(hunk.new for hunk in hunks):
        return None
    return checksums.find(cited) // _CHECKSUM_BYTES


def _diff(pinned: Pin, hunks: list[_Hunk], lines: list[bytes]) -> Iterator[str]:
    for old, new in hunks:
        yield f"@@ -{_span(old)} +{_span(new)} @@"
        yield from _side("-", pinned.quoted[old.start - pinned.start :], len(old))
        yield from _side("+", _quote(lines[new.start : new.stop]), len(new))


def _span(lines: range) -> str:
    return f"{lines.start + bool(lines)},{len(lines)}"


def _side(sign: str, quoted: tuple[str, ...], count: int) -> Iterator[str]:
    """One side of a hunk, cut so that there is room for the other."""
    shown = quoted[: min(count, _MAX_DIFF_LINES // 2 - 2)]
    yield from (sign + line for line in shown)
    if len(shown) < count:
        yield sign + _NOT_QUOTED


def _quotable(path: str, content: bytes) -> bool:
    return not _SECRET_FILE.search(path) and b"PRIVATE KEY" not in content


def _quote(lines: list[bytes]) -> tuple[str, ...]:
    """As many of the first `lines` as fit the limit, redacted and cut to width."""
    kept = bisect_right(list(accumulate(map(len, lines))), _MAX_QUOTED_BYTES)
    text, _ = redact(b"\n".join(lines[:kept]).decode(errors="replace"))
    quoted = tuple(line[:_MAX_DIFF_WIDTH] for line in text.split("\n"))
    return quoted if len(quoted) == kept else ()  # redaction merged lines, so quote none
