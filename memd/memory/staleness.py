"""Whether the code that an entry cites has changed since the entry was written."""

import os
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from memd.entries.citations import Citation, parse_citation
from memd.entries.model import Entry
from memd.entries.times import epoch
from memd.evidence import Claim, Drift, last_saved
from memd.index.index import Change
from memd.index.records import citations
from memd.memory.core import Memory
from memd.vaults.projects import Project
from memd.vaults.vault import Vault

_PATIENCE_ALONE_S = 2.0  # without a daemon, nothing would ask git later
_MOST_DESCRIBED = 3

_root = lru_cache(maxsize=256)(Path)  # a new Path costs as much as a check


def drift_of(
    memory: Memory,
    project: Project | None,
    vault: Vault,
    path: str,
    entry: Entry,
    patience: float = 0,
) -> list[Drift]:
    """How the cited code has drifted, as far as git has told within `patience` seconds."""
    subject = checked_subject(memory, project, vault, path, entry)
    if subject is None:
        return []
    return memory.evidence.check(*subject, patience if memory.in_daemon else _PATIENCE_ALONE_S)


def record_baseline(
    memory: Memory,
    project: Project | None,
    vault: Vault,
    path: str,
    entry: Entry,
    places: Mapping[str, str] | None = None,
) -> None:
    """Take the code as it stands for what an entry that was just written describes."""
    if subject := subject_of(memory, project, vault, path, entry):
        if places is None and entry.updated != entry.created:
            # An edit that leaves a citation as it is still means the lines that it meant.
            places = memory.evidence.moves(*subject)
        memory.evidence.record(*subject, places)


def prepare_baselines(memory: Memory, vault: Vault, change: Change) -> None:
    """Work out, in the background, the baselines of entries that others have written."""
    if not change.citing or vault.project is None or not vault.holds_notes:
        return
    checkouts, owner = _checkouts(memory, vault), _owner(memory, vault.project)
    batches = defaultdict(list)
    for stored in memory.index.catalog.skim(change.citing).values() if checkouts else ():
        claim = _claim(owner, vault, stored.path, stored.entry, citations(stored.entry))
        batches[_last_worked_in(checkouts, claim.citations)].append(claim)
    for checkout, claims in batches.items():
        memory.evidence.prepare(claims, checkout)


def forget_baselines(memory: Memory, vault: Vault, entry: Entry) -> None:
    """Erase what is kept about the code that an entry cites."""
    seen = {last.project for last in memory.registry.records.checkouts.values()}
    for project in {vault.project} if vault.project else seen:
        memory.evidence.forget(_key(_owner(memory, project), vault, entry))


def subject_of(
    memory: Memory, project: Project | None, vault: Vault, path: str, entry: Entry
) -> tuple[Claim, Path] | None:
    """What an entry says about code, and the checkout to hold it against."""
    cited = _cited(vault, entry)
    if not cited:
        return None
    if project and vault.project in {project.key, None}:
        key, checkout = project.key, _root(project.checkout.root)
    elif vault.project and (checkouts := _checkouts(memory, vault)):
        key, checkout = vault.project, _last_worked_in(checkouts, cited)
    else:
        return None
    return _claim(_owner(memory, key), vault, path, entry, cited), checkout


def checked_subject(
    memory: Memory, project: Project | None, vault: Vault, path: str, entry: Entry
) -> tuple[Claim, Path] | None:
    """Like `subject_of`, but a global entry counts only in a project that it was written in."""
    subject = subject_of(memory, project, vault, path, entry)
    return (
        subject if subject and (vault.project or memory.evidence.has_baseline(subject[0])) else None
    )


def describe(drift: list[Drift]) -> str:
    """A few words on the citations that have drifted, the stale ones first."""
    words = [in_words(each) for each in sorted(drift, key=lambda each: not each.is_stale)]
    if rest := words[_MOST_DESCRIBED:]:
        words[_MOST_DESCRIBED:] = [f"and {len(rest)} more"]
    return "; ".join(words)


def in_words(drift: Drift) -> str:
    """What has become of one citation."""
    if drift.state == "moved":
        return f"{drift.citation} is now at {drift.now}"
    if drift.state == "gone":
        return f"STALE: {drift.citation} is gone"
    return f"STALE: {drift.citation} has changed{f' (now {drift.now})' if drift.now else ''}"


def _cited(vault: Vault, entry: Entry) -> tuple[Citation, ...]:
    if not vault.holds_notes:
        return ()
    if vault.project is None:  # a path in its text may be that of any project
        return tuple(filter(None, map(parse_citation, entry.evidence)))
    return citations(entry)


def _claim(owner: str, vault: Vault, path: str, entry: Entry, cited: tuple[Citation, ...]) -> Claim:
    line = entry.line if vault.layout.many_per_file else None
    key, file = _key(owner, vault, entry), f"{vault.path}/{path}"
    return Claim(key, entry.version, file, epoch(entry.updated), cited, line)


def _key(owner: str, vault: Vault, entry: Entry) -> str:
    """Free of the vault's path, so that worktrees share baselines and a move keeps them."""
    return f"{owner}:{vault.origin}:{vault.format}:{entry.id}"


def _owner(memory: Memory, project: str) -> str:
    """Where a project was first seen. Unlike its key, this outlasts a first commit or a remote."""
    sightings = memory.registry.records.checkouts.items()
    return next((root for root, last in sightings if last.project == project), project)


def _checkouts(memory: Memory, vault: Vault) -> list[Path]:
    """The checkout that holds a vault, else all those of its project."""
    sightings = memory.registry.records.checkouts.items()
    roots = [root for root, last in sightings if last.project == vault.project]
    holders = sorted(root for root in roots if f"{vault.path}/".startswith(f"{root}/"))
    return [_root(root) for root in holders[-1:] or roots if os.path.isdir(root)]


def _last_worked_in(checkouts: list[Path], cited: tuple[Citation, ...]) -> Path:
    if len(checkouts) == 1:
        return checkouts[0]
    return max(checkouts, key=lambda checkout: last_saved(checkout, cited))
