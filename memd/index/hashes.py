"""The short hash of an entry's id. The index keeps it as a mark, so that a handle can be found."""

from memd.entries.model import digest

HASH_BYTES = 5


def short_hash(text: str) -> int:
    """A stable number of `HASH_BYTES` bytes for some text."""
    return int(digest(text)[: 2 * HASH_BYTES], 16)


def hash_mark(number: int) -> str:
    """The mark of the entries whose id has this hash."""
    return f"hash:{number:x}"
