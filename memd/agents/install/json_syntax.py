"""Edits JSON, comments and trailing commas included, and leaves all other text as it is."""

import json
import re
from typing import Any, NamedTuple

BLANK = "{}\n"

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")
_PUNCTUATION = re.compile(r"[\s,:]*")
_COMMA = re.compile(r"\s*,")
_INDENT = re.compile(r"[ \t]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """Where a member of an object, or an item of an array, lies in the text."""

    key: str | int
    start: int
    value: int
    end: int


def load(text: str) -> object:
    """The data in `text`."""
    return json.loads(_strict(text))


def is_strict(text: str) -> bool:
    """Whether `text` does without comments and trailing commas."""
    return _strict(text) == text


def put(text: str, path: tuple[str | int, ...], value: object) -> str:
    """Set the value at `path`. A new key, or the index past the end, is added last."""
    opening, members, closing = _container(text, path[:-1])
    step = _indent_step(text)
    if old := _member(members, path[-1]):
        rendered = _render(value, step, _indent_at(text, old.start))
        return text[: old.value] + rendered + text[old.end :]

    label = f"{json.dumps(path[-1])}: " if isinstance(path[-1], str) else ""
    outer = _indent_at(text, opening)
    end = len(text[:closing].rstrip())  # past any comment on the last member
    if not members:
        indent = outer + step
        tail = text[end:] if "\n" in text[end:closing] else f"\n{outer}{text[closing:]}"
        return f"{text[:end]}\n{indent}{label}{_render(value, step, indent)}{tail}"

    last = members[-1]
    if "\n" in text[opening:closing]:
        indent = _indent_at(text, last.start)
        added = f"\n{indent}{label}{_render(value, step, indent)}"
    else:
        added = f" {label}{json.dumps(value, ensure_ascii=False)}"
    if _COMMA.match(_blank_out(_COMMENT, text), last.end):
        return f"{text[:end]}{added},{text[end:]}"
    return f"{text[: last.end]},{text[last.end : end]}{added}{text[end:]}"


def drop(text: str, path: tuple[str | int, ...]) -> str:
    """Remove the value at `path` with its key and one comma. Comments beside it stay."""
    opening, members, closing = _container(text, path[:-1])
    old = _member(members, path[-1])
    assert old
    bare = _blank_out(_COMMENT, text)
    before, after = text[: old.start], text[old.end :]
    if comma := _COMMA.match(bare, old.end):
        after = text[old.end : comma.end() - 1] + text[comma.end() :]
    elif len(members) > 1:
        at = bare.rindex(",", 0, old.start)
        before = text[:at] + text[at + 1 : old.start]
    elif not (text[opening + 1 : old.start] + text[old.end : closing]).strip():
        return text[: opening + 1] + text[closing:]
    # Unless a line end follows, the one before may be what closes a `//` comment.
    if after.lstrip(" \t").startswith(("\n", "\r")) or "\n" not in before[len(before.rstrip()) :]:
        return before.rstrip() + after
    return before + after.lstrip(" \t")


def _blank_out(pattern: re.Pattern[str], text: str) -> str:
    """Put spaces for what `pattern` finds outside strings, so that offsets stay the same."""
    return pattern.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def _strict(text: str) -> str:
    return _blank_out(_TRAILING_COMMA, _blank_out(_COMMENT, text))


def _container(text: str, path: tuple[str | int, ...]) -> tuple[int, list[_Member], int]:
    """The opening bracket, the members and the closing bracket of the value at `path`."""
    strict = _strict(text)
    opening = _skip(strict, 0)
    members, closing = _members(strict, opening)
    for key in path:
        member = _member(members, key)
        assert member
        opening = member.value
        members, closing = _members(strict, opening)
    return opening, members, closing


def _members(strict: str, opening: int) -> tuple[list[_Member], int]:
    members: list[_Member] = []
    start = _skip(strict, opening + 1)
    while strict[start] not in "]}":
        key: Any = len(members)
        value = start
        if strict[opening] == "{":
            key, colon = _DECODER.raw_decode(strict, start)
            value = _skip(strict, colon)
        _, end = _DECODER.raw_decode(strict, value)
        members.append(_Member(key, start, value, end))
        start = _skip(strict, end)
    return members, start


def _member(members: list[_Member], key: str | int) -> _Member | None:
    """The member with this key. If a key is repeated, the last counts, as for the agents."""
    return next((member for member in reversed(members) if member.key == key), None)


def _skip(strict: str, position: int) -> int:
    found = _PUNCTUATION.match(strict, position)
    return found.end() if found else position


def _indent_at(text: str, position: int) -> str:
    found = _INDENT.match(text, text.rfind("\n", 0, position) + 1)
    return found[0] if found else ""


def _indent_step(text: str) -> str:
    found = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return found[1] if found else "  "


def _render(value: object, step: str, indent: str) -> str:
    return json.dumps(value, indent=step, ensure_ascii=False).replace("\n", f"\n{indent}")
