"""The entry point for every operation that reads entries."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial

from memd.access.handles import is_handle
from memd.access.hints import branch_hint, relatives_hint
from memd.access.replies import State
from memd.access.requests import Request
from memd.access.scope import Scope, scope_of
from memd.access.staleness import Staleness
from memd.access.store import Store
from memd.access.view import View
from memd.entries.header import read_note
from memd.entries.model import digest
from memd.entries.redaction import redact
from memd.errors import ConflictError, NotFoundError, UnavailableError
from memd.index.records import Stored
from memd.index.vectors.service import EmbeddingService
from memd.indexing.indexer import Indexer
from memd.retrieval.versions import spellings
from memd.vaults.vault import UnreadableError, Vault

# How long a read waits for the index. Without a daemon, nothing would finish the job later.
_PATIENCE_S = 1.0
_PATIENCE_ALONE_S = 3600.0


@dataclass(frozen=True)
class Reader:
    """Opens views. Close one before any long wait: an open view keeps SQLite's log growing."""

    store: Store
    indexer: Indexer
    meaning: EmbeddingService
    staleness: Staleness
    in_daemon: bool
    has_deadline: bool = False  # as in a hook, where a late answer is thrown away

    def view(self, asked: Request | Scope) -> AbstractContextManager[View]:
        """A view that includes the changes made before this call, or says that it may not."""
        scope = asked if isinstance(asked, Scope) else scope_of(self.store, asked)
        self.settle(scope)
        return self.peek(scope)

    def settle(self, scope: Scope) -> None:
        """Wait, briefly, until the index has the changes made so far."""
        patience = _PATIENCE_S if self.in_daemon else _PATIENCE_ALONE_S
        self.indexer.settle(scope.context, patience, strict=self.has_deadline)

    @contextmanager
    def peek(self, scope: Scope) -> Iterator[View]:
        """A view of the last commit, without waiting for the changes made since."""
        # Health comes first, or a commit in between could make a partial view look complete.
        state, notices = self._health(scope.vaults)
        notices += filter(None, [branch_hint(scope)])
        with self.indexer.index.reader() as index:
            hint = partial(relatives_hint, self.store, scope)
            yield View(scope, index, state, notices, self.staleness, self.store, hint)

    @contextmanager
    def entry(self, scope: Scope, wanted: str) -> Iterator[tuple[View, Stored]]:
        """A view, and one entry in it with its body as it is on disk, less any credentials."""
        for is_last_try in (False, True):
            with self.view(scope) as view:
                stored = view.locate(wanted)
                if self._matches_disk(view, stored) or is_last_try:
                    yield view, stored
                    return

    @contextmanager
    def entry_to_change(self, scope: Scope, wanted: str) -> Iterator[tuple[View, Stored]]:
        """Like `entry`, but one in another checkout must be named by its vault or its path."""
        with self.entry(scope, wanted) as (view, stored):
            names_no_place = is_handle(wanted) or stored.entry.id in spellings(wanted)
            if stored.vault in scope.standing.elsewhere and names_no_place:
                raise ConflictError(
                    f"{wanted} is only in another checkout, at {scope.path_of(stored)}. To change "
                    f"it there, use {scope.by_key[stored.vault].name}:{stored.entry.id}."
                )
            yield view, stored

    def find(self, scope: Scope, wanted: str) -> Stored:
        """An entry to change, for a caller that needs no view."""
        with self.entry_to_change(scope, wanted) as (_, stored):
            return stored

    def _matches_disk(self, view: View, stored: Stored) -> bool:
        """Whether the entry equals its file. If so, fill in its body; if not, reindex it."""
        vault = view.scope.by_key[stored.vault]
        if self.indexer.tracked(vault).trouble:
            raise UnavailableError(" ".join(view.notices))
        if vault.layout.many_per_file:
            return True
        try:
            content, status = vault.read(stored.path)
        except FileNotFoundError:
            self.indexer.look_at(vault, stored.path)
            message = f"{stored.entry.id!r} has been deleted or moved. Search for it."
            raise NotFoundError(message) from None
        except UnreadableError as error:
            raise UnavailableError(f"{view.scope.path_of(stored)}: {error}.") from error
        text = vault.source(stored.path, content, status.st_mtime).text
        if digest(text) != stored.entry.version:
            self.indexer.wrote(vault, stored.path)
            return False
        body = read_note(text).body.rstrip()  # the index leaves out a template's guidance
        stored.entry.body = body if body == stored.entry.body else redact(body)[0]
        return True

    def _health(self, vaults: Sequence[Vault]) -> tuple[State, list[str]]:
        """Whether answers from these vaults are complete, and if not, why."""
        state: State = "ready"
        notices = []
        tracked = [(vault, self.indexer.tracked(vault)) for vault in vaults]
        for vault, each in tracked:
            if each.backlog or not each.scanned:
                state = "indexing"
                notices.append(f"Vault {vault.name} is being indexed; `memctl wait` waits for it.")
        for vault, each in tracked:
            if each.trouble:
                state = "degraded"
                notices.append(
                    f"Vault {vault.name} is unavailable ({vault.path}: {each.trouble}); its index "
                    f"is kept. Restore the folder, or run `memctl vault remove {vault.name}`."
                )
            elif each.unwatched:
                state = "degraded"
                notices.append(
                    f"Vault {vault.name} is polled, not watched ({each.unwatched}), so changes "
                    "show a few seconds late. Raise fs.inotify.max_user_watches, then run "
                    "`memd restart`."
                )
        if trouble := self.indexer.trouble:
            state = "degraded"
            notices.append(f"The index cannot be updated ({trouble}). Run `memctl doctor`.")
        return state, notices
