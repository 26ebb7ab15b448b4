"""Erases a purged entry from a repository's unpushed commits, reflogs and unused objects."""

import re
from collections.abc import Sequence

from memd.sync.history import squeezed
from memd.sync.journal_merge import journal_parts
from memd.sync.repository import Repository
from memd.sync.rewriting import NEUTRAL_MESSAGE, FileFilter, Unpushed
from memd.sync.tombstones import add_tombstone

_ID_LINE = re.compile(rb"^id:.*\n", re.MULTILINE)


def erase(repository: Repository, pushed: Sequence[str], name: str, content: bytes) -> None:
    """Erase every version of the entry that had `content` in the file `name`.

    Its removal must have been committed. Commits that `pushed` reaches are left as they are.
    """
    erased = {content}  # the filter adds each version that it takes out

    def reword(message: bytes) -> bytes:
        """A message such as `[scope] type: title` may quote an entry that its commit lacks."""
        quote = squeezed(message.partition(b": ")[2]).removesuffix(b"...")
        is_quoting = quote and any(quote in squeezed(text) for text in erased)
        return NEUTRAL_MESSAGE if is_quoting else message

    with repository.locked():
        if repository.head() is None:
            return
        unpushed = Unpushed(repository, pushed)
        if repository.layout.is_journal(name):
            keep = _journal_filter(repository, name, content, erased)
            unpushed.rewrite(lambda other: other == name, keep, reword)
        else:
            keep = _file_filter(repository, unpushed, name, content, erased)
            unpushed.rewrite(_is_note, keep, reword)
        if repository.run("rev-list", "-1", "--ignore-missing", *pushed, "--", name):
            add_tombstone(repository, name, content)
        (repository.git_folder / "COMMIT_EDITMSG").unlink(missing_ok=True)
        # Only these two reflogs are expired, because the user's stashes are a reflog as well.
        logs = ("HEAD", f"refs/heads/{repository.branch()}")
        repository.run("reflog", "expire", "--expire=never", "--expire-unreachable=now", *logs)
        repository.run("gc", "--quiet", "--prune=now")


def _journal_filter(
    repository: Repository, name: str, content: bytes, erased: set[bytes]
) -> FileFilter:
    """An edit keeps an entry's time, so its versions are the removed entries of that time."""
    times = {part.time for part in journal_parts(content) if part.time}
    current = journal_parts(repository.read(f"HEAD:{name}") or b"")
    live = {part.words for part in current if part.time in times}

    def keep(_: str, version: bytes) -> bytes:
        if not any(time.encode() in version for time in times):
            return version
        parts = journal_parts(version)
        gone = {each.text for each in parts if each.time in times and each.words not in live}
        erased.update(gone)
        return b"".join(each.text for each in parts if each.text not in gone)

    return keep


def _file_filter(
    repository: Repository, unpushed: Unpushed, name: str, content: bytes, erased: set[bytes]
) -> FileFilter:
    """Follow the entry back through renames and moves, which change at most its id."""
    history: dict[str, set[int]] = {name: {_fingerprint(content)}}
    for change, version in unpushed.versions(_is_note):
        history.setdefault(change.name, set()).add(_fingerprint(version))
    live = set(repository.records("ls-tree", "-r", "-z", "--name-only", "HEAD"))
    versions = history.pop(name)
    while earlier := [each for each in history if each not in live and history[each] & versions]:
        versions = versions.union(*map(history.pop, earlier))

    def keep(other: str, version: bytes) -> bytes | None:
        if _fingerprint(version) not in versions:
            return version
        if other in live and version == repository.read(f"HEAD:{other}"):
            return version  # another entry, which the user has kept, says the same
        erased.add(version)
        return None

    return keep


def _is_note(name: str) -> bool:
    return name.endswith(".md")


def _fingerprint(note: bytes) -> int:
    return hash(_ID_LINE.sub(b"", note, count=1))
