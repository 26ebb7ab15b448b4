"""What memd keeps outside the index."""

from dataclasses import dataclass
from typing import Self

from memd.host.places import Places
from memd.host.settings import SettingsFile
from memd.vaults.registry import Registry
from memd.vaults.trash import Trash


@dataclass(frozen=True)
class Store:
    """The user's folders, settings, registry of vaults and trash. It needs no index or daemon."""

    places: Places
    settings: SettingsFile
    registry: Registry
    trash: Trash

    @classmethod
    def at(cls, places: Places) -> Self:
        settings, registry = SettingsFile(places.settings), Registry(places.registry)
        return cls(places, settings, registry, Trash(places.data / "trash"))
