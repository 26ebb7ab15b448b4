"""Edits TOML and keeps its comments and order."""

import tomllib
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit

BLANK = ""


def load(text: str) -> object:
    """The data in `text`."""
    return tomllib.loads(text)


def put(text: str, path: tuple[str | int, ...], value: object) -> str:
    """Set the value at `path`."""
    document, table = _open(text, path)
    table[path[-1]] = value
    return tomlkit.dumps(document)


def drop(text: str, path: tuple[str | int, ...]) -> str:
    """Remove the value at `path`."""
    document, table = _open(text, path)
    del table[path[-1]]
    return tomlkit.dumps(document)


def _open(text: str, path: tuple[str | int, ...]) -> tuple[tomlkit.TOMLDocument, Any]:
    document: Any = tomlkit.parse(text)
    return document, reduce(getitem, path[:-1], document)
