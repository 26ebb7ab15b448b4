"""Cuts a body into passages, the unit that a snippet shows."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import pairwise, repeat
from typing import NamedTuple

import msgspec

from memd.entries import markdown
from memd.entries.model import Entry
from memd.search.text.analysis import analyse

LONGEST_PASSAGE = 600
_SHORTEST_PASSAGE = 150
_LONGEST_HEADING = 200
_BREAKS = (("\n#", 1), ("\n\n", 2), ("\n", 1), (". ", 2), ("。", 1), (" ", 1))


class Passages(msgspec.Struct, array_like=True):
    """The passages of a body."""

    ends: list[int]
    headings: list[str]  # the one that each opens with, or else the last one above it
    terms: list[str]  # with a space on either side of each

    def span(self, number: int) -> tuple[int, int]:
        return self.ends[number - 1] if number else 0, self.ends[number]

    def best(self, weights: Mapping[str, float]) -> int:
        """The number of the passage that holds the most of the weighted terms."""
        if len(self.terms) == 1:
            return 0
        scores = [0.0] * len(self.terms)
        for term, weight in weights.items():
            for number, count in enumerate(map(str.count, self.terms, repeat(f" {term} "))):
                if count:
                    scores[number] += weight * count / (count + 1.2)
        return scores.index(max(scores))


class Snippet(NamedTuple):
    """A passage, with the heading above it and its line in the file."""

    text: str
    heading: str
    line: int


def analyse_entry(entry: Entry) -> tuple[Passages, str]:
    """An entry's passages, and all of its terms in the order in which phrases are matched."""
    heading = [entry.title, *entry.aliases, *entry.tags, *entry.projects, *entry.topics]
    ends = list(_ends(entry.body))
    parts = [analyse(entry.body[start:end]) for start, end in pairwise([0, *ends])]
    passages = Passages(
        ends, _headings(entry.body, ends), [f" {words} {variants} " for words, variants in parts]
    )
    whole = [analyse("\n".join(heading)), *parts, analyse(f"{entry.details}\n{entry.name}")]
    return passages, " ".join([words for words, _ in whole] + [variants for _, variants in whole])


def snippet(entry: Entry, passages: Passages, number: int) -> Snippet:
    """One passage of an entry, ready to show."""
    start, end = passages.span(number)
    text = entry.body[start:end].strip()
    start = entry.body.find(text[:1], start)
    return Snippet(text, passages.headings[number], entry.line + entry.body.count("\n", 0, start))


def _headings(body: str, ends: list[int]) -> list[str]:
    headings = list(markdown.headings(body))
    starts = [each.start for each in headings]
    texts = ["", *(each.text[:_LONGEST_HEADING] for each in headings)]
    openings = (end - len(body[start:end].lstrip()) for start, end in pairwise([0, *ends]))
    return [texts[bisect_right(starts, opening)] for opening in openings]


def _ends(body: str) -> Iterator[int]:
    start = 0
    while len(body) - start > LONGEST_PASSAGE:
        low, high = start + _SHORTEST_PASSAGE, start + LONGEST_PASSAGE
        start = high
        for mark, kept in _BREAKS:
            if (found := body.rfind(mark, low, high)) >= 0:
                start = found + kept
                break
        yield start
    yield len(body)
