"""The few things that memd reads out of a note's prose: headings, tags and links."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from memd.entries.model import MAX_LIST_ITEMS

_SHORT_TITLE = 80
LONGEST_SLUG = 60

# Patterns that open with a newline are found far faster than ones that open with `^`.
_HEADING_OR_FENCE = re.compile(r"\n {0,3}(?:(#{1,6})[ \t]+([^\n]*)|(`{3,}+|~{3,}+)([^\n]*))")
_FENCED = re.compile(r"\n[ \t>]*+(`{3,}+(?![^\n]*`)|~{3,}+).*?(?:\n[ \t>]*+\1|\Z)", re.DOTALL)
_CODE_SPAN = re.compile(r"``[^\n]{1,500}?``|`[^`\n]*`")
_TAG = re.compile(r"#(?<!\S#)([\w/-]+)")
_WIKILINK = re.compile(r"\[\[([^\[\]|#\n]{1,300}+)[^\[\]\n]{0,300}+\]\]")
_NOTE_LINK = re.compile(r"\]\(([^\s():#]{1,300}\.md)(?:#[^\s)]{0,200})?\)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


class Heading(NamedTuple):
    """A `#` heading, and the offset of its line."""

    level: int
    text: str
    start: int


class Section(NamedTuple):
    """A second-level heading with what follows it, as offsets."""

    title: str
    start: int
    end: int


def headings(text: str) -> Iterator[Heading]:
    """The headings of `text`, less the comments in code blocks that look like one."""
    fence = ""
    for line in _HEADING_OR_FENCE.finditer("\n" + text):
        if fence:
            if line[3] and line[3].startswith(fence) and not line[4].strip():
                fence = ""
        elif line[3]:
            fence = "" if "`" in line[4] else line[3]
        else:
            title = line[2].strip()
            bare = title.rstrip("#")
            yield Heading(len(line[1]), bare.strip() if bare.endswith(" ") else title, line.start())


def first_heading(text: str, deepest: int) -> str:
    """The text of the first heading of level `deepest` or above."""
    return next((each.text for each in headings(text) if each.level <= deepest), "")


def sections(text: str) -> list[Section]:
    """The second-level sections of `text`."""
    tops = [each for each in headings(text) if each.level <= 2]
    ends = [each.start for each in tops[1:]] + [len(text)]
    return [
        Section(top.text, top.start, end)
        for top, end in zip(tops, ends, strict=False)
        if top.level == 2
    ]


def inline_tags(text: str) -> list[str]:
    """Obsidian's `#tags`. An issue number is none, and neither is anything in code."""
    if not _TAG.search(text):
        return []
    return [tag for tag in _TAG.findall(_prose(text)) if not tag.isdigit()][:MAX_LIST_ITEMS]


def linked_notes(text: str) -> list[str]:
    """The targets of wikilinks and of Markdown links to other notes."""
    targets = _NOTE_LINK.findall(text)
    if "[[" in text:
        targets += _WIKILINK.findall(_prose(text))
    cleaned = (target.replace("%20", " ").strip(" \\") for target in targets)
    return list(dict.fromkeys(filter(None, cleaned)))[:MAX_LIST_ITEMS]


def link_name(target: str) -> str:
    """What a link and its target have in common: the file name, less case and `.md`."""
    name = target.rpartition("/")[2].casefold().removesuffix(".md")
    return unicodedata.normalize("NFC", name)


def without_comments(text: str) -> str:
    """`text` less its HTML comments, with every line still at its number."""
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)


def opening_words(text: str, width: int = _SHORT_TITLE) -> str:
    """A title for text that has none: its first line, cut between words."""
    first = re.search(r"[^\s#>*-][^\n]*", text)
    return shorten(first[0], width) if first else ""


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


def _prose(text: str) -> str:
    return _CODE_SPAN.sub("`", _FENCED.sub("\n", "\n" + text))
