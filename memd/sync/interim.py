"""Keeps the writes that are made while the user's rebase, merge or other git command is unfinished.

Such a write cannot be committed, and aborting the command resets the files. So it is also recorded
in the git folder, and applied again once the command is over.
"""

from contextlib import suppress
from pathlib import Path

import msgspec

from memd.entries.model import digest
from memd.entries.times import format_time, parse_time
from memd.host import files
from memd.sync.journal_merge import JournalPart, journal_parts
from memd.sync.repository import Repository
from memd.sync.worktree import Conflict, WorkTree
from memd.vaults.formats.journal import KEPT_IDS


class _Recorded(msgspec.Struct):
    """A file before and after the writes, or the entries that they took from and gave a journal."""

    name: str
    before: bytes | None = None
    after: bytes | None = None


class InterimWrites:
    """The recorded writes of one repository."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    @property
    def is_pending(self) -> bool:
        return any(self._folder.glob("*.json"))

    def record(self, name: str, time: str, *, replaces: bool) -> None:
        """Record a write if a git command is unfinished. `Sync.written` explains the arguments."""
        repository = self._repository
        is_journal = repository.layout.is_journal(name)
        path = self._folder / f"{digest(name, time if is_journal else '')}.json"
        is_unfinished = repository.unfinished()
        if not (is_unfinished or (replaces and path.exists())):
            return
        if is_journal and replaces:  # an edit also notes the id that the entry keeps
            self.record(str(Path(name).with_name(KEPT_IDS)), time, replaces=False)
        files.make_folder(self._folder)
        with files.locked(self._folder):
            file = repository.root / name
            after = file.read_bytes() if file.exists() else None
            earlier = _read(path) if path.exists() else None
            if not is_unfinished and not (earlier and (is_journal or after is None)):
                return  # the file may have been reset, so the recorded version is kept beside it
            # Stage 0 is the file as git wrote it. In a conflict, stage 2 is this machine's side.
            staged = repository.read(f":0:{name}") or repository.read(f":2:{name}")
            if is_journal:
                known, written = _entries(staged, time), _entries(after, time)
                recorded = _journal_change(earlier or _Recorded(name), known, written, replaces)
            else:
                recorded = _Recorded(name, earlier.before if earlier else staged, after)
            files.replace(path, msgspec.json.encode(recorded))

    def replay(self) -> list[Conflict]:
        """Apply the recorded writes again. One that is still in its file changes nothing."""
        tree = WorkTree(self._repository, other_side="a write during a git operation")
        with files.locked(self._folder):
            for path in sorted(self._folder.glob("*.json")):
                recorded = _read(path)
                tree.apply(recorded.name, recorded.before, recorded.after)
                files.remove(path)
        return tree.conflicts

    @property
    def _folder(self) -> Path:
        return self._repository.git_folder / "memd-interim"


def _read(path: Path) -> _Recorded:
    return msgspec.json.decode(path.read_bytes(), type=_Recorded)


def _journal_change(
    earlier: _Recorded, known: list[JournalPart], written: list[JournalPart], replaces: bool
) -> _Recorded:
    """Extend `earlier` by one write. git has the `known` entries, and the file the `written`."""
    removed, added = _entries(earlier.before), _entries(earlier.after)
    if replaces:  # otherwise, an entry that the file lacks was taken out by git
        removed += [each for each in known + added if each not in removed]
        added = [each for each in added if each in written]
    added += [each for each in written if each not in known and each not in added]
    removed = [each for each in removed if each not in written]
    return _Recorded(earlier.name, _join(removed), _join(added))


def _entries(journal: bytes | None, time: str = "") -> list[JournalPart]:
    """A journal's entries that were created at `time`, or all of them."""
    found = []
    for part in journal_parts(journal or b""):
        with suppress(ValueError):
            if part.time and time in {"", format_time(parse_time(part.time))}:
                found.append(part)
    return found


def _join(parts: list[JournalPart]) -> bytes:
    return b"".join(part.text for part in parts)
