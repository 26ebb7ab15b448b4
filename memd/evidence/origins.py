"""Finds out when an entry was written, from its file and from git."""

import os
import posixpath
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from memd.entries.times import DAY_S
from memd.evidence import history
from memd.evidence.claims import Claim
from memd.evidence.statements import statement_in
from memd.host.git import git_folder

_VERSIONS_COMPARED = 20

_TYPED_TIME_SLACK = 600  # seconds by which a typed `updated` may precede the file's time


class Origin(NamedTuple):
    """When an entry was written."""

    time: float
    commit: str | None = None  # the commit that introduced this version of the entry
    early: bool = False  # the entry may describe commits that the repository does not have yet


class Origins:
    """Finds the origins of a batch of entries, with a few git calls for all of them."""

    def __init__(self, claims: Sequence[Claim], checkout: Path, *, versioned: bool) -> None:
        self._checkout = checkout
        files = set(filter(None, map(self._file, claims))) if versioned else set()
        folders = {posixpath.dirname(file) or file for file in files}
        self._busy = (git_folder(checkout) / "index.lock").exists()
        self._uncommitted = history.uncommitted(checkout, folders) if folders else {}
        self._changes = history.changes(checkout, folders)
        self._cut_off = history.shallow_commits(checkout) if folders else set()
        self._blamed: dict[str, dict[int, str]] = {}
        # Commits are looked up by content, so that renaming a file does not make its entry new.
        by_age = sorted((c for file in self._changes.values() for c in file), key=lambda c: c.age)
        self._first_holder = {change.blob: change.commit for change in by_age if change.blob}
        notes = {self._file(claim) for claim in claims if claim.line is None}
        edited = [self._blobs(file) for file in files & notes if len(self._blobs(file)) > 1]
        blobs = history.blobs(checkout, {b for each in edited for b in each}) if edited else {}
        self._statements = {
            blob.id: statement_in(content or b"")
            for blob, content in history.contents(checkout, blobs.values())
        }

    def of(self, claim: Claim, *, by_hand: bool) -> Origin:
        """The origin of an entry. `by_hand` says that it changed while its `updated` did not."""
        file = self._file(claim)
        if file is None:
            time, copied = _written(claim, by_hand)
            return Origin(time, early=copied)
        if commit := self._holder(claim, file):
            return Origin(claim.updated, commit, early=commit in self._cut_off)
        edited = claim.line is None and file in self._changes and file in self._uncommitted
        # A pull or a merge writes the files, then the index, and only then moves HEAD.
        arriving = self._busy or self._uncommitted.get(file, False)
        return Origin(_written(claim, by_hand or edited)[0], early=arriving)

    def _file(self, claim: Claim) -> str | None:
        top = f"{self._checkout}/"
        return claim.path.removeprefix(top) if claim.path.startswith(top) else None

    def _blobs(self, file: str) -> list[str]:
        """The latest committed versions of a file, newest first."""
        return [c.blob for c in self._changes.get(file, [])[:_VERSIONS_COMPARED] if c.blob]

    def _stated(self, file: str) -> str:
        """The version of a note that first said what it says now. Later ones changed labels."""
        blobs, statements = self._blobs(file), self._statements
        for later, earlier in pairwise(blobs):
            is_known = later in statements and earlier in statements
            if not (is_known and statements[later].repeats(statements[earlier])):
                return later
        return blobs[-1]

    def _holder(self, claim: Claim, file: str) -> str | None:
        blob = self._changes[file][0].blob if file in self._changes else None
        if blob is None or not os.path.exists(claim.path):
            return None
        if claim.line is None:
            return None if file in self._uncommitted else self._first_holder[self._stated(file)]
        if file not in self._blamed:
            self._blamed[file] = history.blame(self._checkout, file)
        return self._blamed[file].get(claim.line)


def _written(claim: Claim, by_hand: bool) -> tuple[float, bool]:
    """When the entry was written, and whether its file is a later copy.

    Unless the file is a copy, its modification time is more precise than the entry's `updated`.
    """
    try:
        saved = os.stat(claim.path).st_mtime
    except OSError:
        return claim.updated, True
    slack = _TYPED_TIME_SLACK if claim.updated % DAY_S else DAY_S  # midnight stands for a date
    if saved >= claim.updated + slack and not by_hand:
        return claim.updated, True
    if claim.line is not None and not by_hand:  # any later entry moves the time of a shared file
        return min(saved, claim.updated + 1), False
    return saved, False
