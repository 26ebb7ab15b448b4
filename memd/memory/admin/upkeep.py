"""What the daemon does unasked."""

import threading
from functools import partial

import structlog

from memd.host.deferred import Deferred
from memd.memory import staleness
from memd.memory.context.briefing import refresh_context_file
from memd.memory.context.conversations import drop_old_conversations
from memd.memory.core import Memory
from memd.vaults import discovery

log = structlog.get_logger()

_ROUND_EVERY_S = 3600
_CONTEXT_FILE_DELAY_S = 1.0


def start_upkeep(memory: Memory) -> None:
    """Start indexing, embedding, syncing and tidying. It all ends when `memory` is closed."""
    context_file: Deferred[None] = Deferred(
        lambda _: refresh_context_file(memory), _CONTEXT_FILE_DELAY_S
    )
    memory.listeners.append(partial(staleness.prepare_baselines, memory))
    memory.listeners.append(lambda *_: context_file.request(None))
    discovery.register(list(discovery.near(None, None, memory.places)), memory.registry)
    indexer = memory.indexer
    for vault in memory.registry.vaults:
        indexer.tracked(vault)
    memory.after_indexing.callback(context_file.flush)
    memory.meaning.start()
    memory.closing.callback(memory.meaning.close)
    memory.eraser.finish(0)
    memory.sync.start()
    stopping = threading.Event()
    memory.closing.callback(stopping.set)
    threading.Thread(target=_tidy, args=(memory, stopping), name="upkeep", daemon=True).start()


def _tidy(memory: Memory, stopping: threading.Event) -> None:
    while True:
        try:
            drop_old_conversations(memory)
            discovery.drop_long_missing(memory.registry)
        except Exception:
            log.exception("upkeep failed")
        if stopping.wait(_ROUND_EVERY_S):
            return
