"""The text of a Claude Journal file: many entries, each a header, content and a rule."""

import re
from collections.abc import Iterator
from typing import NamedTuple

TYPES = ("insight", "failure", "decision", "preference", "todo")

_MARKER = r"(?:<{7}|={7}|>{7}|\|{7})(?: [^\r\n]*)?"
_HEADER = re.compile(
    r"^\ufeff?## \[(\d{4}-\d\d?-\d\d?[^\]\r\n]{0,30})\][ \t]+(\w[\w-]*)[ \t]*\r?$", re.MULTILINE
)
_CLOSING_LINE = re.compile(rf"(?:---|{_MARKER})\r?")
_BARE_RULE = re.compile(r"^---$", re.MULTILINE)
_ESCAPED_RULE = re.compile(r"^--- $", re.MULTILINE)
CONFLICT_MARKER = re.compile(r"^(?:<{7}|>{7}) ", re.MULTILINE)


class Block(NamedTuple):
    """One entry. `text[start:end]` is all of it, closing rule included."""

    time: str
    type: str
    content: str
    start: int
    end: int


def split_journal(text: str) -> Iterator[Block]:
    """Cut a journal into entries. A header opens one only below a rule or a conflict marker."""
    opened: re.Match[str] | None = None
    examined = 0
    for header in _HEADER.finditer(text):
        above = text[examined : header.start()]
        examined = header.start()
        if opened is None:
            opened = header
        elif _without_closing(above) != above:
            yield _block(text, opened, header.start())
            opened = header
    if opened is not None:
        yield _block(text, opened, len(text))


def format_block(time: str, kind: str, content: str) -> str:
    """The text of one entry, in a form that Claude Journal reads back whole."""
    lines = content.replace("\r\n", "\n").replace("\r", "\n")
    # Claude Journal cuts the file at every bare rule. A trailing space renders the same.
    return f"## [{time}] {kind}\n\n{_BARE_RULE.sub('--- ', lines)}\n\n---\n"


def _block(text: str, header: re.Match[str], end: int) -> Block:
    content = _without_closing(text[header.end() : end]).replace("\r\n", "\n")
    content = _ESCAPED_RULE.sub("---", content).strip("\n")
    return Block(header[1], header[2], content.rstrip(), header.start(), end)


def _without_closing(text: str) -> str:
    """Drop the rule, and any conflict markers, from the end of an entry's text."""
    lines = text.split("\n")
    kept = len(lines)
    for number in reversed(range(len(lines))):
        if _CLOSING_LINE.fullmatch(lines[number]):
            kept = number
        elif lines[number].strip():
            break
    return "\n".join(lines[:kept])
