"""Reads and writes Claude Journal's entries: a header, the content, and a closing `---` rule."""

import re
from collections.abc import Iterator
from typing import NamedTuple

TYPES = ("insight", "failure", "decision", "preference", "todo")

_MARKER = r"(?:<{7}|={7}|>{7}|\|{7})(?: [^\r\n]*)?"
_HEADER = re.compile(
    r"^\ufeff?## \[(\d{4}-\d\d?-\d\d?[^\]\r\n]{0,30})\][ \t]+(\w[\w-]*)[ \t]*\r?$", re.MULTILINE
)
# Rules or conflict markers, and the blank lines between and below them.
_CLOSING = re.compile(rf"\n(?:(?:---|{_MARKER})\r?(?:\n|\Z)(?:[ \t\r]*\n)*+)++(?:[ \t\r]*\Z)?")
_HEADINGS = re.compile(r"(?:#{1,6} [^\n]*+\s*+)*+")
_BARE_RULE = re.compile(r"^---$", re.MULTILINE)
_ESCAPED_RULE = re.compile(r"^--- $", re.MULTILINE)
CONFLICT_MARKER = re.compile(r"^(?:<{7}|>{7}) ", re.MULTILINE)


class Block(NamedTuple):
    """One entry. `text[start:end]` is all of it, and `text[below_header:rule]` its content."""

    time: str
    type: str
    content: str
    start: int
    end: int
    below_header: int
    rule: int  # equal to `end` if the entry has no closing rule yet


def split_journal(text: str) -> Iterator[Block]:
    """Split a journal into entries. A header starts one only if a rule has closed the previous one.

    Text between that rule and the header, such as a heading that someone typed, is in no entry.
    """
    opened: re.Match[str] | None = None
    examined = 0
    for header in _HEADER.finditer(text):
        if opened is None:
            opened = header
        elif closings := list(_CLOSING.finditer(text, examined, header.start())):
            yield _block(text, opened, closings)
            opened = header
        examined = header.end()
    if opened is not None:
        yield _block(text, opened, list(_CLOSING.finditer(text, examined)))


def is_prose(between_entries: str) -> bool:
    """Whether the text between two entries holds anything other than headings and rules."""
    return not _HEADINGS.fullmatch(_CLOSING.sub("\n", between_entries).lstrip())


def format_block(time: str, kind: str, content: str) -> str:
    """The text of one entry, in a form that Claude Journal reads back whole."""
    return f"## [{time}] {kind}\n\n{escaped(content)}\n\n---\n"


def escaped(content: str) -> str:
    """Add a space to each `---` line, since Claude Journal would end the entry at a bare one."""
    return _BARE_RULE.sub("--- ", content.replace("\r\n", "\n").replace("\r", "\n"))


def _block(text: str, header: re.Match[str], closings: list[re.Match[str]]) -> Block:
    # The last rule closes the entry, unless there are only headings between it and another rule.
    while closings[1:] and _HEADINGS.fullmatch(text, closings[-2].end(), closings[-1].start()):
        closings.pop()
    rule, end = closings[-1].span() if closings else (len(text), len(text))
    content = text[header.end() : rule].replace("\r\n", "\n")
    content = _ESCAPED_RULE.sub("---", content).strip("\n").rstrip()
    return Block(header[1], header[2], content, header.start(), end, header.end(), rule)
