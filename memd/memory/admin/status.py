"""How memd stands, and waiting until the index matches the disk."""

import os
import time
from collections.abc import Callable, Sequence
from typing import Annotated

import msgspec

import memctl
from memd.index.vectors.service import MeaningStatus
from memd.memory.admin.registering import VaultView, view_of
from memd.memory.core import Memory
from memd.memory.relations import relations_among
from memd.memory.requests import Request, Selection
from memd.memory.scope import health_of, scope_of
from memd.memory.views import Answer, FileProblem
from memd.sync import SyncState
from memd.vaults.vault import Vault

_MOST_PROBLEMS = 200
_INDEX_PATIENCE_S = 600
_DAY_S = 86_400
_PROGRESS_EVERY_S = 0.2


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

    timeout: Annotated[float, msgspec.Meta(gt=0, le=_DAY_S)] | None = None
    embeddings: bool = False


def status(memory: Memory, request: Request) -> Status:
    """Report the daemon's state, its vaults, and the files that have problems."""
    bad_settings = memory.settings.problem
    if request.cwd is not None and not bad_settings:
        scope_of(memory, request).settle()
    vaults = memory.registry.vaults
    present = [vault for vault in vaults if vault.is_expected]
    state, notices = health_of(memory, present)
    if bad_settings:
        state, notices = "degraded", [bad_settings, *notices]
    notices += memory.registry.notices()
    if memory.eraser.is_pending:
        notices.append(
            "Purged entries are being erased from the index; `memctl wait` waits for it."
        )
    problems = problems_in(memory, present)
    return Status(
        version=memctl.__version__,
        pid=os.getpid(),
        state=state,
        notices=notices,
        vaults=[view_of(memory, vault) for vault in vaults],
        problems=problems[:_MOST_PROBLEMS],
        problem_count=len(problems),
        sync=[each for each in memory.sync.states() if os.path.isdir(each.path)],
        meaning=memory.meaning.status(),
    )


def problems_in(memory: Memory, vaults: Sequence[Vault]) -> list[FileProblem]:
    """What is wrong in the files of these vaults."""
    problems = []
    for vault in vaults:
        found = [*memory.indexer.tracked(vault).problems, *memory.index.catalog.problems(vault.key)]
        problems += [FileProblem.of(vault, path, problem) for path, problem in found]
    roots = {vault.key: vault.path for vault in vaults}
    return problems + [
        FileProblem(f"{roots[stored.vault]}/{stored.path}", 1, cause)
        for stored, cause in relations_among(memory, vaults).problems
    ]


def wait(
    memory: Memory, request: WaitRequest, progress: Callable[[str], None] = lambda _: None
) -> Status:
    """Compare every vault with the disk, and return once the index and snapshots match it."""
    scope_of(memory, request, "all")
    vaults = memory.registry.vaults
    for vault in vaults:
        memory.indexer.tracked(vault)
        memory.indexer.look_at(vault)
    timeout = request.timeout or (_DAY_S if request.embeddings else _INDEX_PATIENCE_S)
    deadline = time.monotonic() + timeout
    await_index(memory, vaults, timeout, progress)
    memory.eraser.finish(max(deadline - time.monotonic(), 0))
    memory.snapshots.flush()
    memory.evidence.catch_up(max(deadline - time.monotonic(), 0))
    while request.embeddings and not memory.meaning.wait(_PROGRESS_EVERY_S):
        if time.monotonic() >= deadline:
            break
        progress(str(memory.meaning.status()))
    return status(memory, Request())


def await_index(
    memory: Memory, vaults: Sequence[Vault], timeout: float, progress: Callable[[str], None]
) -> None:
    """Wait until these vaults have no backlog, telling `progress` how far it is."""
    indexer, deadline = memory.indexer, time.monotonic() + timeout
    while not indexer.settle(vaults, min(_PROGRESS_EVERY_S, timeout), fully=True):
        if indexer.trouble or time.monotonic() >= deadline:
            return
        left = sum(indexer.tracked(vault).backlog for vault in vaults)
        progress(f"Indexing: {left:,} files to go" if left else "Looking for changes")


def await_first_index(memory: Memory, request: Selection, progress: Callable[[str], None]) -> bool:
    """Wait for the vaults of a selection that have never been whole. Returns whether any were."""
    vaults = scope_of(memory, request, request.scope).vaults
    new = [vault for vault in vaults if not memory.indexer.tracked(vault).scanned]
    await_index(memory, new, _INDEX_PATIENCE_S, progress)
    return bool(new)
