"""Finds the notes that record the error in a failed command's output."""

from difflib import SequenceMatcher

from memd.index.filters import Filters
from memd.index.reader import IndexReader
from memd.index.records import Stored
from memd.index.terms import any_of, has_term
from memd.index.text.analysis import words_of
from memd.index.text.failures import complaints, specific, wording

_EDGE_CHARS = 4000
_MOST_LINES = 8
_MOST_TERMS = 40
_CANDIDATES = 5
_SHORT_QUOTATION = 3  # terms
_LONG_QUOTATION = 4  # specific terms
_IDENTIFIER_CHARS = 10  # a term this long, such as ECONNREFUSED, counts twice
_NAMED_SHARE = 0.75


def notes_quoting(index: IndexReader, output: str, filters: Filters) -> list[tuple[Stored, str]]:
    """The notes that quote an error in `output`, each with its text from that paragraph on."""
    if len(output) > 2 * _EDGE_CHARS:
        output = f"{output[:_EDGE_CHARS]}\n{output[-_EDGE_CHARS:]}"
    lines = complaints(output)
    if len(lines) > _MOST_LINES:
        lines = lines[: _MOST_LINES // 2] + lines[-_MOST_LINES // 2 :]
    keys: dict[int, None] = {}
    for line in lines:
        query = any_of(map(has_term, specific(words_of(line)[:_MOST_TERMS])))
        keys |= dict.fromkeys(key for key, _ in index.terms.best(filters, query, _CANDIDATES)[0])
    errors = [wording(line)[:_MOST_TERMS] for line in lines]
    found = ((stored, _quoting_part(stored, errors)) for stored in index.entries(list(keys)))
    return [(stored, text) for stored, text in found if text is not None]


def _quoting_part(stored: Stored, errors: list[list[str]]) -> str | None:
    entry = stored.entry
    paragraphs = entry.body.split("\n\n")
    for at, paragraph in enumerate(paragraphs):
        terms = wording(paragraph if at else f"{entry.title}\n{paragraph}")
        if any(_quotes(terms, error) for error in errors):
            return "\n\n".join(paragraphs[at:])
    return None


def _quotes(text: list[str], error: list[str]) -> bool:
    """Whether a text has much of an error word for word, or a little and also what it names."""
    names = specific(error)
    held = names.intersection(text)
    is_named = len(held) >= _NAMED_SHARE * len(names)
    if not is_named and len(held) < _LONG_QUOTATION:
        return False
    start, _, size = SequenceMatcher(None, error, text, autojunk=False).find_longest_match()
    if not is_named:
        return len(specific(error[start : start + size])) >= _LONG_QUOTATION
    has_identifier = any(len(term) >= _IDENTIFIER_CHARS for term in error[start : start + size])
    return size + has_identifier >= _SHORT_QUOTATION or size == len(error)
