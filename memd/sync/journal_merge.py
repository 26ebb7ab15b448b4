"""Merges journals by whole entries. A merge by lines would fuse those that end alike."""

import heapq
import re
from collections import Counter
from typing import NamedTuple

from memd.entries.journal import format_block, split_journal

_BOM = "\ufeff"
_CLOSED = re.compile(r"\n---\r?\n[\r\n]*\Z")


class MergedJournal(NamedTuple):
    """`conflicts` has the time of each entry that the two sides changed in different ways."""

    content: bytes
    conflicts: list[str]


class _Key(NamedTuple):
    time: str
    type: str
    content: str
    repeat: int


class _Journal(NamedTuple):
    bom: str
    preamble: str
    entries: dict[_Key, str]


def merge_journal(base: bytes, ours: bytes, theirs: bytes) -> MergedJournal:
    """Keep what either side added and drop what either removed. An edit counts as both."""
    if ours == base:
        return MergedJournal(theirs, [])
    old, here, there = _parse(base), _parse(ours), _parse(theirs)
    added_here = here.entries.keys() - old.entries.keys()
    added_there = there.entries.keys() - old.entries.keys()
    kept = [key for key in here.entries if key in there.entries or key in added_here]
    arrived = [key for key in there.entries if key in added_there and key not in added_here]
    texts = there.entries | here.entries
    entries = [texts[key] for key in heapq.merge(kept, arrived, key=lambda key: key.time)]
    text = here.bom + _merge_preamble(old.preamble, here.preamble, there.preamble)
    changed_by_both = {key.time for key in old.entries if key not in texts}
    conflicts = changed_by_both & {key.time for key in added_here ^ added_there}
    content = (text + "".join(entries)).encode(errors="surrogateescape")
    return MergedJournal(content, sorted(conflicts))


def _parse(content: bytes) -> _Journal:
    whole = content.decode(errors="surrogateescape")
    text = whole.removeprefix(_BOM)
    blocks = list(split_journal(text))
    repeats: Counter[tuple[str, str, str]] = Counter()
    entries = {}
    for block in blocks:
        entry = block.time, block.type, block.content
        repeats[entry] += 1
        written = text[block.start : block.end]
        closed = written if _CLOSED.search(written) else format_block(*entry)
        entries[_Key(*entry, repeats[entry])] = closed
    preamble = text[: blocks[0].start] if blocks else text
    return _Journal(_BOM if whole != text else "", preamble, entries)


def _merge_preamble(base: str, ours: str, theirs: str) -> str:
    """Merge the text above the first entry, such as a heading that someone typed."""
    changed = [text for text in dict.fromkeys((ours, theirs)) if text != base] or [base]
    return "".join(text.removesuffix("\n") + "\n" for text in changed if text)
