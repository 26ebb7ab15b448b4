"""Writes frontmatter, and changes parts of a note while every other byte stays as it was.

A parameter named `own` is a file's text exactly as it is on disk; see `verbatim`.
"""

import json
import re
from collections.abc import Mapping

import yaml

from memd.entries.header import Note, read_note
from memd.entries.verbatim import carry_over, shown
from memd.errors import InvalidError

Value = str | list[str]

_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:T[\d:]{8}Z)?|1\d{9}(?:\d{3})?")  # or a Unix time
_PLAIN = re.compile(r"\w(?:[\w ./()+=@'-]|:(?=\w))*(?<! )")
_PLAIN_ALONE = re.compile(r"\w(?:[\w ./()+=@'\",;!?%$&*<>`~|^-]|:(?=\S))*(?<! )")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_RESOLVER = yaml.resolver.Resolver()


def format_header(fields: Mapping[str, Value]) -> str:
    """Frontmatter with one line a key, quoted only where YAML needs it."""
    lines = "".join(f"{key}: {_format_value(value)}\n" for key, value in fields.items())
    return f"---\n{lines}---\n"


def set_fields(own: str, fields: Mapping[str, Value]) -> str:
    """Give keys new values in place. New keys go last; a note without a header gains one."""
    if not fields:
        return own
    text = shown(own)
    note = _sound_note(text)
    if note.header is None:
        return carry_over(own, f"{format_header(fields)}\n{text}")
    header = note.header
    for key, value in fields.items():
        header = _set_field(header, key, value)
    start = _offset(text, note.header_line)
    changed = text[:start] + header + text[start + len(note.header) :]
    if read_note(changed).fields != note.fields | dict(fields):
        raise InvalidError("its frontmatter cannot be changed safely. Edit the file itself.")
    return carry_over(own, changed)


def set_body(own: str, body: str) -> str:
    """Replace what follows the header."""
    text = shown(own)
    note = _sound_note(text)
    if note.body.strip():
        return carry_over(own, with_body(text, len(text) - len(note.body), len(text), body))
    above = text.rstrip() + "\n\n" if note.header is not None else ""
    return carry_over(own, f"{above}{body}\n") if body else own


def with_body(text: str, start: int, end: int, body: str) -> str:
    """Put `body` in the place of `text[start:end]`, and keep the white space around it."""
    old = text[start:end]
    start += len(old) - len(old.lstrip("\n"))
    end -= len(old) - len(old.rstrip())
    return text[:start] + body + text[end:]


def _sound_note(text: str) -> Note:
    note = read_note(text)
    if note.problems:
        problem = note.problems[0]
        raise InvalidError(f"line {problem.line}: {problem.cause}. Repair the file first.")
    return note


def _offset(text: str, line: int) -> int:
    """The offset at which a line starts. Lines count from 1."""
    return len(text) - len(text.split("\n", line - 1)[-1])


def _set_field(header: str, key: str, value: Value) -> str:
    pairs = getattr(yaml.compose(header, Loader=yaml.BaseLoader), "value", [])
    for name, old in reversed(pairs):
        if name.value.strip().lower() != key:
            continue
        if isinstance(old, yaml.SequenceNode) and isinstance(value, list) and old.value and value:
            return _set_items(header, old, value)
        if isinstance(old, yaml.ScalarNode) and old.value == value:
            return header
        start, end = old.start_mark.index, _end(header, old)
        if start < end and old.start_mark.line == name.end_mark.line:
            return header[:start] + _restyled(old, value, _PLAIN_ALONE) + header[end:]
        return f"{header[: name.end_mark.index]}: {_format_value(value)}{header[end:]}"
    indent = " " * pairs[0][0].start_mark.column if pairs else ""
    return f"{header}{indent}{key}: {_format_value(value)}\n"


def _set_items(header: str, old: yaml.SequenceNode, items: list[str]) -> str:
    """Change a list in its own style. An item that stays keeps its spelling and its comment."""
    nodes = old.value
    starts, ends = [node.start_mark.index for node in nodes], [_end(header, n) for n in nodes]
    if old.flow_style:
        written = {str(n.value): header[a:z] for n, a, z in zip(nodes, starts, ends, strict=True)}
        gaps = [header[end:start] for end, start in zip(ends, starts[1:], strict=False)] or [", "]
        texts = [written.get(item) or _restyled(nodes[0], item, _PLAIN) for item in items]
        gaps += [gaps[-1] if "#" not in gaps[-1] else ", "] * len(items)
        joined = "".join(gap + text for gap, text in zip(["", *gaps], texts, strict=False))
        return header[: starts[0]] + joined + header[ends[-1] :]
    # An item is moved together with the comment lines above it.
    dash = header[header.rfind("\n", 0, starts[0]) + 1 : starts[0]]
    cuts = [starts[0] - len(dash), *(header.index("\n", end) + 1 for end in ends)]
    written = {str(n.value): header[a:z] for n, a, z in zip(nodes, cuts, cuts[1:], strict=False)}
    lines = [written.get(i) or f"{dash}{_restyled(nodes[0], i, _PLAIN_ALONE)}\n" for i in items]
    for number, node in reversed(list(enumerate(nodes))):
        if node.value not in items:  # the comment lines above a removed item stay
            lines.insert(number, header[cuts[number] : header.rfind("\n", 0, starts[number]) + 1])
    return header[: cuts[0]] + "".join(lines) + header[cuts[-1] :]


def _end(header: str, node: yaml.Node) -> int:
    """The offset at which a value ends. A block's `end_mark` would include the comments below."""
    while isinstance(node, yaml.SequenceNode) and not node.flow_style:
        node = node.value[-1]
    return len(header[: node.end_mark.index].rstrip())


def _restyled(old: yaml.Node, value: Value, plain: re.Pattern[str]) -> str:
    """Format a value with the same kind of quotes as the value that it replaces."""
    if not isinstance(value, str):
        return _format_value(value)
    style = getattr(old, "style", None)
    if style == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return _quoted(value) if style == '"' else _scalar(value, plain)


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
    return _quoted(text)


def _quoted(text: str) -> str:
    quoted = json.dumps(text, ensure_ascii=False)  # a JSON string is a YAML string
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)
