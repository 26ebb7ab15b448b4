"""Checks the fields that a caller wants written, and redacts their credentials."""

import os
import re

import msgspec

from memd.access.handles import is_handle
from memd.access.paths import working_folder
from memd.access.reader import Reader
from memd.access.redactor import Redactor
from memd.access.requests import Request
from memd.access.scope import Scope
from memd.access.view import View
from memd.entries.citations import parse_citation
from memd.entries.model import MAX_LIST_ITEMS, MAX_NOTE_BYTES, MAX_TITLE, Draft, Revision
from memd.entries.redaction import restore_hidden_lines
from memd.entries.verbatim import plain_text
from memd.errors import InvalidError, TooLargeError

_MAX_BODY = MAX_NOTE_BYTES - 256 * 1024  # leaves room for the header
_PROSE = frozenset({"body", "text"})
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def cleaned[Fields: msgspec.Struct](
    change: Fields, longest: int = MAX_TITLE, *, allow_secrets: bool = False, old: str = ""
) -> tuple[Fields, Redactor]:
    """Return a copy of `change` that is fit to write, and what was redacted from it.

    For an edit, `old` is the entry's text with LF line ends. Its lines are never redacted.
    """
    redactor = Redactor(allow_secrets)
    values: dict[str, object] = {}

    def clean(name: str, text: str) -> str:
        if name in _PROSE:
            # The title is read with the body, as it may say that the first line is a password.
            title = f"{values.get('title', '')}\n"
            text = restore_hidden_lines(old, _prose(name, text))
            return redactor.redact(title + text, title + old).removeprefix(title)
        line = redactor.redact(" ".join(_CONTROL.sub(" ", text).split()), old)
        if len(line) > longest:
            raise TooLargeError(f"`{name}` is over {longest} characters. Shorten it.")
        return line.lower() if name == "type" else line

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
    return msgspec.structs.replace(change, **values), redactor


def from_checkout(scope: Scope, request: Request, evidence: str) -> str:
    """Make evidence relative to the checkout, as it is stored, not to the working folder."""
    citation, folder = parse_citation(evidence), working_folder(request)
    if citation is None or scope.project is None or folder is None:
        return evidence
    file = os.path.normpath(os.path.join(folder, citation.path))
    relative = file.removeprefix(f"{scope.project.checkout.root}/")
    if relative in {file, citation.path} or not os.path.exists(file):
        return evidence
    return str(citation._replace(path=relative))


def replace_handles(reader: Reader, scope: Scope, change: Draft | Revision) -> None:
    """Name other entries by their ids. A handle would mean nothing on another machine."""
    for name in ("supersedes", "resolves", "links"):
        targets = getattr(change, name, None) or []
        if any(map(is_handle, targets)):
            with reader.view(scope.narrowed(scope.context)) as view:
                setattr(change, name, list(dict.fromkeys(_id_for(view, each) for each in targets)))


def _id_for(view: View, target: str) -> str:
    """The id of the entry that a handle stands for. Any other target stays as it is."""
    found = view.with_handles([target])
    if not found:
        return target
    entry_id, vault = found[0].entry.id, view.scope.by_key[found[0].vault]
    is_ambiguous = len(view.candidates(entry_id)) > 1
    return f"{vault.name}:{entry_id}" if is_ambiguous else entry_id


def _prose(name: str, text: str) -> str:
    if len(text) > _MAX_BODY or len(text.encode(errors="surrogateescape")) > _MAX_BODY:
        raise TooLargeError(f"`{name}` is over the limit of {MAX_NOTE_BYTES >> 20} MiB. Split it.")
    if "\0" in text:
        raise InvalidError(f"`{name}` holds a NUL character. Only text can be remembered.")
    return plain_text(text).lstrip("\n").rstrip()
