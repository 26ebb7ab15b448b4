"""Parses wikilinks and link addresses into the names of the notes that they refer to."""

import re
import unicodedata
from typing import NamedTuple
from urllib.parse import unquote

# The notes that a link may mean. The first of them that exists is the one that it leads to.
type Targets = tuple[str, ...]

WIKILINK = re.compile(r"\[\[(?<!\\\[\[)([^\[\]\n]{1,600}+)\]\]")
EXTERNAL = re.compile(r"(?i)[a-z][a-z0-9+.-]*:|[/\\]{2}")
_DENDRON_VAULT = re.compile(r"^dendron://[^/]*/")
_DENDRON_NAME = re.compile(r"(?:dendron://[^/]*/)?[\w-]+(?:\.[\w-]+)+(?:#.*)?")


class WikiLink(NamedTuple):
    """A wikilink. Its target is empty if it leads to a heading of its own note."""

    targets: Targets
    heading: str
    label: str


def read_wikilink(inside: str, *, label_first: bool = False) -> WikiLink | None:
    """Read what stands between the brackets: `note#heading|label`, or Dendron's `label|note`."""
    left, _, right = (part.strip() for part in inside.replace("\\|", "|").partition("|"))
    written, label = (right, left) if label_first and right else (left, right)
    if not written:
        return None
    target, heading = _split(written)
    # A label like `a.b.c` may be the target, if this is an unrecognised Dendron note.
    if not label_first and _DENDRON_NAME.fullmatch(label):
        return WikiLink((target, _split(label)[0]), heading, label)
    return WikiLink((target,), heading, label or written)


def address_target(address: str) -> str:
    """The path that a CommonMark link names. It is empty for a URL, and for a fragment alone."""
    if EXTERNAL.match(address):
        return ""
    return unquote(address.partition("#")[0].partition("?")[0]).strip()


def comparable(path: str) -> str:
    """A path or a name as links match it: without letter case or the file's extension."""
    bare = path.casefold().removesuffix(".md").removesuffix(".markdown")
    return unicodedata.normalize("NFC", bare)


def link_name(target: str) -> str:
    """The last part of a path, which a link always shares with the note that it leads to."""
    return comparable(target.rpartition("/")[2])


def _split(written: str) -> tuple[str, str]:
    target, _, heading = _DENDRON_VAULT.sub("", written).partition("#")
    return target.strip(), heading.rpartition("#")[2].strip()
