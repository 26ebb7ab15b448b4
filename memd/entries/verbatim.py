"""Applies an edit of a note's displayed text to its file, and keeps the bytes that did not change.

memd shows text without a byte order mark, with LF line ends, and with U+FFFD for bytes that are
not UTF-8. A file's *own* text is as it is on disk, with a surrogate for each such byte.
"""

import re
from difflib import SequenceMatcher
from itertools import zip_longest

from memd.errors import InvalidError

BOM = "\ufeff"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n?|\n")
_UNDECODED = re.compile("[\udc80-\udcff]+")
_REPLACED = re.compile("\ufffd+")


def shown(own: str) -> str:
    """A file's own text as memd shows it."""
    return plain_text(_UNDECODED.sub(_replaced, own))


def plain_text(own: str) -> str:
    """A file's own text without a byte order mark, and with LF line ends."""
    return own.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")


def like(own: str, addition: str) -> str:
    """`addition`, with the line ends that the first line of `own` has."""
    line_end = _LINE_END.search(own)
    return addition.replace("\n", line_end[0]) if line_end else addition


def carry_over(own: str, changed: str) -> str:
    """Apply to `own` the change that turned `shown(own)` into `changed`."""
    bom = BOM if own.startswith(BOM) else ""
    own = own.removeprefix(bom)
    text = shown(own)
    if like(own, text) == own:
        return bom + like(own, changed)
    lines, old, new = _LINE.findall(own), _LINE.findall(text), _LINE.findall(changed)
    above = _shared(old, new)
    below = _shared(old[above:][::-1], new[above:][::-1])
    middle = lines[above : len(old) - below]
    old, new = old[above : len(old) - below], new[above : len(new) - below]
    result = lines[:above]
    for verb, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if verb == "equal":
            result += middle[start:end]
            continue
        for was, line in zip_longest(middle[start:end], new[new_start:new_end], fillvalue=""):
            result.append(like(was + own[:4096], line))
        count = max(end - start, new_end - new_start)
        result[-count:] = [_with_undecoded("".join(middle[start:end]), "".join(result[-count:]))]
    return bom + "".join(result + lines[len(lines) - below :])


def _with_undecoded(own: str, changed: str) -> str:
    """Put the bytes of `own` that are not UTF-8 back where `changed` still shows U+FFFD."""
    runs, places = _UNDECODED.findall(own), _REPLACED.findall(changed)
    if not runs or not places:
        return changed
    if len(set(runs)) == 1:
        runs = runs[:1] * len(places)
    if [shown(run) for run in runs] != places:
        raise InvalidError(
            "a line that you changed holds bytes that are not UTF-8, shown as \ufffd. "
            "Type those characters again, or save the file as UTF-8 first."
        )
    remaining = iter(runs)
    return _REPLACED.sub(lambda _: next(remaining), changed)


def _replaced(undecoded: re.Match[str]) -> str:
    return undecoded[0].encode(errors="surrogateescape").decode(errors="replace")


def _shared(one: list[str], other: list[str]) -> int:
    """How many lines two lists start with in common."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((count for count, (a, b) in pairs if a != b), min(len(one), len(other)))
