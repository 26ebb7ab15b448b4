"""Reads a note's frontmatter as agents and people really write it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

from memd.entries.links import WIKILINK, read_wikilink
from memd.entries.model import Problem, Properties, property_lines
from memd.entries.outline import unlinked
from memd.entries.times import format_time, parse_time

MAX_HEADER_CHARS = 256 * 1024
MAX_HEADER_DEPTH = 32
MAX_HEADER_VALUES = 20_000  # counted with every alias expanded

OPENING = re.compile(r"\ufeff?(?:[ \t]*\r?\n)*+---[ \t]*\r?\n")
CLOSING = re.compile(r"^---[ \t]*(?:\r?\n|\Z)", re.MULTILINE)
_FIELD_LINE = re.compile(r"^(\w[\w.-]*):(?:[ \t]+(.*))?$", re.MULTILINE)
_MISPLACED = re.compile(r"\s*+(?:[^\n]++\n++){1,3}?(---)[ \t]*\n(?:[\w-]+:[^\n]*\n|[ -] .*\n)+---")
_ITEM = re.compile(r"(?:\[\[[^\[\]]*+\]\]|[^,])++")
_NOTHING = frozenset({"", "~", "null", "Null", "NULL"})
_SHORT_ENOUGH_TO_RECURSE = 2000
_HANDLER = YAMLHandler()


class _PastLimitError(Exception):
    """The header is nested too deeply or expands to too many values."""


class _BoundedLoader(yaml.CBaseLoader):
    """Loads every scalar as text, even `10:05` or `no`, and limits how far aliases can expand."""

    _values = _characters = 0

    def construct_document(self, node: yaml.Node, depth: int = 0) -> object:
        if isinstance(node, yaml.ScalarNode):
            self._characters += len(node.value)
            return node.value
        self._values += len(node.value)
        if self._values > MAX_HEADER_VALUES or depth == MAX_HEADER_DEPTH:
            raise _PastLimitError
        inner, below = self.construct_document, depth + 1
        if isinstance(node, yaml.SequenceNode):
            value: object = [inner(item, below) for item in node.value]
            match value:
                # YAML takes an unquoted `[[Note]]` for a list in a list.
                case [[str(name)]] if node.flow_style:
                    value = f"[[{name}]]"
        else:
            value = {self.construct_scalar(key): inner(item, below) for key, item in node.value}
        if self._characters > MAX_HEADER_CHARS:
            raise _PastLimitError
        return value


@dataclass
class Note:
    """A file split into its header and its body. Keys are in lower case; every scalar is text."""

    body: str
    body_line: int = 1
    header: str | None = None
    header_line: int = 1
    fields: dict[str, Any] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def text(self, *keys: str) -> str:
        """The value of the first of `keys` that has one, as plain text on one line."""
        for key in keys:
            if key in self.fields and (value := ", ".join(scalars(self.fields[key]))):
                return " ".join(unlinked(value).split())
        return ""

    def items(self, *keys: str) -> list[str]:
        """The values of `keys`, whether written as lists or as comma-separated text.

        A wikilink gives the name of its target.
        """
        found: list[str] = []
        for key in keys:
            if value := self.fields.get(key):
                found += scalars(_ITEM.findall(value) if isinstance(value, str) else value)
        return list(dict.fromkeys(map(_target, found)))

    def time(self, *keys: str) -> str | None:
        """The time in the first of `keys` that has one. A value that is not a time is reported."""
        for key in keys:
            if key in self.fields and (value := self.text(key)):
                try:
                    return format_time(parse_time(value))
                except ValueError as error:
                    self.report(key, f"`{key}` {error}")
        return None

    def properties(self) -> Properties:
        """The fields that have a value, with nested mappings flattened."""
        return dict(_flattened(self.fields))

    def report(self, key: str, cause: str) -> None:
        """Record a problem at the line of `key`."""
        line = re.search(rf"(?im)^[\"']?{re.escape(key)}[\"']?[ \t]*:", self.header or "")
        above = line.string.count("\n", 0, line.start()) if line else -1
        self.problems.append(Problem(max(self.header_line + above, 1), cause))


def read_note(text: str) -> Note:
    """Split text with LF line ends into header and body. An unreadable header stays in the body."""
    opening = OPENING.match(text)
    if opening is None:
        misplaced = _MISPLACED.match(text, 0, 4096)
        if misplaced is None:
            return Note(text)
        cause = "the frontmatter is not at the top, so it is read as text; move it to line 1"
        return _plain(text, misplaced.start(1), cause)
    closing = CLOSING.search(text, opening.end())
    if closing is None:
        if _FIELD_LINE.match(text, opening.end()):
            return _plain(text, opening.end() - 1, "the frontmatter has no closing `---` line")
        return Note(text)
    header = text[opening.end() : closing.start()]
    if len(header) > MAX_HEADER_CHARS:
        return _plain(text, 0, f"the frontmatter is over {MAX_HEADER_CHARS:,} characters")
    body = text[closing.end() :].lstrip("\n")
    note = Note(
        body,
        body_line=text.count("\n", 0, len(text) - len(body)) + 1,
        header=header,
        header_line=text.count("\n", 0, opening.end()) + 1,
    )
    try:
        loaded = _load(header)
    except _PastLimitError:
        limits = f"{MAX_HEADER_DEPTH} levels or {MAX_HEADER_VALUES:,} values"
        return _plain(text, 0, f"the frontmatter goes past {limits}")
    except yaml.YAMLError as error:
        return _salvaged(note, header, error) if _FIELD_LINE.search(header) else Note(text)
    if not isinstance(loaded, dict):
        # The `---` lines may be rules around prose, or around a heading (a comment, to YAML).
        if not header.strip():
            return note
        cause = "the frontmatter is not a list of `key: value` lines"
        return _plain(text, 0, cause) if _FIELD_LINE.search(header) else Note(text)
    note.fields = {key.strip().lower(): value for key, value in loaded.items()}
    return note


def scalars(value: object) -> Iterator[str]:
    """Every piece of text in a YAML value."""
    if isinstance(value, str):
        if (text := value.strip()) not in _NOTHING:
            yield text
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from scalars(item)


def _target(item: str) -> str:
    found = WIKILINK.fullmatch(item.removeprefix("#"))
    link = found and read_wikilink(found[1])
    return link.targets[0] if link else item


def _flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str | list[str]]]:
    for key, value in fields.items():
        if isinstance(value, str):
            if (text := value.strip()) not in _NOTHING:
                yield prefix + key.lower(), text
        elif isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key.lower()}.")
        elif items := [text for item in value for text in _list_item(item)]:
            yield prefix + key.lower(), items


def _list_item(item: object) -> Iterable[str]:
    """A mapping in a list becomes one item, so that its keys stay with their values."""
    if isinstance(item, dict):
        return filter(None, ["; ".join(property_lines(dict(_flattened(item))))])
    return scalars(item)


def _plain(text: str, offset: int, cause: str) -> Note:
    return Note(text, problems=[Problem(text.count("\n", 0, offset) + 1, cause)])


def _load(header: str) -> object:
    if len(header) > _SHORT_ENOUGH_TO_RECURSE:
        _check_nesting(header)
    try:
        return _HANDLER.load(header, Loader=_BoundedLoader)
    except RecursionError as error:
        raise _PastLimitError from error


def _check_nesting(header: str) -> None:
    """Stop deep nesting before the loader, which recurses in C, overflows the stack."""
    depth = 0
    for event in yaml.parse(header, Loader=yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_HEADER_DEPTH:
            raise _PastLimitError


def _salvaged(note: Note, header: str, error: yaml.YAMLError) -> Note:
    """Read a header that is not YAML field by field, so that one bad field spoils no other."""
    starts = list(_FIELD_LINE.finditer(header))
    if above := header[: starts[0].start()].strip():
        note.fields["frontmatter"] = above
    for line, following in zip(starts, [*starts[1:], None], strict=True):
        end = following.start() if following else len(header)
        try:
            loaded = _load(header[line.start() : end])
        except yaml.YAMLError, _PastLimitError:
            loaded = None
        if isinstance(loaded, dict):
            note.fields |= {key.lower(): value for key, value in loaded.items()}
        else:
            note.fields[line[1].lower()] = header[line.end(1) + 1 : end].strip()
    mark = getattr(error, "problem_mark", None)
    cause = getattr(error, "problem", None) or "it holds a control character"
    note.problems.append(
        Problem(
            note.header_line + (mark.line if mark else 0),
            f"the frontmatter is not valid YAML ({cause}); put the value in double quotes",
        )
    )
    return note
