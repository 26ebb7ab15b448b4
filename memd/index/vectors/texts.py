"""The texts of an entry that are embedded."""

from itertools import islice
from typing import NamedTuple

from memd.entries.model import digest
from memd.index.records import Stored
from memd.index.text.passages import is_data, split

_MOST_PASSAGES = 1000


class Passage(NamedTuple):
    """A piece of an entry's body, with the entry's title in front."""

    key: int  # the entry's key in the index
    number: int
    text: str
    digest: str  # the embedding is stored under this hash of the text


def passages_of(stored: Stored, most: int = _MOST_PASSAGES) -> list[Passage]:
    """An entry's first passages. There is always at least one."""
    entry = stored.entry
    # A title that is only the file's name is left out, so that a rename embeds nothing.
    title = "" if entry.title == entry.name and entry.body.strip() else entry.title
    pieces = list(islice(split(entry.body), most))
    pieces[0] = f"{entry.abstract} {pieces[0].strip()}"
    # Passages keep their numbers, so the first one stands in for embedded data.
    texts = (f"{title} {(pieces[0] if is_data(each) else each).strip()}".strip() for each in pieces)
    return [Passage(stored.key, number, text, digest(text)) for number, text in enumerate(texts)]
