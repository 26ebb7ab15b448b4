"""Every route: a method and a path for one operation, whose signature says the rest."""

import typing
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from memd.memory.admin import auditing, checking, registering, status, syncing
from memd.memory.context import briefing
from memd.memory.core import Memory
from memd.memory.memcrate import loading, pinning, saving
from memd.memory.reads import browsing, searching
from memd.memory.writes import forgetting, reviewing, revising, writing


@dataclass(frozen=True)
class Route:
    """GET and DELETE take their request from the query string, the others from a JSON body."""

    method: str
    path: str
    operation: Callable[[Memory, Any], msgspec.Struct]
    status: int = 200

    @property
    def has_body(self) -> bool:
        return self.method not in {"GET", "DELETE"}

    @cached_property
    def request(self) -> type[msgspec.Struct]:
        kind: type[msgspec.Struct] = typing.get_type_hints(self.operation)["request"]
        return kind

    @cached_property
    def reply(self) -> type[msgspec.Struct]:
        kind: type[msgspec.Struct] = typing.get_type_hints(self.operation)["return"]
        return kind

    @cached_property
    def lists(self) -> frozenset[str]:
        """The parameters that may be repeated."""
        fields = msgspec.structs.fields(self.request)
        return frozenset(
            each.encode_name for each in fields if typing.get_origin(each.type) is list
        )


ROUTES = (
    Route("GET", "/v1/status", status.status),
    Route("POST", "/v1/wait", status.wait),
    Route("GET", "/v1/search", searching.search),
    Route("GET", "/v1/entries", browsing.list_entries),
    Route("POST", "/v1/entries", writing.add, 201),
    Route("GET", "/v1/entries/{id}", browsing.show),
    Route("PATCH", "/v1/entries/{id}", revising.edit),
    Route("DELETE", "/v1/entries/{id}", forgetting.forget),
    Route("GET", "/v1/trash", forgetting.list_trash),
    Route("POST", "/v1/restore", forgetting.restore),
    Route("GET", "/v1/stale", reviewing.list_stale),
    Route("POST", "/v1/confirm", reviewing.confirm),
    Route("GET", "/v1/tags", browsing.list_tags),
    Route("GET", "/v1/briefing", briefing.briefing),
    Route("GET", "/v1/load", loading.load),
    Route("POST", "/v1/save", saving.save, 201),
    Route("POST", "/v1/pin", pinning.pin),
    Route("GET", "/v1/vaults", registering.list_vaults),
    Route("POST", "/v1/vaults", registering.add_vault, 201),
    Route("DELETE", "/v1/vaults/{name}", registering.remove_vault),
    Route("GET", "/v1/project", registering.show_project),
    Route("PUT", "/v1/project", registering.name_project),
    Route("POST", "/v1/sync", syncing.sync),
    Route("GET", "/v1/validate", checking.validate),
    Route("POST", "/v1/build", checking.build),
    Route("GET", "/v1/audit", auditing.audit),
    Route("POST", "/v1/rebuild", auditing.rebuild),
)
