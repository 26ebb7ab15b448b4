"""Merges journals by whole entries. A merge by lines would join entries that share lines."""

import heapq
import re
from collections import Counter
from typing import NamedTuple

from memd.entries.journal import format_block, split_journal
from memd.entries.verbatim import BOM

_CLOSED = re.compile(r"\n---\r?\n[\r\n]*\Z")


class MergedJournal(NamedTuple):
    """`conflicts` has the time of each entry that the two sides changed in different ways."""

    content: bytes
    conflicts: list[str]


class JournalPart(NamedTuple):
    """An entry as it is written, or text outside any entry, which has no `time`."""

    time: str
    text: bytes

    @property
    def words(self) -> tuple[bytes, ...]:
        """The text without its spacing, which an editor may change on saving."""
        return tuple(self.text.split())


class _Key(NamedTuple):
    """What identifies an entry. Text between entries has only `content` and `repeat`."""

    time: str
    type: str
    content: str
    repeat: int


class _Journal(NamedTuple):
    bom: str
    preamble: str
    entries: dict[_Key, str]
    times: dict[_Key, str]  # for sorting; text between entries has the time of the entry above


def journal_parts(content: bytes) -> list[JournalPart]:
    """Split a journal into parts that, joined, give `content` again."""
    text = content.decode(errors="surrogateescape")
    spans, position = [], 0
    for block in split_journal(text):
        start = block.start + text.startswith(BOM, block.start)
        spans += [("", position, start), (block.time, start, block.end)]
        position = block.end
    return [
        JournalPart(time, text[start:end].encode(errors="surrogateescape"))
        for time, start, end in (*spans, ("", position, len(text)))
        if start < end
    ]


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
    times = there.times | here.times
    entries = [texts[key] for key in heapq.merge(kept, arrived, key=times.__getitem__)]
    text = here.bom + _merge_preamble(old.preamble, here.preamble, there.preamble)
    changed_by_both = {key.time for key in old.entries if key.time and key not in texts}
    conflicts = changed_by_both & {key.time for key in added_here ^ added_there}
    content = (text + "".join(entries)).encode(errors="surrogateescape")
    return MergedJournal(content, sorted(conflicts))


def _parse(content: bytes) -> _Journal:
    whole = content.decode(errors="surrogateescape")
    text = whole.removeprefix(BOM)
    blocks = list(split_journal(text))
    repeats: Counter[tuple[str, str, str]] = Counter()
    entries, times = {}, {}
    ends = [block.start for block in blocks[1:]] + [len(text)]
    for block, end in zip(blocks, ends, strict=False):
        entry = block.time, block.type, block.content
        written, below = text[block.start : block.end], text[block.end : end]
        parts = {entry: written if _CLOSED.search(written) else format_block(*entry)}
        if below.strip():
            parts["", "", below.strip()] = below.removesuffix("\n") + "\n"
        else:
            parts[entry] += below
        for identity, part in parts.items():
            repeats[identity] += 1
            key = _Key(*identity, repeats[identity])
            entries[key], times[key] = part, block.time
    preamble = text[: blocks[0].start] if blocks else text
    return _Journal(BOM if whole != text else "", preamble, entries, times)


def _merge_preamble(base: str, ours: str, theirs: str) -> str:
    """Merge the text above the first entry, such as a heading that someone typed."""
    changed = [text for text in dict.fromkeys((ours, theirs)) if text != base] or [base]
    return "".join(text.removesuffix("\n") + "\n" for text in changed if text)
