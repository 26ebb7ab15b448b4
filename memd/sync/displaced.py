"""Puts in the trash the entries that a purge or a rewritten history takes from this machine."""

from memd.entries.times import now
from memd.sync.journal_merge import JournalPart, journal_parts
from memd.sync.layouts import Layout
from memd.sync.worktree import WorkTree
from memd.vaults.trash import Discarded, Trash
from memd.vaults.vault import Vault


def edits_in(version: bytes, old: bytes, times: set[str]) -> list[JournalPart]:
    """The entries of a journal's `version` that are edits of the entries of `times` in `old`."""
    before, after = (
        {part.words: part for part in journal_parts(journal) if part.time in times}
        for journal in (old, version)
    )
    # An edited entry has the time of the one that it replaces.
    replaced = {before[words].time for words in before.keys() - after.keys()}
    return [part for words, part in after.items() if words not in before and part.time in replaced]


def trash_displaced(
    trash: Trash, layout: Layout, tree: WorkTree, name: str, old: bytes, new: bytes | None
) -> tuple[bytes | None, int]:
    """Trash this machine's version of each entry that differs between `old` and `new`.

    Returns the base with which merging `new` takes those entries out, and their number.
    """
    ours = tree.read(name)
    if ours is None or ours == new:
        return old, 0
    if not layout.is_journal(name):
        put_in_trash(trash, layout, tree, name, [ours])
        return ours, 1
    kept = {part.words for part in journal_parts(new or b"")}
    dropped = {p.words: p.time for p in journal_parts(old) if p.time and p.words not in kept}
    edits = [p.text for p in edits_in(ours, old, set(dropped.values())) if p.words not in kept]
    texts = [part.text for part in journal_parts(ours) if part.words in dropped] + edits
    put_in_trash(trash, layout, tree, name, texts)
    return old + b"".join(edits), len(texts)


def put_in_trash(
    trash: Trash, layout: Layout, tree: WorkTree, name: str, texts: list[bytes]
) -> None:
    """Keep entries of the file `name` where `memctl restore` finds them."""
    folders = name.split("/")[: 2 if name.startswith("projects/") else 1]
    root = tree.root.joinpath(*folders).resolve()
    kind = "journal" if layout.is_journal(name) else "jotbook"
    vault = Vault(name="", path=str(root), format=kind, origin="private")
    relative = name.split("/", len(folders))[-1]
    for text in texts:
        entry = vault.layout.parse(vault.source(relative, text, now().timestamp())).entries[0]
        trash.put(Discarded.of(vault, relative, entry, text))
