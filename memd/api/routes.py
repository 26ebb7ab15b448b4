"""Every route: a method and a path for one operation, whose signature says the rest."""

import inspect
import typing
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from memd.memory import (
    add,
    audit,
    briefing,
    confirm,
    done,
    edit,
    forget,
    history,
    learn,
    list_entries,
    load,
    move,
    pin,
    project,
    replace,
    review,
    save,
    search,
    show,
    stale,
    status,
    sync,
    validate,
    vault,
    why,
)


@dataclass(frozen=True)
class Route:
    """GET and DELETE take their request from the query string, the others from a JSON body."""

    method: str
    path: str
    operation: Callable[[Any, Any], msgspec.Struct]
    status: int = 200

    @property
    def has_body(self) -> bool:
        return self.method not in {"GET", "DELETE"}

    @cached_property
    def part(self) -> str:
        """The attribute of `Memory` that the operation takes: the name of its first parameter."""
        return next(iter(inspect.signature(self.operation).parameters))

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
    Route("GET", "/v1/search", search.search),
    Route("GET", "/v1/entries", list_entries.list_entries),
    Route("POST", "/v1/entries", add.add, 201),
    Route("GET", "/v1/entries/{id}", show.show),
    Route("PATCH", "/v1/entries/{id}", edit.edit),
    Route("DELETE", "/v1/entries/{id}", forget.forget),
    Route("GET", "/v1/trash", forget.list_trash),
    Route("POST", "/v1/restore", forget.restore),
    Route("GET", "/v1/stale", stale.list_stale),
    Route("POST", "/v1/confirm", confirm.confirm),
    Route("POST", "/v1/done", done.done),
    Route("POST", "/v1/move", move.move),
    Route("GET", "/v1/review", review.review),
    Route("POST", "/v1/review/replace", replace.replace),
    Route("POST", "/v1/review/merge", replace.merge),
    Route("POST", "/v1/review/keep", review.keep),
    Route("GET", "/v1/tags", list_entries.list_tags),
    Route("GET", "/v1/history", history.list_history),
    Route("POST", "/v1/history/import", history.import_history),
    Route("POST", "/v1/history/assign", history.assign),
    Route("GET", "/v1/briefing", briefing.briefing),
    Route("POST", "/v1/why", why.why),
    Route("GET", "/v1/load", load.load),
    Route("POST", "/v1/save", save.save, 201),
    Route("POST", "/v1/pin", pin.pin),
    Route("POST", "/v1/learn", learn.learn),
    Route("GET", "/v1/vaults", vault.list_vaults),
    Route("POST", "/v1/vaults", vault.add_vault, 201),
    Route("DELETE", "/v1/vaults/{name}", vault.remove_vault),
    Route("GET", "/v1/project", project.show_project),
    Route("PUT", "/v1/project", project.name_project),
    Route("POST", "/v1/sync", sync.sync_now),
    Route("GET", "/v1/validate", validate.validate),
    Route("POST", "/v1/build", validate.build),
    Route("GET", "/v1/audit", audit.audit),
    Route("POST", "/v1/rebuild", audit.rebuild),
)
