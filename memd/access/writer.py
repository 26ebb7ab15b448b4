"""The entry point for every operation that changes entries."""

from dataclasses import dataclass, field

from memd.access.reader import Reader
from memd.access.recent import RecentWrites
from memd.access.replies import Written
from memd.access.scope import Scope
from memd.access.store import Store
from memd.entries.model import Entry
from memd.entries.times import format_time, now
from memd.errors import ConflictError
from memd.host import files
from memd.index.records import Stored
from memd.indexing.erasing import Eraser
from memd.indexing.reading import parse_safely
from memd.sync import Sync
from memd.vaults.copies import drop_copy, keep_copy
from memd.vaults.formats.protocol import Source
from memd.vaults.vault import Vault


@dataclass(frozen=True)
class Writer:
    """An operation changes a file itself, and then calls `announce`."""

    store: Store
    reader: Reader
    sync: Sync
    eraser: Eraser
    recent: RecentWrites = field(default_factory=RecentWrites)

    def announce(
        self,
        scope: Scope,
        vault: Vault,
        path: str,
        entry: Entry,
        verb: str = "",
        *,
        is_new: bool = True,
    ) -> tuple[Written, int]:
        """Tell the index and sync of a changed file. Also returns the indexer's request number.

        If the entry's text `is_new`, it describes the code as that stands now.
        """
        warnings: list[str] = []
        if is_new:
            self.reader.staleness.record_baseline(scope.project, vault, path, entry)
            warnings += self.reader.staleness.dead_ends(scope.project, vault, path, entry).values()
        if vault.in_worktree and not vault.is_repository:
            (drop_copy if verb == "forget" else keep_copy)(vault, path, self.store.places)
        request = self.reader.indexer.wrote(vault, path)
        file = vault.root / path
        owner = "project" if vault.project else "global"
        message = f"[{owner}] {verb or entry.type}: {entry.title[:50]}"
        self.sync.written(file, message, time=entry.created, replaces=verb in {"edit", "forget"})
        warnings += filter(None, [self.sync.warning(file)])
        return Written.of(vault, path, entry, warnings=warnings), request


def publish(vault: Vault, path: str, text: str) -> bool:
    """Put an entry's text on disk, inside its vault. Returns False if its file is taken."""
    files.make_folder(vault.writable(path).parent)
    try:
        vault.layout.publish(vault.root, path, text)
    except ConflictError:
        return False
    return True


def own_source(vault: Vault, path: str, content: bytes) -> Source:
    """A file's text, decoded so that `own_bytes` gives back exactly the same bytes."""
    return Source(vault.root, path, content.decode(errors="surrogateescape"), format_time(now()))


def read_own_source(vault: Vault, path: str) -> Source:
    """A file as it is on disk now, decoded as by `own_source`."""
    return own_source(vault, path, vault.read(path)[0])


def read_own_entry(vault: Vault, stored: Stored) -> Source:
    """Like `read_own_source`, with only the part of the file that is this entry."""
    source = read_own_source(vault, stored.path)
    start, end = vault.layout.span(source, stored.entry.id)
    return source._replace(text=source.text[start:end])


def own_bytes(text: str) -> bytes:
    """The bytes that `own_source` decoded into this text."""
    return text.encode(errors="surrogateescape")


def entry_from(vault: Vault, path: str, content: bytes) -> Entry:
    """The one entry in `content`, less any credentials."""
    return parse_safely(vault, vault.source(path, content, now().timestamp()), content).entries[0]
