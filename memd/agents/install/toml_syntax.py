"""Edits TOML and keeps its comments and order.

tomlkit counts a comment above a header as part of the table before, so it would drop that comment
with the table, or part it from its header. Tables are therefore cut and appended as lines.
"""

import re
import tomllib
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit

BLANK = ""

_HEADER = re.compile(r"^(?=[ \t]*\[.*\][ \t]*(?:#.*)?\r?$)", re.MULTILINE)


def load(text: str) -> object:
    """The data in `text`."""
    return tomllib.loads(text)


def put(text: str, path: tuple[str | int, ...], value: object) -> str:
    """Set the value at `path`."""
    if isinstance(value, dict):
        nested: Any = reduce(lambda inner, key: {key: inner}, reversed(path), value)
        rest = _without_tables(text, path)
        appended = (f"{rest}\n" if rest else "") + tomlkit.dumps(nested)
        with suppress(tomllib.TOMLDecodeError):  # a header cannot extend an inline table
            load(appended)
            return appended
    document: Any = tomlkit.parse(text)
    if len(path) == 1 and path[0] not in document:
        top = _HEADER.split(text)[0]
        end = _values_end(top) or (top.index("\n") + 1 if top.startswith("#:schema") else 0)
        separator = "\n" if end and text[end - 1] != "\n" else ""
        return text[:end] + separator + tomlkit.dumps({str(path[0]): value}) + text[end:]
    reduce(getitem, path[:-1], document)[path[-1]] = value
    return tomlkit.dumps(document)


def drop(text: str, path: tuple[str | int, ...]) -> str:
    """Remove the value at `path`."""
    document: Any = tomlkit.parse(_without_tables(text, path))
    with suppress(KeyError):  # it was nothing but tables
        del reduce(getitem, path[:-1], document)[path[-1]]
    return tomlkit.dumps(document)


def _without_tables(text: str, path: tuple[str | int, ...]) -> str:
    kept, *tables = _HEADER.split(text)
    for table in tables:
        if not _lies_under(table.partition("\n")[0], path):
            kept += table
        else:
            kept = kept.removesuffix("\n") if kept.endswith("\n\n") else kept
            kept += table[_values_end(table) :]
    return kept


def _lies_under(header: str, path: tuple[str | int, ...]) -> bool:
    try:
        table: Any = load(header.strip())
        reduce(getitem, path, table)
    except tomllib.TOMLDecodeError, KeyError, TypeError:
        return False
    return True


def _values_end(text: str) -> int:
    """Where the last line that is neither blank nor a comment ends."""
    lines = re.finditer(r"^[ \t]*[^#\s].*\n?", text, re.MULTILINE)
    return max((line.end() for line in lines), default=0)
