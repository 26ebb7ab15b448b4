"""A line of plain text that shows what an entry says, and where it matches a search."""

import re
from collections.abc import Collection

from memd.entries.markdown import shorten
from memd.entries.model import Entry, property_lines
from memd.index.text.analysis import highlights, terms_of
from memd.index.text.passages import Snippet

_WIDTH = 180
_LEAD_IN = 30
_READ = 1200
_PROPERTY_CHARS = 400
_DETAILS_READ = 20_000
_BLOCK_MARKS = re.compile(
    r"(?m)^[ \t>]*(?:(?:```|~~~).*|[-|:= ]{3,}$|#{1,6} |(?:[-*+]|\d+\.) (?:\[[ xX]\] )?|\[!\w+\])?"
)
_INLINE_MARKS = re.compile(
    r"<!--[^>]*>|</?(?:a|br|details|div|img|p|summary|table|t[dhr])\b[^<>]*>"
    r"|!?\[\[(?:[^\[\]|\n]*\|)?|\]\]"  # a wikilink's markup, but not its label
    r"|!?\[(?=[^\[\]\n]*\]\()|\]\([^()\n]*\)"  # a link's markup, but not its text
    r"|\*\*|(?<!\S)\*(?=\w)|(?<=\w)\*(?!\w)|~~|`|\|"
)
_SECTIONS = re.compile(r"(?m)^#{1,6} .*|^```mermaid\n[^`]*`*")


def excerpt(text: str, title: str, terms: frozenset[str]) -> str:
    """The stretch of some Markdown around its first match, else its opening, without markup."""
    text = text[:_READ]
    line = _plain(_SECTIONS.sub("", text))
    first = _first_match(line, terms)
    if first is None and (hidden := _first_match(whole := _plain(text), terms)):
        line, first = whole, hidden
    if not first or first < _WIDTH // 3:
        said = _plain(title).removesuffix("…")  # a journal's title is its opening words
        rest = f"{line} ".removeprefix(f"{said} ").strip()
        return shorten(f"…{rest}" if title.endswith("…") and rest != line else rest, _WIDTH)
    start = line.find(" ", first - _LEAD_IN, first) + 1 or first
    return f"…{shorten(line[start:], _WIDTH)}"


def with_properties(passage: Snippet, entry: Entry, terms: Collection[str]) -> str:
    """A passage's text, after the properties that hold terms which it and the title lack.

    A note that has no text is shown by all of its properties.
    """
    if not entry.properties and not entry.author:
        return passage.text
    missing = {term for term in terms if f" {term} " not in passage.terms}
    missing = missing and missing - _terms(entry.title)
    # Analysing all the values at once is quick, and nearly always finds nothing.
    if passage.text and not (missing and missing & _terms(entry.details[:_DETAILS_READ])):
        return passage.text
    lines = property_lines(entry.metadata)
    matching = [line for line in lines if missing & _terms(line.partition(": ")[2][:_READ])]
    shown = matching if passage.text else dict.fromkeys(matching + lines)
    return f"{shorten('; '.join(shown), _PROPERTY_CHARS)}\n\n{passage.text}".strip()


def pieces(text: str, terms: frozenset[str]) -> list[str]:
    """`text` cut so that every second piece is a match."""
    cuts = [at for span in highlights(text, terms) for at in span] if terms else []
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def _terms(text: str) -> set[str]:
    return set(terms_of(text))


def _plain(text: str) -> str:
    return " ".join(_INLINE_MARKS.sub("", _BLOCK_MARKS.sub("", text)).split())


def _first_match(line: str, terms: frozenset[str]) -> int | None:
    return next((start for start, _ in highlights(line, terms)), None) if terms else None
