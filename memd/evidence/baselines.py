"""Works out which code an entry was written against."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from memd.entries.citations import Citation, parse_citation
from memd.evidence import history, worktree
from memd.evidence.claims import Claim
from memd.evidence.history import FileVersion
from memd.evidence.origins import Origins
from memd.evidence.pins import Pin, pin
from memd.evidence.store import Baseline, BaselineStore

_COMMIT_DELAY = 3_600  # a commit this soon after an entry holds the work that it describes


class _Cited(NamedTuple):
    """A citation that stays within the checkout."""

    citation: Citation
    path: str  # relative to the checkout
    claim: Claim


def observe(claim: Claim, checkout: Path, places: Mapping[str, str]) -> Baseline:
    """The baseline of an entry that is being written now. `places` maps citations to moved code."""
    pins = []
    for cited in _located(claim, checkout):
        named = str(cited.citation)
        place = parse_citation(places.get(named, ""))
        if found := _pin_present(checkout, _Cited(place, place.path, claim) if place else cited):
            pins.append(msgspec.structs.replace(found, citation=named, displaced=bool(place)))
    return Baseline(claim.version, claim.updated, tuple(pins), statement=claim.statement)


def infer(
    claims: Sequence[Claim], checkout: Path, store: BaselineStore, head: str
) -> Iterator[Baseline]:
    """Infer the baselines of entries that were written outside memd. `head` is HEAD's stamp."""
    versioned = history.has_commits(checkout)
    origins = Origins(claims, checkout, versioned=versioned)
    located = {claim: list(_located(claim, checkout)) for claim in claims}
    paths = {cited.path for citations in located.values() for cited in citations}
    changes = history.changes(checkout, paths) if versioned else {}
    worktree.ignored(checkout, paths)  # asks git once, so that each read below need not

    pins: dict[_Cited, Pin | None] = {}
    wanted = defaultdict(list)
    guessed = {}
    for claim in claims:
        known = store.versions(claim.key)
        earlier = {p.citation: p for b in known if b.version == claim.version for p in b.pins}
        by_hand = any(b.updated == claim.updated and b.version != claim.version for b in known)
        origin = origins.of(claim, by_hand=by_hand)
        guessed[claim] = head if origin.early else None
        repeated = None if origin.commit else repeated_baseline(claim, known)
        inherited = {p.citation: p for p in repeated.pins} if repeated else {}
        for cited in located[claim]:
            if str(cited.citation) in inherited:
                pins[cited] = inherited[str(cited.citation)]
            elif cited.path not in changes:
                pins[cited] = earlier.get(str(cited.citation)) or _pin_present(checkout, cited)
            elif origin.commit:
                wanted[f"{origin.commit}:{cited.path}"].append(cited)
            elif worktree.untouched_since(checkout, cited.path, origin.time):
                pins[cited] = _pin_present(checkout, cited)
            elif blob := _blob_around(origin.time, changes[cited.path], checkout, cited):
                wanted[blob].append(cited)
    pins.update(_pin_committed(checkout, wanted) if wanted else ())

    for claim in claims:
        found = tuple(filter(None, map(pins.get, located[claim])))
        yield Baseline(claim.version, claim.updated, found, guessed[claim], claim.statement)


def repeated_baseline(claim: Claim, known: list[Baseline]) -> Baseline | None:
    """The baseline of the entry's previous version, if only its labels have changed since."""
    previous = next((each for each in reversed(known) if each.version != claim.version), None)
    if previous and claim.statement and previous.statement:
        return previous if claim.statement.repeats(previous.statement) else None
    return None


def _located(claim: Claim, checkout: Path) -> Iterator[_Cited]:
    for citation in dict.fromkeys(claim.citations):
        if path := worktree.locate(checkout, citation):
            yield _Cited(citation, path, claim)


def _pin_present(checkout: Path, cited: _Cited) -> Pin | None:
    content = worktree.read(checkout, cited.path) if cited.citation.start else None
    if content is None and not os.path.isfile(f"{checkout}/{cited.path}"):
        return None
    return pin(cited.citation, cited.path, content)


def _pin_committed(
    checkout: Path, wanted: Mapping[str, Collection[_Cited]]
) -> Iterator[tuple[_Cited, Pin]]:
    """Pin citations to committed files. The keys of `wanted` are git's names for those files."""
    with_lines = defaultdict(list)
    for name, blob in history.blobs(checkout, wanted).items():
        for cited in wanted[name]:
            if cited.citation.start and blob.size <= worktree.MAX_BYTES:
                with_lines[blob].append(cited)
            else:
                yield cited, pin(cited.citation, cited.path, None)
    for blob, content in history.contents(checkout, with_lines):
        for cited in with_lines[blob]:
            yield cited, pin(cited.citation, cited.path, content)


def _blob_around(
    written: float, changes: list[FileVersion], checkout: Path, cited: _Cited
) -> str | None:
    """The committed version of a file that is closest to the file as it was at `written`."""
    before = next((change.blob for change in changes if change.time <= written), None)
    after = next((change for change in reversed(changes) if change.time > written), None)
    if after is None:
        return before
    # Either the entry describes work that `after` went on to commit, or that work came later.
    # The work came later if the file was last saved between the entry and that commit.
    came_later = worktree.untouched_since(checkout, cited.path, after.time + 1)
    described = after.time - written < _COMMIT_DELAY and not came_later
    likely, unlikely = (after.blob, before) if described else (before, after.blob)
    return likely or (unlikely if cited.citation.start else None)  # cited lines must have existed
