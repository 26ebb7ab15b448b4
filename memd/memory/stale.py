"""List the entries whose cited code has changed."""

from dataclasses import replace
from itertools import batched
from typing import Annotated

import msgspec

from memd.access.reader import Reader
from memd.access.replies import Listing, Summary
from memd.access.requests import Limit, Offset, Selection
from memd.index.records import CITING, EVIDENCED
from memd.index.terms import any_of, has_mark, has_vault

_BATCH = 250  # entries in memory at a time


class StaleRequest(Selection, kw_only=True):
    """The entries whose cited code has changed or is gone."""

    moved: Annotated[bool, msgspec.Meta(description="Also those whose code only moved")] = False
    limit: Limit = 50
    offset: Offset = 0


def list_stale(reader: Reader, request: StaleRequest) -> Listing:
    """List the entries whose cited code has changed or is gone, with the change. Waits for git."""
    found, troubles = [], set()
    with reader.view(request) as view:
        scope, filters = view.scope, view.filters(request)
        filters = replace(filters, marks=[*filters.marks, [CITING]])
        # Of a global entry only the evidence is checked, and only against the project at hand.
        # A repository's documents are not memd's to mend, and must not fail a CI job unasked.
        own = [v for v in scope.vaults if v.project and (request.vault or not v.is_repository)]
        checked = [has_vault([vault.key for vault in own])]
        checked += [has_mark(EVIDENCED)] if scope.project else []
        for keys in batched(view.index.terms.every(filters, any_of(checked)), _BATCH, strict=False):
            batch = view.index.entries(list(keys))
            troubles |= reader.staleness.ask_git(scope, batch)
            summaries = (Summary(**view.summary(stored)) for stored in batch)
            found += [each for each in summaries if each.stale or (request.moved and each.drift)]
    return Listing(
        entries=found[request.offset : request.offset + request.limit],
        total=len(found),
        state="degraded" if troubles else view.state,
        notices=[*view.notices, *sorted(troubles)],
    )
