"""Cuts a body into passages, the unit that a snippet shows."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import accumulate, repeat
from operator import sub
from typing import NamedTuple

import msgspec

from memd.entries import markdown
from memd.entries.model import Entry
from memd.index.text.analysis import analyse

_LONGEST_PASSAGE = 600
_SHORTEST_PASSAGE = 150
_LONGEST_HEADING = 200
_BREAKS = (("\n#", 1), ("\n\n", 2), ("\n", 1), (". ", 2), ("。", 1), (" ", 1))


class Snippet(NamedTuple):
    """A passage, with the heading above it and the number of lines of the body above it."""

    text: str
    heading: str
    lines_above: int


class Passages(msgspec.Struct, array_like=True):
    """The passages of a body."""

    ends: list[int]
    headings: list[str]  # the one that each opens with, or else the last one above it
    terms: list[str]  # with a space on either side of each

    def counts(self, term: str) -> Iterable[tuple[int, int]]:
        """The number of each passage, and how often it holds a term."""
        return enumerate(map(str.count, self.terms, repeat(f" {term} ")))

    def snippets(self, body: str, first: int = 0) -> Iterator[Snippet]:
        """The passages from the one numbered `first` on, ready to show."""
        start = self.ends[first - 1] if first else 0
        lines = body.count("\n", 0, start)
        for number in range(first, len(self.ends)):
            whole = body[start : self.ends[number]]
            text = whole.strip()
            blank = whole.count("\n", 0, whole.find(text[:1]))
            yield Snippet(text, self.headings[number], lines + blank)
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


def analyse_entry(entry: Entry) -> tuple[Passages, str]:
    """An entry's passages, and all of its terms in the order in which phrases are matched."""
    heading = [entry.title, *entry.aliases, *entry.tags, *entry.projects, *entry.topics]
    texts = list(split(entry.body))
    parts = list(map(analyse, texts))
    ends = list(accumulate(map(len, texts)))
    terms = [f" {words} {variants} " for words, variants in parts]
    whole = [analyse("\n".join(heading)), *parts, analyse(f"{entry.details}\n{entry.name}")]
    words, variants = zip(*whole, strict=True)
    return Passages(ends, _headings(entry.body, texts, ends), terms), " ".join(words + variants)


def split(body: str) -> Iterator[str]:
    """The passages of a body. Joined, they are the body again."""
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


def _headings(body: str, passages: list[str], ends: list[int]) -> list[str]:
    starts, texts = [], [""]
    for _, text, start in markdown.headings(body):
        starts.append(start)
        texts.append(text[:_LONGEST_HEADING])
    openings = map(sub, ends, map(len, map(str.lstrip, passages)), strict=False)
    return [texts[bisect_right(starts, opening)] for opening in openings]
