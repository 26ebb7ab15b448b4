"""The texts of an entry that the model reads."""

from itertools import islice

from memd.entries.model import Entry, digest
from memd.index.text.passages import split

_MOST_PASSAGES = 1000  # or one huge note would keep all others waiting


def texts_of(entry: Entry, most: int = _MOST_PASSAGES) -> list[tuple[str, str]]:
    """Each passage with the title in front, as its digest and its text."""
    # A title that is only the file's name is left out, so that a rename embeds nothing.
    untitled = entry.title == entry.name
    title = "" if untitled and entry.body.strip() else entry.title
    passages = islice(split(entry.body), most)
    texts = (f"{title} {passage.strip()}".strip() for passage in passages)
    return [(digest(text), text) for text in texts]
