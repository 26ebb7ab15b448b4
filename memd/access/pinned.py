"""What the user has pinned.

An entry is pinned by a tag. A journal's entries and the bullets of a Memcrate context file can have
no tag, so memd lists those in its data folder: an entry by its handle, a bullet by a digest of its
words. A bullet that is deleted or reworded is no longer pinned.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from memd.access.digest import Item
from memd.access.handles import handle_of, with_handles
from memd.access.view import View
from memd.entries import facts
from memd.entries.model import digest
from memd.host import files
from memd.host.places import PRIVATE, Places
from memd.index.records import mark
from memd.vaults.formats.memcrate import CONTEXT
from memd.vaults.vault import Vault

PINNED_TAG = "pinned"
PINNED = mark("tag", PINNED_TAG)


def list_as_pinned(places: Places, key: str) -> None:
    """Add a journal entry's handle, or a bullet's `fact_key`, to the list."""
    files.make_folder(places.data, PRIVATE)
    files.append(_list_path(places), f"{key}\n".encode())


def fact_key(fact: str) -> str:
    """The digest under which a bullet is listed as pinned."""
    return digest(facts.wording(fact))


def listed_pins(view: View, vaults: list[Vault]) -> list[Item]:
    """The listed entries and bullets that these vaults still hold, the last pinned first."""
    ranks: dict[str, int] = {}
    with suppress(OSError):
        keys = _list_path(view.store.places).read_text(errors="replace").split()
        ranks = {key: rank for rank, key in enumerate(keys)}
    if not ranks:
        return []
    by_key, journals = view.scope.by_key, [each for each in vaults if each.format == "journal"]
    entries = with_handles(view.index, by_key, view.current(journals), ranks)
    found = [(handle_of(by_key[each.vault], each.entry.id), Item(each)) for each in entries]
    found += [(key, item) for key, item in _bullets(view, vaults) if key in ranks]
    return [item for _, item in sorted(found, key=lambda each: -ranks[each[0]])]


def _bullets(view: View, vaults: list[Vault]) -> Iterator[tuple[str, Item]]:
    crates = {vault.key for vault in vaults if vault.format == "memcrate"}
    for stored in view.whole(view.index.keys_with_ids(CONTEXT.values(), crates)):
        for heading, fact in facts.bullets(stored.entry.body):
            text = f"{heading}: {fact}"
            entry = msgspec.structs.replace(stored.entry, title=text)
            yield fact_key(fact), Item(stored._replace(entry=entry), text)


def _list_path(places: Places) -> Path:
    return places.data / "pinned"
