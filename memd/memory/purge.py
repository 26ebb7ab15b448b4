"""Erases every copy that memd keeps of an entry. Each store has one function in `ERASERS`."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from memd.access.handles import handle_of
from memd.access.writer import Writer
from memd.entries.model import Entry
from memd.errors import MemdError, UnavailableError
from memd.vaults.copies import erase_copies
from memd.vaults.trash import Departure
from memd.vaults.vault import Vault

_ERASED_AT_ONCE = 1000  # entries; a larger index takes over a second


class Purged(NamedTuple):
    """An entry that has left its vault. `content` is its text as it was in the file at `path`."""

    vault: Vault
    path: str
    id: str
    entry: Entry
    content: bytes


def purge(writer: Writer, purged: Purged) -> None:
    """Erase an entry that is in the trash from every store, and from the vaults that it left."""
    places = _with_earlier_places(writer, purged)
    try:
        for erase in ERASERS:
            for each in reversed(places):
                erase(writer, each)
    except (MemdError, OSError) as error:
        raise UnavailableError(
            f"{purged.id} is in the trash but not yet erased: {str(error).rstrip('.')}. "
            "Then run the purge again."
        ) from error


def is_in_git(writer: Writer, purged: Purged) -> bool:
    """Whether a commit that a purge may not change, such as a pushed one, has the entry."""
    lines = purged.content.decode(errors="replace").splitlines()
    if purged.vault.layout.many_per_file:
        del lines[:1]  # the heading, which entries of the same second share
    longest = max(lines, key=len, default="")
    return writer.sync.history_holds(purged.vault.root / purged.path, longest)


def _with_earlier_places(writer: Writer, purged: Purged) -> list[Purged]:
    """The entry, and then what it was in each vault that it was moved out of."""
    moves = [each for each in writer.store.trash.find() if each.moved_to]
    vaults = {vault.path: vault for vault in writer.store.registry.vaults}
    places = [purged]
    for place in places:  # the loop also visits the places that it appends
        here = Departure(place.vault.path, place.id)
        for move in [each for each in moves if each.moved_to == here]:
            moves.remove(move)
            # The vault may be gone, as with a worktree, but the trash still has the entry's text.
            vault = vaults.get(move.vault_path) or replace(place.vault, path=move.vault_path)
            entry = replace(place.entry, id=move.id)
            places.append(Purged(vault, move.path, move.id, entry, move.content))
    return places


def _erase_index(writer: Writer, _: Purged) -> None:
    """The snapshots and vectors follow the index. A large one is erased in the background."""
    writer.eraser.request()
    is_small = writer.reader.indexer.index.terms.size <= _ERASED_AT_ONCE
    writer.eraser.finish(None if is_small or not writer.reader.in_daemon else 0)


def _erase_baselines(writer: Writer, purged: Purged) -> None:
    writer.reader.staleness.forget_baselines(purged.vault, purged.entry)


def _erase_hook_log(writer: Writer, purged: Purged) -> None:
    """In memd 0.2, the record `conversation-NAME` came from a log NAME, which quotes prompts."""
    if purged.vault.origin == "conversations" and purged.id.startswith("conversation-"):
        name = purged.id.removeprefix("conversation-")
        (writer.store.places.cache / "conversations" / name).unlink(missing_ok=True)


def _erase_git_history(writer: Writer, purged: Purged) -> None:
    writer.sync.erase(purged.vault.root / purged.path, purged.content)


def _erase_usage(writer: Writer, purged: Purged) -> None:
    writer.store.usage.erase(handle_of(purged.vault, purged.id))


def _erase_worktree_copies(writer: Writer, purged: Purged) -> None:
    erase_copies(purged.vault, purged.id, writer.store.places)


def _erase_trash(writer: Writer, purged: Purged) -> None:
    is_conversation = purged.id == purged.entry.conversation  # its turns may be there singly too
    for discarded in writer.store.trash.find(None if is_conversation else purged.id):
        is_same = discarded.id == purged.id or discarded.path == purged.path
        if is_same and discarded.vault_path == purged.vault.path:
            writer.store.trash.remove(discarded)


# Each must be safe to repeat. The trash is last, so that a purge that fails can be run again.
ERASERS: tuple[Callable[[Writer, Purged], None], ...] = (
    _erase_index,
    _erase_baselines,
    _erase_hook_log,
    _erase_git_history,
    _erase_usage,
    _erase_worktree_copies,
    _erase_trash,
)
