"""Checks and cleans what a caller wants written. No credential gets past this."""

import os
import re

import msgspec

from memd.access.paths import working_folder
from memd.access.requests import Request
from memd.access.scope import Scope
from memd.entries.citations import parse_citation
from memd.entries.model import MAX_LIST_ITEMS, MAX_NOTE_BYTES, MAX_TITLE
from memd.entries.redaction import redact
from memd.errors import InvalidError, TooLargeError

_MAX_BODY = MAX_NOTE_BYTES - 256 * 1024  # leaves room for the header
_PROSE = frozenset({"body", "text"})
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def cleaned[Fields: msgspec.Struct](
    change: Fields, longest: int = MAX_TITLE
) -> tuple[Fields, list[str]]:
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


def from_checkout(scope: Scope, request: Request, evidence: str) -> str:
    """Evidence as it is stored: relative to the checkout, not to the working folder."""
    citation, folder = parse_citation(evidence), working_folder(request)
    if citation is None or scope.project is None or folder is None:
        return evidence
    file = os.path.normpath(os.path.join(folder, citation.path))
    relative = file.removeprefix(f"{scope.project.checkout.root}/")
    if relative in {file, citation.path} or not os.path.exists(file):
        return evidence
    return str(citation._replace(path=relative))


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
