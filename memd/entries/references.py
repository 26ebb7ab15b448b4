"""Changes the references in a note, for when the entries or files that they name are renamed."""

import re
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import quote, unquote

from memd.entries import splice
from memd.entries.header import read_note
from memd.entries.verbatim import plain_text
from memd.errors import InvalidError

_FIELDS = ("supersedes", "resolves", "links")
_WIKILINK = re.compile(r"(?<=\[\[)[^\[\]|#\n]{1,300}+(?=[^\[\]\n]{0,300}+\]\])")
_LINK = re.compile(r"(?<=\]\()[^\s():#]{1,300}+(?=[\s#)])")


def with_references(text: str, follow: Callable[[str], str]) -> str:
    """`text` with `follow` applied to each id in its header and to the target of each link."""
    note = read_note(plain_text(text))
    fields: dict[str, splice.Value] = {}
    for key in _FIELDS:
        if (followed := list(map(follow, note.items(key)))) != note.items(key):
            fields[key] = followed
    with suppress(InvalidError):  # a header that cannot be read is left for its author to repair
        text = splice.set_fields(text, fields)

    def follow_address(link: re.Match[str]) -> str:
        target = unquote(link[0])
        return link[0] if (followed := follow(target)) == target else quote(followed)

    return _LINK.sub(follow_address, _WIKILINK.sub(lambda link: follow(link[0]), text))
