"""Writes frontmatter, and changes parts of a note while every other byte stays as it was."""

import json
import re
from collections.abc import Mapping

import yaml

from memd.entries.header import CLOSING, OPENING, Note, read_note
from memd.errors import InvalidError

Value = str | list[str]

_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:T[\d:]{8}Z)?")
_PLAIN = re.compile(r"\w(?:[\w ./()+=@'-]|:(?=\w))*(?<! )")
_PLAIN_ALONE = re.compile(r"\w(?:[\w ./()+=@'\",;!?%$&*<>`~|^-]|:(?=\S))*(?<! )")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_RESOLVER = yaml.resolver.Resolver()


def format_header(fields: Mapping[str, Value]) -> str:
    """Frontmatter with one line a key, quoted only where YAML needs it."""
    lines = "".join(f"{key}: {_format_value(value)}\n" for key, value in fields.items())
    return f"---\n{lines}---\n"


def set_fields(text: str, fields: Mapping[str, Value]) -> str:
    """Give keys new values in place. New keys go last; a note without a header gains one."""
    if not fields:
        return text
    expected = _sound_note(text).fields | dict(fields)
    span = _header_span(text)
    if span is None:
        bom = text[: text.startswith("\ufeff")]
        return bom + like(text, format_header(fields) + "\n") + text[len(bom) :]
    start, end = span
    header = text[start:end]
    for key, value in fields.items():
        header = _set_field(header, key, _format_value(value), like(text, "\n"))
    changed = text[:start] + header + text[end:]
    if _note(changed).fields != expected:
        raise InvalidError("its frontmatter cannot be changed safely. Edit the file itself.")
    return changed


def set_body(text: str, body: str) -> str:
    """Replace what follows the header and the blank lines below it."""
    _sound_note(text)
    span = _header_span(text)
    start = int(text.startswith("\ufeff"))
    if span and (closing := CLOSING.match(text, span[1])):
        start = len(text) - len(text[closing.end() :].lstrip("\r\n"))
    above = text[:start]
    if span and start == len(text):
        above = above.rstrip("\r\n") + like(text, "\n\n")
    return above + like(text, body + "\n" if body else "")


def like(text: str, addition: str) -> str:
    """`addition`, with the line ends that `text` uses."""
    first_line = text[: text.find("\n") + 1]
    return addition.replace("\n", "\r\n") if first_line.endswith("\r\n") else addition


def _note(text: str) -> Note:
    return read_note(text.removeprefix("\ufeff").replace("\r\n", "\n"))


def _sound_note(text: str) -> Note:
    note = _note(text)
    for problem in note.problems:
        raise InvalidError(f"line {problem.line}: {problem.cause}. Repair the file first.")
    return note


def _header_span(text: str) -> tuple[int, int] | None:
    opening = OPENING.match(text)
    closing = opening and CLOSING.search(text, opening.end())
    if not opening or not closing or _note(text).header is None:
        return None
    return opening.end(), closing.start()


def _set_field(header: str, key: str, value: str, newline: str) -> str:
    mapping = yaml.compose(header, Loader=yaml.BaseLoader)
    for name, old in reversed(mapping.value if mapping else []):
        if name.value.strip().lower() == key:
            # A block list ends where the next key starts, past any comments between them.
            while isinstance(old, yaml.SequenceNode) and not old.flow_style:
                old = old.value[-1]  # noqa: PLW2901
            end = len(header[: old.end_mark.index].rstrip())
            return f"{header[: name.end_mark.index]}: {value}{header[end:]}"
    return f"{header}{key}: {value}{newline}"


def _format_value(value: Value) -> str:
    if isinstance(value, str):
        return _scalar(value, _PLAIN_ALONE)
    return f"[{', '.join(_scalar(item, _PLAIN) for item in value)}]"


def _scalar(text: str, plain: re.Pattern[str]) -> str:
    if _TIME.fullmatch(text):
        return text
    kind = _RESOLVER.resolve(yaml.ScalarNode, text, (True, False))
    if plain.fullmatch(text) and kind == _RESOLVER.DEFAULT_SCALAR_TAG and not text[0].isdigit():
        return text
    if re.fullmatch(r"\d[\w-]*-[a-z][\w-]*", text, re.ASCII):  # an id that opens with its date
        return text
    quoted = json.dumps(text, ensure_ascii=False)  # a JSON string is a YAML string
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)
