"""Renames a new file whose name another machine has also used, and updates references to it."""

import os
import posixpath
from functools import partial

from memd.entries.references import with_references
from memd.host import files
from memd.sync.layouts import PRIVATE
from memd.sync.repository import FileChange, Repository
from memd.sync.worktree import WorkTree, copy_name

_GLOBAL_ENTRIES = "global/entries"


def rename_clashes(
    repository: Repository, tree: WorkTree, base: str, changes: list[FileChange]
) -> dict[str, bytes]:
    """Copy each of our files that `changes` also adds to a new name, before they are merged.

    Returns the content of the originals by name. The merge may overwrite those.
    """
    layout = repository.layout
    if layout is not PRIVATE:  # a journal's ids come from its text, and so never clash
        return {}
    incoming = {change.name: change for change in changes if layout.holds(change.name)}

    def our_own(name: str) -> bytes | None:
        """Our version of a file, unless the other side has the same."""
        ours = tree.read(name)
        return None if name in incoming and ours == repository.read(incoming[name].new) else ours

    clashes = {
        name: ours
        for name, change in incoming.items()
        if not change.old.strip("0") and not layout.is_line_set(name) and tree.path(name).exists()
        if (ours := our_own(name)) is not None
    }
    if not clashes:
        return {}
    copies = {name: copy_name(name, ours) for name, ours in clashes.items()}

    def updated(name: str, content: bytes) -> bytes:
        if not name.endswith(".md"):
            return content
        text = content.decode(errors="surrogateescape")
        new_text = with_references(text, partial(_follow, tree, copies, name))
        return new_text.encode(errors="surrogateescape")

    for name, ours in clashes.items():
        message = f"renamed, since another machine also wrote a {posixpath.basename(name)}"
        tree.keep_copy(copies[name], updated(name, ours), message)
    # The clashing names did not exist at `base`, so only files changed since then refer to them.
    committed = repository.changes(base, "HEAD") if repository.head() else []
    for name in repository.changed().union(change.name for change in committed):
        if layout.holds(name) and name not in {*clashes, *copies.values()} and our_own(name):
            files.rewrite(tree.path(name), partial(updated, name))
            tree.touched.append(name)
    if repository.on_renames:
        repository.on_renames({tree.root / old: tree.root / new for old, new in copies.items()})
    return clashes


def _follow(tree: WorkTree, copies: dict[str, str], source: str, reference: str) -> str:
    """What a reference in the file `source` becomes. It is an id, `vault:id` or a path."""
    vault, _, target = reference.rpartition(":")
    here = posixpath.dirname(source)
    if vault:
        # A project's private vault is called NAME-private, and NAME differs between machines.
        is_own = here != _GLOBAL_ENTRIES and "-private" in vault
        folders = [_GLOBAL_ENTRIES] if vault == "global" else [here] if is_own else []
    else:
        root = posixpath.dirname(here)
        folders = [here, root, f"{root}/assets", _GLOBAL_ENTRIES]
    for folder in folders:
        for suffix in (".md", ""):
            name = posixpath.normpath(f"{folder}/{target}{suffix}")
            if name in copies and name != source:
                old, new = (posixpath.basename(each) for each in (name, copies[name]))
                head, found, _ = reference.rpartition(old.removesuffix(suffix))
                return head + new.removesuffix(suffix) if found else reference
            # An entry that names its own id means another entry with that id.
            if name != source and PRIVATE.holds(name) and os.path.isfile(tree.root / name):
                return reference
    return reference
