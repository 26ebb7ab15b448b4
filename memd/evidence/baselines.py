"""Works out which code an entry was written against."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from memd.entries.citations import Citation
from memd.evidence import history, worktree
from memd.evidence.claims import Claim
from memd.evidence.history import Change
from memd.evidence.pins import Pin, pin
from memd.evidence.store import Baseline, Store

_DAY = 86_400
_TYPED_TIME_SLACK = 600  # seconds that a hand-written `updated` may lag behind the saving
_COMMIT_DELAY = 3_600  # a commit this soon after an entry holds the work that it describes


def observe(claim: Claim, checkout: Path) -> Baseline:
    """The baseline of an entry that is being written now."""
    pins = (_pin_present(checkout, *cited) for cited in _located(claim, checkout))
    return Baseline(claim.version, claim.updated, tuple(filter(None, pins)))


def infer(claims: Sequence[Claim], checkout: Path, store: Store) -> list[Baseline]:
    """The baselines of entries whose writing memd did not see."""
    versioned = history.has_commits(checkout)
    commits, edited = _holding_commits(claims, checkout) if versioned else ({}, set())
    paths = {path for claim in claims for _, path in _located(claim, checkout)}
    changes = history.changes(checkout, paths) if versioned else {}

    pins: dict[Claim, dict[Citation, Pin | None]] = {claim: {} for claim in claims}
    wanted = defaultdict(list)  # by the name of a file in git, the citations to pin to it
    for claim in claims:
        by_hand = claim in edited or _edited_by_hand(claim, store)
        written = _written(claim, by_hand)
        for citation, path in _located(claim, checkout):
            pins[claim][citation] = None
            if claim in commits and path in changes:
                wanted[f"{commits[claim]}:{path}"].append((claim, citation, path))
            elif path not in changes or worktree.untouched_since(checkout, path, written):
                pins[claim][citation] = _pin_present(checkout, citation, path)
            elif blob := _blob_around(written, changes[path], citation, checkout, path):
                wanted[blob].append((claim, citation, path))

    files = history.blobs(checkout, wanted) if wanted else {}
    with_lines = defaultdict(list)
    for name, file in files.items():
        for claim, citation, path in wanted[name]:
            pins[claim][citation] = pin(citation, path, None)
            if citation.start:
                with_lines[file].append((claim, citation, path))
    for file, content in history.contents(checkout, with_lines):
        for claim, citation, path in with_lines[file]:
            pins[claim][citation] = pin(citation, path, content)
    return [Baseline(c.version, c.updated, tuple(filter(None, pins[c].values()))) for c in claims]


def _located(claim: Claim, checkout: Path) -> Iterator[tuple[Citation, str]]:
    for citation in dict.fromkeys(claim.citations):
        if path := worktree.locate(checkout, citation):
            yield citation, path


def _pin_present(checkout: Path, citation: Citation, path: str) -> Pin | None:
    content = worktree.read(checkout, path) if citation.start else None
    if content is None and not os.path.isfile(f"{checkout}/{path}"):
        return None
    return pin(citation, path, content)


def _holding_commits(
    claims: Sequence[Claim], checkout: Path
) -> tuple[dict[Claim, str], set[Claim]]:
    """The commit that holds each entry as it is, and the entries edited since their last one."""
    top = f"{checkout}/"
    files = {claim: claim.path.removeprefix(top) for claim in claims if claim.path.startswith(top)}
    folders = {posixpath.dirname(file) or file for file in files.values()}
    changes = history.changes(checkout, folders)
    if not changes:
        return {}, set()
    uncommitted = history.uncommitted(checkout, folders)
    # By content, so that renaming an entry's file does not make it new.
    first_held = {}
    for change in sorted((c for file in changes.values() for c in file), key=lambda c: -c.time):
        first_held[change.blob] = change.commit
    blame = cache(history.blame)

    commits, edited = {}, set()
    for claim, file in files.items():
        if file not in changes or not (blob := changes[file][0].blob):
            continue
        if claim.line is not None:
            if os.path.exists(claim.path) and (commit := blame(checkout, file).get(claim.line)):
                commits[claim] = commit
        elif file in uncommitted:
            edited.add(claim)
        else:
            commits[claim] = first_held[blob]
    return commits, edited


def _edited_by_hand(claim: Claim, store: Store) -> bool:
    """Whether the entry has changed while its `updated` has not."""
    return any(baseline.updated == claim.updated for baseline in store.versions(claim.key))


def _written(claim: Claim, by_hand: bool) -> float:
    """When the entry was written. Its file knows better than `updated`, unless it is a copy."""
    try:
        saved = os.stat(claim.path).st_mtime
    except OSError:
        return claim.updated
    if by_hand:
        return saved
    if claim.line is not None:  # any later entry moves the time of a shared file
        return min(saved, claim.updated + 1)
    slack = _TYPED_TIME_SLACK if claim.updated % _DAY else _DAY  # midnight stands for a date
    return saved if saved < claim.updated + slack else claim.updated


def _blob_around(
    written: float, changes: list[Change], citation: Citation, checkout: Path, path: str
) -> str | None:
    """The committed version of a file that is closest to the file as it was at `written`."""
    before = next((change.blob for change in changes if change.time <= written), None)
    after = next((change for change in reversed(changes) if change.time > written), None)
    if after is None:
        return before
    # Either the entry describes work that `after` went on to commit, or that work came later.
    # A file last saved ahead of that commit, yet after the entry, shows that it came later.
    came_later = worktree.untouched_since(checkout, path, after.time + 1)
    described = after.time - written < _COMMIT_DELAY and not came_later
    likely, unlikely = (after.blob, before) if described else (before, after.blob)
    return likely or (unlikely if citation.start else None)  # cited lines must have existed
