"""Starts the daemon's background jobs."""

from functools import partial

from memd.access.rescue import rescue_orphans
from memd.conversations.records import expire_records
from memd.core import Memory
from memd.host.background import BackgroundJob
from memd.memory.briefing import refresh_context_file
from memd.vaults import discovery
from memd.vaults.sharing import revisit_writers

_TIDY_EVERY_S = 3600
_CONTEXT_FILE_DELAY_S = 1.0


def start_upkeep(memory: Memory) -> None:
    """Start indexing, embedding, syncing, recording and tidying. Closing `memory` ends them."""
    discovery.register(list(discovery.near(None, None, memory.store.places)), memory.store.registry)
    indexer = memory.reader.indexer
    context_file = BackgroundJob("context", partial(refresh_context_file, memory.reader), rest=20)
    memory.listeners.append(partial(memory.reader.staleness.prepare_baselines, indexer.index))
    memory.listeners.append(lambda *_: context_file.schedule(_CONTEXT_FILE_DELAY_S))
    for vault in memory.store.registry.vaults:
        indexer.tracked(vault)
    memory.after_indexing.callback(context_file.flush)
    memory.reader.meaning.start()
    memory.closing.callback(memory.reader.meaning.close)
    memory.writer.eraser.finish(0)
    memory.sync.start()
    memory.follower.start()
    tidying = BackgroundJob("tidying", partial(_tidy, memory))
    memory.closing.callback(tidying.close, timeout=1)
    tidying.schedule()


def _tidy(memory: Memory) -> float:
    expire_records(memory.store)
    rescue_orphans(memory.store)
    discovery.drop_removed_worktrees(memory.store.registry)
    discovery.drop_long_missing(memory.store.registry)
    revisit_writers(memory.store.places, memory.store.registry)
    return _TIDY_EVERY_S
