"""Tells the entries that hold a query character for character, which terms cannot."""

import re
from collections.abc import Collection

from memd.index.filters import Filters
from memd.index.reader import IndexReader
from memd.index.records import Stored
from memd.index.text.analysis import words_of
from memd.retrieval.matching import phrase

MOST_READ = 10
_CODE = re.compile(r"[a-z][A-Z]|[\d_]|\w[./:\\]+\w|^[-/.@$]+\w")
_FEWEST_QUOTED_WORDS = 3


def is_code(text: str) -> bool:
    """Whether this is one identifier, path, option or hash."""
    return text.isascii() and " " not in text and bool(_CODE.search(text))


def is_plain(text: str) -> bool:
    """Whether this is ordinary words, for which another ending is as good a match."""
    return text[1:] == text[1:].lower() and text.replace(" ", "").isalpha()


def holders(index: IndexReader, text: str, keys: Collection[int]) -> set[int]:
    """Those of these entries that hold `text`, in any case, and not as part of a longer name."""
    loaded = index.catalog.load(keys).items()
    return {key for key, each in loaded if _stands_in(text.lower(), _text_of(each).lower())}


def is_quotation(index: IndexReader, text: str, filters: Filters) -> bool:
    """Whether an entry holds all of `text`, capitals included. Its operators are then words."""
    words = words_of(text)
    if len(words) < _FEWEST_QUOTED_WORDS:
        return False
    best, _ = index.terms.best(filters, phrase(words), MOST_READ)
    return any(text in _text_of(each) for each in index.catalog.load(dict(best)).values())


def _text_of(stored: Stored) -> str:
    return f" {stored.entry.title}\n{stored.entry.body}\n{stored.entry.details} "


def _stands_in(part: str, text: str) -> bool:
    at = text.find(part)
    while at > 0:
        edges = (text[at - 1] + part[0], part[-1] + text[at + len(part)])
        if not any(edge.replace("_", "a").isalnum() for edge in edges):
            return True
        at = text.find(part, at + 1)
    return False
