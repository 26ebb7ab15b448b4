"""Finds a note's headings, links and tags with the CommonMark parser that also renders it.

The parser decides which text is prose. Obsidian's wikilinks and tags, which CommonMark lacks, count
only there: not in code, in HTML or in the text of a link.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from pyromark import Markdown, Options

from memd.entries.links import WIKILINK, Targets, WikiLink, address_target, read_wikilink

EXTENSIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_GFM
)
_PARSER = Markdown(options=EXTENSIONS)

# A tag holds anything but spaces and punctuation, so emoji and combining marks are part of it.
_TAG_CHARACTER = (
    r"[^\s!-,.:-@\[-^`{-\xbf\u060c\u0964\u2000-\u200b\u200e-\u206f\u3000-\u303f\uff01-\uff20]"
)
_TAG = re.compile(rf"#(?<![^\s*_~|]#)({_TAG_CHARACTER}+)")
_COLOUR_VALUE = re.compile(r"(?<=: )#(?:[0-9a-fA-F]{3}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})")
_NUMBERS = re.compile(r"[\d/_-]+")
_LITERAL_ELEMENT = re.compile(r"(?i)<(/?)(?:a|code|kbd|pre|samp|script|style|tt)[\s>]")
_OPAQUE = frozenset({"CodeBlock", "Link", "Image"})
_TEXT_BLOCKS = frozenset({"Paragraph", "Item", "TableCell"})


class Heading(NamedTuple):
    """A heading as plain text, and the offset of its line."""

    level: int
    text: str
    start: int
    is_nested: bool  # it is inside a list or a quotation


class Tag(NamedTuple):
    """A `#tag` and its offsets."""

    name: str
    start: int
    end: int


@dataclass
class Outline:
    """The structure of a Markdown text. Offsets count characters."""

    text: str
    headings: list[Heading] = field(default_factory=list)
    addresses: list[str] = field(default_factory=list)  # the destinations of CommonMark links
    prose_bytes: list[Any] = field(default_factory=list)  # the parser's spans for `prose`

    @cached_property
    def prose(self) -> list[range]:
        """The unbroken runs of prose. Only notes with tags or wikilinks need them for indexing."""
        offset = _character_offsets(self.text)
        return [range(offset(span["start"]), offset(span["end"])) for span in self.prose_bytes]

    def prose_around(self, offset: int) -> range:
        """The unbroken run of prose that holds an offset. It is empty if none does."""
        number = bisect_right(self.prose, offset, key=attrgetter("start")) - 1
        return self.prose[number] if number >= 0 and offset in self.prose[number] else range(0)

    def wikilinks(self, *, label_first: bool = False) -> Iterator[tuple[re.Match[str], WikiLink]]:
        """Each wikilink in prose, paired with the match that gives its position."""
        for found in WIKILINK.finditer(self.text):
            in_prose = self.prose_around(found.start()) and self.prose_around(found.end() - 1)
            if in_prose and (link := read_wikilink(found[1], label_first=label_first)):
                yield found, link

    def links(self, *, label_first: bool = False) -> list[Targets]:
        """The links to other notes, without repeats."""
        found: list[Targets] = [(address_target(each),) for each in dict.fromkeys(self.addresses)]
        found += [link.targets for _, link in self.wikilinks(label_first=label_first)]
        return [targets for targets in dict.fromkeys(found) if targets[0]]

    def tags(self) -> Iterator[Tag]:
        """Obsidian's tags. An issue number is not one, nor is a colour after a colon."""
        text = self.text
        linked = {n for found, _ in self.wikilinks() for n in range(*found.span())}
        for start in (candidate.start() for candidate in _TAG.finditer(text)):
            prose = self.prose_around(start)
            is_apart = start == prose.start or text[start - 1].isspace()
            found = is_apart and start not in linked and _TAG.match(text, start, prose.stop)
            if not found or _NUMBERS.fullmatch(found[1]):
                continue
            if not _COLOUR_VALUE.fullmatch(text, *found.span()):
                yield Tag(found[1], *found.span())


def outline(text: str) -> Outline:
    """Parse `text`."""
    found = Outline(text)
    found.headings = list(_parse(found))
    return found


def headings(text: str) -> Iterator[Heading]:
    """The headings of `text`. It is parsed only as far as they are asked for."""
    return _parse(Outline(text))


def inline_tags(text: str) -> list[str]:
    """The names of the tags in `text`."""
    might_have_tags = any(not _NUMBERS.fullmatch(name) for name in _TAG.findall(text))
    return [tag.name for tag in outline(text).tags()] if might_have_tags else []


def unlinked(text: str) -> str:
    """`text` with each wikilink replaced by its label."""
    if "[[" not in text:
        return text
    return WIKILINK.sub(lambda found: link.label if (link := read_wikilink(found[1])) else "", text)


def _character_offsets(text: str) -> Callable[[int], int]:
    """A function that converts the parser's byte offsets, given in rising order, to characters."""
    if text.isascii():
        return int
    encoded = text.encode(errors="replace")
    bytes_read = characters_read = 0

    def offset(byte: int) -> int:
        nonlocal bytes_read, characters_read
        characters_read += len(encoded[bytes_read:byte].decode())
        bytes_read = byte
        return characters_read

    return offset


def _parse(found: Outline) -> Iterator[Heading]:
    """Yield the headings, and record the links and the prose in `found` on the way."""
    text, offset = found.text, _character_offsets(found.text)
    # A file that is being edited may hold bytes that are not UTF-8, which the parser refuses.
    valid = text.encode(errors="replace").decode()
    words: list[str] | None = None  # the text so far of the heading being read
    heading_start = opaque = literal = in_image = 0
    event: Any
    for event, span in _PARSER.events_with_range(valid, merge_text=True):
        if isinstance(event, str):  # a line break or a rule
            if words is not None:
                words.append(" ")
            continue
        kind, value = event.popitem()
        if kind == "Text":
            if words is not None and not in_image:
                words.append(value)
            if not (opaque or literal):
                found.prose_bytes.append(span)
        elif kind == "Start":
            if isinstance(value, dict):
                name, details = value.popitem()
                opaque += name in _OPAQUE
                in_image += name == "Image"
                if name == "Heading":
                    words, heading_start = [], offset(span["start"])
                elif name == "Link" and opaque == 1 and details["link_type"] != "Email":
                    found.addresses.append(details["dest_url"])
        elif kind == "End":
            if isinstance(value, str):
                if value in _OPAQUE:
                    opaque -= 1
                    in_image -= value == "Image"
                elif value in _TEXT_BLOCKS:
                    literal = 0
            elif words is not None:
                line = text.rfind("\n", 0, heading_start) + 1
                title = " ".join(unlinked("".join(words)).split())
                is_nested = bool(text[line:heading_start].strip())
                yield Heading(int(value["Heading"][1]), title, line, is_nested)
                words, literal = None, 0
        elif kind == "Code":
            if words is not None:
                words.append(value)
        elif kind == "InlineHtml" and (element := _LITERAL_ELEMENT.match(value)):
            literal = max(literal + (-1 if element[1] else 1), 0)
