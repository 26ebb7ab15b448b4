"""A file that an agent reads, as data that can be changed without disturbing the rest of it."""

from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any, Literal, Protocol

import msgspec

from memd.agents.install import json_syntax, toml_syntax, yaml_syntax
from memd.entries.verbatim import BOM

Form = Literal["json", "toml", "yaml", "text", "generated"]
Trail = tuple[str | int, ...]
"""The keys and indexes that lead to one value."""

EACH = "*"


class Slot(msgspec.Struct, frozen=True):
    """Where a setting goes. `EACH` means any item, and no keys mean the whole file."""

    keys: tuple[str, ...] = ()
    matcher: str | None = None
    """For a hook, the matcher that its group must have."""


class Document(Protocol):
    """What installing needs of a file. Each method raises ValueError if the file does not fit."""

    def find(self, place: Slot) -> list[tuple[Trail, Any]]:
        """Every value at `place`."""

    def place_of(self, trail: Trail) -> Slot:
        """Where the value at `trail` would have to be added again."""

    def add(self, place: Slot, value: object) -> None:
        """Add a value, and whatever must enclose it."""

    def put(self, trail: Trail, value: object) -> None:
        """Replace a value."""

    def drop(self, trail: Trail) -> None:
        """Remove a value, and each container that is left empty and was not in the original."""

    def content(self) -> bytes | None:
        """The file as it should now be; None if there should be none."""


def parse(form: Form, content: bytes | None, original: bytes | None) -> Document:
    """Open `content`. `original` is the file as it was without memd; None means no file."""
    if form in ("text", "generated"):
        return _Text(content, opaque=form == "generated")
    syntaxes: dict[str, _Syntax] = {"json": json_syntax, "toml": toml_syntax, "yaml": yaml_syntax}
    return _Settings(syntaxes[form], content, original)


class _Syntax(Protocol):
    BLANK: str

    def load(self, text: str) -> Any: ...
    def put(self, text: str, path: Trail, value: object) -> str: ...
    def drop(self, text: str, path: Trail) -> str: ...


class _Text:
    """A file that is one value. An opaque one counts as empty, whatever is written to it."""

    def __init__(self, content: bytes | None, *, opaque: bool) -> None:
        self._text = None if content is None else content.decode()
        self._opaque = opaque

    def find(self, _place: Slot) -> list[tuple[Trail, Any]]:
        return [] if self._text is None else [((), "" if self._opaque else self._text)]

    def place_of(self, _trail: Trail) -> Slot:
        return Slot()

    def put(self, _where: Trail | Slot, value: object) -> None:
        self._text = str(value)

    add = put

    def drop(self, _trail: Trail) -> None:
        self._text = None

    def content(self) -> bytes | None:
        return None if self._text is None else self._text.encode()


class _Settings:
    """A file of nested settings."""

    def __init__(self, syntax: _Syntax, content: bytes | None, original: bytes | None) -> None:
        text = (content or b"").decode()
        self._syntax, self._content, self._original = syntax, content, original
        self._bom = BOM if text.startswith(BOM) else ""
        self._newline = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
        self._text = self._unchanged = self._plain(content)
        self._data: Any = syntax.load(self._text)
        if not isinstance(self._data, dict):
            raise ValueError("it does not hold settings by name")

    def find(self, place: Slot) -> list[tuple[Trail, Any]]:
        return list(_walk(self._data, place.keys))

    def place_of(self, trail: Trail) -> Slot:
        keys = tuple(EACH if isinstance(key, int) else key for key in trail)
        return Slot(keys, _at(self._data, trail[:-2]).get("matcher") if _is_hook(keys) else None)

    def add(self, place: Slot, value: object) -> None:
        keys, depth = place.keys, 0
        if _is_hook(keys):
            matcher = {"matcher": place.matcher} if place.matcher else {}
            keys, value = keys[:-2], {**matcher, "hooks": [value]}
        while True:
            node = _at(self._data, keys[:depth])
            if not isinstance(node, list if keys[depth] == EACH else dict):
                raise ValueError(f"`{'.'.join(keys[:depth])}` holds the wrong kind of value")
            if keys[depth] == EACH or keys[depth] not in node:
                break
            depth += 1
        for key in reversed(keys[depth + 1 :]):
            value = [value] if key == EACH else {key: value}
        self.put((*keys[:depth], len(node) if keys[depth] == EACH else keys[depth]), value)

    def put(self, trail: Trail, value: object) -> None:
        parent = _at(self._data, trail[:-1])
        if trail[-1] == len(parent):
            parent.append(None)
        parent[trail[-1]] = value
        self._accept(self._syntax.put(self._text, trail, value))

    def drop(self, trail: Trail) -> None:
        if _is_hook(self.place_of(trail).keys) and len(_at(self._data, trail[:-1])) == 1:
            trail = trail[:-2]  # a group without hooks means nothing
        original = self._syntax.load(self._plain(self._original))
        while len(trail) > 1 and len(_at(self._data, trail[:-1])) == 1:
            if any(_walk(original, self.place_of(trail[:-1]).keys)):
                break
            trail = trail[:-1]
        del _at(self._data, trail[:-1])[trail[-1]]
        self._accept(self._syntax.drop(self._text, trail))

    def content(self) -> bytes | None:
        if self._text == self._unchanged:
            return self._content
        if self._original is None and self._text.strip() == self._syntax.BLANK.strip():
            return None
        return (self._bom + self._text.replace("\n", self._newline)).encode()

    def _plain(self, content: bytes | None) -> str:
        text = (content or b"").decode("utf-8-sig").replace(self._newline, "\n")
        return text if text.strip() else self._syntax.BLANK

    def _accept(self, text: str) -> None:
        """Take the edited text only if it says exactly what was meant."""
        data = self._syntax.load(text)
        if data != self._data and _pruned(data) != _pruned(self._data):
            raise ValueError("it is laid out in a way that memd cannot edit safely")
        self._text, self._data = text, data


def _is_hook(keys: tuple[str, ...]) -> bool:
    return keys[-3:] == (EACH, "hooks", EACH)


def _pruned(data: object) -> object:
    """`data` without empty tables, which TOML leaves out when their last subtable goes."""
    if not isinstance(data, dict):
        return data
    return {key: kept for key, value in data.items() if (kept := _pruned(value)) != {}}


def _at(data: Any, trail: Trail) -> Any:
    return reduce(getitem, trail, data)


def _walk(node: object, keys: tuple[str, ...], trail: Trail = ()) -> Iterator[tuple[Trail, Any]]:
    if not keys:
        yield trail, node
    elif isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            if keys[0] in (EACH, key):
                yield from _walk(child, keys[1:], (*trail, key))
