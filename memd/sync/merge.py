"""Merges a fetched commit into the work tree and the current branch."""

import re
from collections.abc import Iterator

from memd.errors import UnavailableError
from memd.sync.displaced import trash_displaced
from memd.sync.renames import rename_clashes
from memd.sync.repository import FileChange, Repository
from memd.sync.staging import Staging
from memd.sync.tombstones import Tombstones
from memd.sync.worktree import WorkTree
from memd.vaults.trash import Trash

_FILE_MODES = frozenset({"100644", "100755"})
_HOSTING_FILE = re.compile(r"(?:README|LICEN[CS]E|COPYING|\.)[^/]*", re.IGNORECASE)
_MESSAGE = "Merge entries from another machine"


def merge(repository: Repository, tree: WorkTree, trash: Trash, theirs: str) -> bool:
    """Merge the commit `theirs`, and say whether it brought anything new."""
    with repository.locked():
        staging = Staging(repository)
        head = staging.head
        base = repository.merge_base(head, theirs) if head else None
        if base == theirs:
            return False
        start = base or repository.empty_tree()
        changes = _changes(repository, start, theirs)
        if base is None:
            _refuse_other_project(repository, changes)
        renamed = rename_clashes(repository, tree, start, changes)
        tombstones = Tombstones(repository, tree, trash, base, theirs)
        for name, old, new in _versions(repository, changes):
            tree.apply(name, *tombstones.enforce(name, renamed.get(name, old), new))
        # Other files, such as a README, are staged without being written to disk.
        staging.add_changes(changes).add_files(tree.touched)
        staging.commit(_MESSAGE, [head, theirs] if head and head != base else [theirs])
        return True


def follow_rewrite(
    repository: Repository, tree: WorkTree, trash: Trash, base: str, theirs: str
) -> None:
    """Move to `theirs`, a rewritten history that has replaced the commit `base`.

    What this machine changed since `base` becomes one new commit, so no old commit is pushed back.
    Entries that the rewrite removed or changed go to the trash, even if they were edited here:
    such an edit would still hold the text that the user wanted gone.
    """
    with repository.locked():
        staging, layout = Staging(repository), repository.layout
        changes = _changes(repository, base, theirs)
        _refuse_other_project(repository, _changes(repository, repository.empty_tree(), theirs))
        renamed = rename_clashes(repository, tree, base, changes)
        displaced = 0
        for name, old, new in _versions(repository, changes):
            outgoing = renamed.get(name, old)
            if old is not None and not layout.is_line_set(name):
                outgoing, count = trash_displaced(trash, layout, tree, name, old, new)
                displaced += count
            tree.apply(name, outgoing, new)
        if displaced:
            tree.report(
                ".",
                f"the remote's history was rewritten. The entries that it dropped or changed "
                f"({displaced}) are in the trash, which `memctl restore` lists",
            )
        staging.add_changes(changes).add_files(tree.touched).commit(_MESSAGE, [theirs])


def _changes(repository: Repository, base: str, theirs: str) -> list[FileChange]:
    """The changes to ordinary files. Links and submodules are left out."""
    changes = repository.changes(base, theirs)
    ordinary = [change for change in changes if change.is_removal or change.mode in _FILE_MODES]
    # Removals go first: if the file system ignores case, a rename may have only one file.
    return sorted(ordinary, key=lambda change: not change.is_removal)


def _versions(
    repository: Repository, changes: list[FileChange]
) -> Iterator[tuple[str, bytes | None, bytes | None]]:
    """The name, old content and new content of each changed file that belongs in the work tree."""
    notes = [change for change in changes if repository.layout.holds(change.name)]
    blobs = repository.read_all([blob for change in notes for blob in (change.old, change.new)])
    for change in notes:
        yield change.name, next(blobs), next(blobs)


def _refuse_other_project(repository: Repository, changes: list[FileChange]) -> None:
    """A mistaken URL must not publish private notes in somebody's code."""
    layout = repository.layout
    names = [change.name for change in changes if not _HOSTING_FILE.fullmatch(change.name)]
    if names and not any(map(layout.holds, names)):
        raise UnavailableError(
            f"the remote holds something else, such as {names[0]}. "
            f"Name an empty repository with `{layout.remote_command}`."
        )
