"""Report memd's status, and wait until the index matches the disk."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

import msgspec

import memctl
from memd.access.hints import hints_for
from memd.access.reader import Reader
from memd.access.replies import Answer, FileProblem
from memd.access.requests import Request
from memd.access.scope import Scope, scope_of
from memd.access.view import View
from memd.conversations.follower import Follower
from memd.entries.times import DAY_S
from memd.host.git import GitError
from memd.index.vectors.service import MeaningStatus
from memd.indexing.erasing import Eraser
from memd.memory.vault import VaultView, view_of
from memd.sync import Sync, SyncState
from memd.vaults.standing import Standing
from memd.vaults.vault import Vault

_MOST_PROBLEMS = 200
_INDEX_PATIENCE_S = 600

_PROGRESS_EVERY_S = 0.2


@dataclass(frozen=True)
class Monitor:
    """The parts that work in the background, for operations that report on them or wait."""

    reader: Reader
    sync: Sync
    eraser: Eraser
    follower: Follower
    flush_snapshots: Callable[[], object]


class Status(Answer, kw_only=True):
    """The daemon, its vaults, and what is wrong in their files."""

    version: str
    pid: int
    vaults: list[VaultView]
    problems: list[FileProblem]
    problem_count: int
    sync: list[SyncState]
    meaning: MeaningStatus


class WaitRequest(Request, kw_only=True):
    """How long to wait, in seconds, and whether for every entry's vectors too."""

    timeout: Annotated[float, msgspec.Meta(gt=0, le=DAY_S)] | None = None
    embeddings: bool = False


def status(monitor: Monitor, request: Request) -> Status:
    """Report the daemon's state, its vaults, and the files that have problems."""
    reader, store = monitor.reader, monitor.reader.store
    bad_settings = store.settings.problem
    standing, hints = Standing(), []
    if request.cwd is not None and not bad_settings:
        try:
            scope = scope_of(store, request)
        except GitError as error:
            hints = [str(error)]
        else:
            reader.settle(scope)
            standing, hints = scope.standing._replace(project=None), hints_for(store, scope)
    vaults = store.registry.vaults
    present = [vault for vault in vaults if vault.is_expected]
    with reader.peek(Scope(None, present, present, standing=standing)) as view:
        state, notices, problems = view.state, view.notices, problems_in(reader, view)
    if bad_settings:
        state, notices = "degraded", [bad_settings, *notices]
    notices += store.registry.notices() + hints
    if monitor.eraser.is_pending:
        notices.append(
            "Purged entries are being erased from the index; `memctl wait` waits for it."
        )
    return Status(
        version=memctl.__version__,
        pid=os.getpid(),
        state=state,
        notices=notices,
        vaults=[view_of(reader, vault) for vault in vaults],
        problems=problems[:_MOST_PROBLEMS],
        problem_count=len(problems),
        sync=[each for each in monitor.sync.states() if os.path.isdir(each.path)],
        meaning=reader.meaning.status(),
    )


def problems_in(reader: Reader, view: View) -> list[FileProblem]:
    """What is wrong in the files of a view's vaults."""
    problems, scope = [], view.scope
    for vault in scope.vaults:
        found = [*reader.indexer.tracked(vault).problems, *view.index.catalog.problems(vault.key)]
        problems += [FileProblem.of(vault, path, problem) for path, problem in found]
    return problems + [
        FileProblem(scope.path_of(stored), 1, cause)
        for stored, cause in view.relations.problems
        if scope.by_key[stored.vault] in scope.vaults
    ]


def wait(
    monitor: Monitor, request: WaitRequest, progress: Callable[[str], None] = lambda _: None
) -> Status:
    """Compare every vault with the disk, and return once the index and snapshots match it."""
    reader = monitor.reader
    monitor.follower.catch_up(request.timeout, scan=True)
    scope_of(reader.store, request, "all")
    vaults = reader.store.registry.vaults
    for vault in vaults:
        reader.indexer.tracked(vault)
        reader.indexer.look_at(vault)
    timeout = request.timeout or (DAY_S if request.embeddings else _INDEX_PATIENCE_S)
    deadline = time.monotonic() + timeout
    await_index(reader, vaults, timeout, progress)
    monitor.eraser.finish(max(deadline - time.monotonic(), 0))
    monitor.flush_snapshots()
    reader.staleness.evidence.catch_up(max(deadline - time.monotonic(), 0))
    while request.embeddings and not reader.meaning.wait(_PROGRESS_EVERY_S):
        if time.monotonic() >= deadline:
            break
        progress(str(reader.meaning.status()))
    return status(monitor, Request())


def await_index(
    reader: Reader, vaults: Sequence[Vault], timeout: float, progress: Callable[[str], None]
) -> None:
    """Wait until these vaults have no backlog, telling `progress` how far it is."""
    indexer, deadline = reader.indexer, time.monotonic() + timeout
    while not indexer.settle(vaults, min(_PROGRESS_EVERY_S, timeout), fully=True):
        if indexer.trouble or time.monotonic() >= deadline:
            return
        left = sum(indexer.tracked(vault).backlog for vault in vaults)
        progress(f"Indexing: {left:,} files to go" if left else "Looking for changes")


def await_first_index(reader: Reader, request: Request, progress: Callable[[str], None]) -> bool:
    """Wait for the selected vaults that have never been indexed. Returns whether any were."""
    vaults = scope_of(reader.store, request).vaults
    new = [vault for vault in vaults if not reader.indexer.tracked(vault).scanned]
    await_index(reader, new, _INDEX_PATIENCE_S, progress)
    return bool(new)
