"""Sections, titles and short forms of Markdown text."""

import re
import unicodedata
from typing import NamedTuple

from memd.entries.outline import headings

_SHORT_TITLE = 80
LONGEST_SLUG = 60

_SECOND_LEVEL_OR_ABOVE = re.compile(r" {0,3}#{1,2}(?!\S)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


class Section(NamedTuple):
    """A second-level heading with what follows it, as offsets."""

    title: str
    start: int
    end: int


def first_heading(text: str, deepest: int) -> str:
    """The text of the first heading of level `deepest` or above, outside lists and quotations."""
    tops = (each for each in headings(text) if each.level <= deepest and not each.is_nested)
    return next((each.text for each in tops), "")


def sections(text: str) -> list[Section]:
    """The `##` sections of `text`, which may be a whole file with its frontmatter."""
    tops = [each for each in headings(text) if _SECOND_LEVEL_OR_ABOVE.match(text, each.start)]
    ends = [each.start for each in tops[1:]] + [len(text)]
    return [
        Section(top.text, top.start, end)
        for top, end in zip(tops, ends, strict=False)
        if top.level == 2
    ]


def without_comments(text: str) -> str:
    """Remove the HTML comments from `text`, but keep their newlines so that line numbers hold."""
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)


def opening_words(text: str) -> str:
    """A title for text that has none: its first line, cut between words."""
    first = re.search(r"[^\s#>*-][^\n]*", text)
    return shorten(first[0], _SHORT_TITLE) if first else ""


def shorten(text: str, width: int) -> str:
    """`text` on one line of at most `width` characters."""
    line = " ".join(text[: width * 8].split())
    if len(line) <= width:
        return line
    cut = line.rfind(" ", width // 2, width)
    return line[: cut if cut > 0 else width - 1] + "…"


def slug(title: str, most_words: int | None = None) -> str:
    """Lower-case ASCII words joined by hyphens, safe as a file name anywhere."""
    plain = unicodedata.normalize("NFKD", title.casefold()).encode("ascii", "ignore").decode()
    words = re.findall(r"[a-z0-9]+", plain.replace("'", ""))[:most_words]
    return "-".join(words)[:LONGEST_SLUG].rstrip("-") or "entry"
