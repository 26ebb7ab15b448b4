"""Cuts a body into passages, the unit that a snippet shows."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import accumulate, repeat
from operator import sub
from typing import NamedTuple

import msgspec

from memd.entries.model import Entry
from memd.entries.outline import Heading
from memd.index.text.analysis import analyse

_LONGEST_PASSAGE = 600
_SHORTEST_PASSAGE = 150
_LONGEST_HEADING = 200
_BREAKS = (("\n#", 1), ("\n\n", 2), ("\n", 1), (". ", 2), ("。", 1), (" ", 1))
# An image in a `data:` address, or the scene of an Excalidraw drawing.
_DATA = re.compile(
    r"(;base64,[\w+/=]{100,}+|## Drawing\n```(?:compressed-)?json\n(?:[^`\n].*+\n|\n)*+)"
)


class Snippet(NamedTuple):
    """A passage, with the heading above it and the number of lines of the body above it."""

    text: str
    heading: str = ""
    lines_above: int = 0
    terms: str = ""  # with a space on both sides of each


class Passages(msgspec.Struct, array_like=True):
    """The passages of a body."""

    ends: list[int]
    headings: list[str]  # for each passage, the heading that it starts with or falls under
    terms: list[str]  # for each passage, its terms with a space on both sides of each

    def counts(self, term: str) -> Iterable[tuple[int, int]]:
        """The number of each passage, and how often it holds a term."""
        return enumerate(map(str.count, self.terms, repeat(f" {term} ")))

    def snippets(self, body: str, first: int = 0) -> Iterator[Snippet]:
        """A snippet for each passage, starting at the passage with the number `first`."""
        start = self.ends[first - 1] if first else 0
        lines = body.count("\n", 0, start)
        for number in range(first, len(self.ends)):
            whole = body[start : self.ends[number]]
            text = "" if is_data(whole) else whole.strip()
            blank = whole.count("\n", 0, whole.find(text[:1]))
            yield Snippet(text, self.headings[number], lines + blank, self.terms[number])
            start, lines = self.ends[number], lines + whole.count("\n")


def best_passage(
    weights: Mapping[str, float], counts: Callable[[str], Iterable[tuple[int, int]]]
) -> int:
    """The number of the first passage that holds the most of the weighted terms."""
    scores: dict[int, float] = {}
    for term, weight in weights.items():
        for number, count in counts(term):
            if count:
                scores[number] = scores.get(number, 0) + weight * count / (count + 1.2)
    return max(sorted(scores), key=scores.__getitem__) if scores else 0


def analyse_entry(entry: Entry, headings: list[Heading]) -> tuple[Passages, str]:
    """An entry's passages, and all of its terms in the order in which phrases are matched."""
    heading = [entry.title, *entry.aliases, *entry.tags, *entry.projects, *entry.topics]
    texts = list(split(entry.body))
    parts = [analyse("" if is_data(text) else text) for text in texts]
    ends = list(accumulate(map(len, texts)))
    terms = [f" {words} {variants} " for words, variants in parts]
    whole = [analyse("\n".join(heading)), *parts, analyse(f"{entry.details}\n{entry.name}")]
    words, variants = zip(*whole, strict=True)
    return Passages(ends, _headings(headings, texts, ends), terms), " ".join(words + variants)


def split(body: str) -> Iterator[str]:
    """The passages of a body. Joined, they are the body again. Embedded data is never cut."""
    has_data = ";base64," in body or "## Drawing" in body  # far quicker than the pattern
    for part in _DATA.split(body) if has_data else [body]:
        yield from [part] if is_data(part) else _split_text(part)


def is_data(passage: str) -> bool:
    """Whether a passage is embedded data, which is neither searched nor shown."""
    return passage.startswith((";base64,", "## Drawing")) and _DATA.fullmatch(passage) is not None


def _split_text(body: str) -> Iterator[str]:
    start = 0
    while len(body) - start > _LONGEST_PASSAGE:
        low = start + _SHORTEST_PASSAGE
        end = high = start + _LONGEST_PASSAGE
        for mark, kept in _BREAKS:
            if (found := body.rfind(mark, low, high)) >= 0:
                end = found + kept
                break
        yield body[start:end]
        start = end
    yield body[start:]


def _headings(headings: list[Heading], passages: list[str], ends: list[int]) -> list[str]:
    starts = [each.start for each in headings]
    texts = ["", *(each.text[:_LONGEST_HEADING] for each in headings)]
    openings = map(sub, ends, map(len, map(str.lstrip, passages)), strict=False)
    return [texts[bisect_right(starts, opening)] for opening in openings]
