"""What memd keeps outside the index."""

from dataclasses import dataclass, field
from typing import Self

from memd.access.dismissals import Dismissals
from memd.access.usage import Usage
from memd.host.places import Places
from memd.host.probes import ProbedCache
from memd.host.settings import SettingsFile
from memd.vaults.registry import Registry
from memd.vaults.trash import Trash

_CACHED_SCOPES = 64


@dataclass(frozen=True)
class Store:
    """The user's folders, settings, vaults, trash, usage and dismissals. They need no index."""

    places: Places
    settings: SettingsFile
    registry: Registry
    trash: Trash
    usage: Usage
    dismissals: Dismissals
    scopes: ProbedCache = field(default_factory=lambda: ProbedCache(_CACHED_SCOPES))

    @classmethod
    def at(cls, places: Places) -> Self:
        settings, registry = SettingsFile(places.settings), Registry(places.registry)
        trash, usage = Trash(places.data / "trash"), Usage(places.data / "usage.sqlite")
        return cls(places, settings, registry, trash, usage, Dismissals(places.data / "dismissed"))
