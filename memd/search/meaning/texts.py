"""The texts of an entry that the model reads."""

from itertools import pairwise

from memd.entries.model import digest
from memd.search.storage.records import Stored

_MOST_PASSAGES = 1000  # or one huge note would keep all others waiting


def texts_of(stored: Stored) -> list[tuple[str, str]]:
    """Each passage with the title in front, as its digest and its text."""
    entry, ends = stored.entry, stored.passages.ends[:_MOST_PASSAGES]
    # A title that is only the file's name is left out, so that a rename embeds nothing.
    untitled = entry.title == entry.name
    title = "" if untitled and entry.body.strip() else entry.title
    passages = (entry.body[start:end] for start, end in pairwise([0, *ends]))
    texts = (f"{title} {passage.strip()}".strip() for passage in passages)
    return [(digest(text), text) for text in texts]
