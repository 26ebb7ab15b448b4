"""Checks and cleans what a caller wants written. No credential gets past this."""

import re
from typing import TypeVar

import msgspec

from memd.entries.model import MAX_LIST_ITEMS, MAX_NOTE_BYTES, MAX_TITLE
from memd.entries.redaction import redact
from memd.errors import InvalidError, TooLargeError

Change = TypeVar("Change", bound=msgspec.Struct)

_MAX_BODY = MAX_NOTE_BYTES - 256 * 1024  # leaves room for the header
_PROSE = frozenset({"body", "text"})
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def cleaned[Change: msgspec.Struct](
    change: Change, longest: int = MAX_TITLE
) -> tuple[Change, list[str]]:
    """A copy of `change` that is fit to write, and the kinds of credential taken out of it."""
    kinds: dict[str, None] = {}

    def clean(name: str, text: str) -> str:
        text, secrets = redact(_prose(name, text) if name in _PROSE else text)
        kinds.update(dict.fromkeys(secret.kind for secret in secrets))
        return text if name in _PROSE else _line(name, text, longest)

    values: dict[str, object] = {}
    for name, value in msgspec.structs.asdict(change).items():
        if isinstance(value, str) and value:
            values[name] = clean(name, value)
        elif isinstance(value, list) and value:
            if len(value) > MAX_LIST_ITEMS:
                raise TooLargeError(f"`{name}` has over {MAX_LIST_ITEMS} items. Give fewer.")
            items = [clean(name, item) for item in value]
            if name == "tags":
                items = [tag.strip().lstrip("#") for item in items for tag in item.split(",")]
            values[name] = list(dict.fromkeys(filter(None, items)))
    return msgspec.structs.replace(change, **values), list(kinds)


def _prose(name: str, text: str) -> str:
    if len(text) > _MAX_BODY or len(text.encode(errors="surrogateescape")) > _MAX_BODY:
        raise TooLargeError(f"`{name}` is over the limit of {MAX_NOTE_BYTES >> 20} MiB. Split it.")
    if "\0" in text:
        raise InvalidError(f"`{name}` holds a NUL character. Only text can be remembered.")
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return lines.lstrip("\n").rstrip()


def _line(name: str, text: str, longest: int) -> str:
    line = " ".join(_CONTROL.sub(" ", text).split())
    if len(line) > longest:
        raise TooLargeError(f"`{name}` is over {longest} characters. Shorten it.")
    return line.lower() if name == "type" else line
