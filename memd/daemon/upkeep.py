"""What the daemon does unasked."""

import threading
from functools import partial

import structlog

from memd.core import Memory
from memd.host.deferred import Deferred
from memd.memory.briefing import refresh_context_file
from memd.memory.conversations import drop_old_conversations
from memd.vaults import discovery

log = structlog.get_logger()

_ROUND_EVERY_S = 3600
_CONTEXT_FILE_DELAY_S = 1.0


def start_upkeep(memory: Memory) -> None:
    """Start indexing, embedding, syncing and tidying. It all ends when `memory` is closed."""
    context_file: Deferred[None] = Deferred(
        lambda _: refresh_context_file(memory.reader), _CONTEXT_FILE_DELAY_S
    )
    discovery.register(list(discovery.near(None, None, memory.store.places)), memory.store.registry)
    indexer = memory.reader.indexer
    memory.listeners.append(partial(memory.reader.staleness.prepare_baselines, indexer.index))
    memory.listeners.append(lambda *_: context_file.request(None))
    for vault in memory.store.registry.vaults:
        indexer.tracked(vault)
    memory.after_indexing.callback(context_file.flush)
    memory.reader.meaning.start()
    memory.closing.callback(memory.reader.meaning.close)
    memory.writer.eraser.finish(0)
    memory.sync.start()
    stopping = threading.Event()
    memory.closing.callback(stopping.set)
    threading.Thread(target=_tidy, args=(memory, stopping), name="upkeep", daemon=True).start()


def _tidy(memory: Memory, stopping: threading.Event) -> None:
    while True:
        try:
            drop_old_conversations(memory.store)
            discovery.drop_long_missing(memory.store.registry)
        except Exception:
            log.exception("upkeep failed")
        if stopping.wait(_ROUND_EVERY_S):
            return
