"""Puts in the trash the entries that a rewritten remote history no longer has."""

from memd.entries.redaction import redact
from memd.entries.times import now
from memd.sync.journal_merge import journal_parts
from memd.sync.layouts import Layout
from memd.sync.worktree import WorkTree
from memd.vaults.trash import Discarded, Trash
from memd.vaults.vault import Vault


def trash_displaced(
    trash: Trash, layout: Layout, tree: WorkTree, name: str, old: bytes, new: bytes | None
) -> tuple[bytes | None, int]:
    """Trash this machine's version of each entry that differs between `old` and `new`.

    Returns the base with which merging `new` takes those entries out, and their number.
    """
    path, ours = tree.path(name).resolve(), tree.read(name)
    if ours is None or ours == new:
        return old, 0
    if layout.is_journal(name):
        vault = Vault(name="", path=str(path.parent), format="journal", origin="found")
        before = {part.words: part for part in journal_parts(old)}
        after = {part.words for part in journal_parts(new or b"")}
        here = {part.words: part for part in journal_parts(ours)}
        # An entry that was edited here still has the time of the version that it replaced.
        edited = {before[words].time for words in before.keys() - after - here.keys()}
        gone = [
            part
            for words, part in here.items()
            if part.time and words not in after and (words in before or part.time in edited)
        ]
        texts = [part.text for part in gone]
        base = old + b"".join(part.text for part in gone if part.words not in before)
    else:
        root = tree.path("/".join(name.split("/")[: 1 if name.startswith("global/") else 2]))
        vault = Vault(name="", path=str(root.resolve()), format="jotbook", origin="private")
        texts, base = [ours], ours
    relative, moment = str(path.relative_to(vault.path)), now()
    for text in texts:
        entry = vault.layout.parse(vault.source(relative, text, moment.timestamp())).entries[0]
        trash.put(
            Discarded(
                id=entry.id,
                title=redact(entry.title)[0],
                vault_path=vault.path,
                path=relative,
                forgotten=now(),
                content=text,
            )
        )
    return base, len(texts)
