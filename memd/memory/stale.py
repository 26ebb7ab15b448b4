"""List the entries whose cited code has changed."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import msgspec

from memd.access.reader import Reader
from memd.access.replies import Listing, Summary
from memd.access.requests import Limit, Offset, Selection
from memd.access.view import View
from memd.evidence.branch import UNSHALLOW, Branch
from memd.evidence.history import shallow_commits
from memd.index.filters import Filters
from memd.index.records import CITING, EVIDENCED, Stored
from memd.index.terms import any_of, has_mark, has_vault


class StaleRequest(Selection, kw_only=True):
    """The entries whose cited code has changed or is gone."""

    moved: Annotated[bool, msgspec.Meta(description="Also those whose code only moved")] = False
    base: (
        Annotated[
            str,
            msgspec.Meta(pattern=r"^[^\x00]+$", description="Only what changed since this git ref"),
        ]
        | None
    ) = None
    limit: Limit = 50
    offset: Offset = 0


def list_stale(reader: Reader, request: StaleRequest) -> Listing:
    """List the entries whose cited code has changed or is gone, with the change. Waits for git."""
    with reader.view(request) as view:
        # A repository's documents are not memd's to mend, and must not fail a CI job unasked.
        own = [v.key for v in view.scope.vaults if request.vault or not v.is_repository]
        checkout = Path(view.scope.project.checkout.root) if view.scope.project else None
        branch = None
        if request.base is not None:
            branch = Branch(Path(view.scope.required_project().checkout.root), request.base)
        if checkout and shallow_commits(checkout):
            view.notices.append(f"This clone is shallow, so older changes are missed. {UNSHALLOW}")
        found = []
        for stored in citing_entries(reader, view, view.filters(request).within(own)):
            entry = Summary(**view.summary(stored))
            if branch:
                caused = partial(reader.staleness.caused_by, branch, view.scope, stored)
                entry.drift = list(filter(caused, entry.drift))
            if entry.drift and (entry.stale or request.moved):
                found.append(entry)
    return Listing(
        entries=found[request.offset : request.offset + request.limit],
        total=len(found),
        state=view.state,
        notices=view.notices,
    )


def citing_entries(reader: Reader, view: View, filters: Filters) -> Iterator[Stored]:
    """The entries that cite code, each once git has told all that it can about that code.

    If git fails, the view is marked as degraded.
    """
    scope = view.scope
    filters = replace(filters, marks=[*filters.marks, [CITING]])
    # A global entry is checked only if it has evidence, and only against the present project.
    checked = [has_vault([vault.key for vault in scope.vaults if vault.project])]
    checked += [has_mark(EVIDENCED)] if scope.project else []
    for batch in view.index.batches(filters, any_of(checked)):
        for trouble in sorted(reader.staleness.ask_git(scope, batch).difference(view.notices)):
            view.state = "degraded"
            view.notices.append(trouble)
        yield from batch
