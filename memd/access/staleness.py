"""Checks whether the code that an entry cites has changed since the entry was written."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from memd.access.scope import Scope
from memd.entries.citations import Citation, parse_citation
from memd.entries.model import Entry
from memd.entries.times import epoch
from memd.evidence import Claim, Drift, Evidence, last_saved
from memd.evidence.branch import Branch
from memd.evidence.dead_ends import dead_ends
from memd.evidence.statements import statement_of
from memd.host.git import GitError
from memd.index.index import Change, Index
from memd.index.records import Stored, citations
from memd.vaults.projects import Project
from memd.vaults.registry import Registry
from memd.vaults.vault import Vault

_RENAMES_PATIENCE_S = 0.3
_PATIENCE_ALONE_S = 2.0  # without a daemon, nothing would ask git later

_root = lru_cache(maxsize=256)(Path)  # making a Path takes as long as checking a citation


@dataclass(frozen=True)
class Staleness:
    """Finds the checkout that an entry's citations refer to, and has `evidence` check them."""

    evidence: Evidence
    _registry: Registry
    _in_daemon: bool

    def drift(
        self, project: Project | None, vault: Vault, path: str, entry: Entry, patience: float = 0
    ) -> list[Drift]:
        """How the cited code has changed, as far as git answers within `patience` seconds."""
        subject = self._checked_subject(project, vault, path, entry)
        if subject is None:
            return []
        return self.evidence.check(*subject, patience if self._in_daemon else _PATIENCE_ALONE_S)

    def caused_by(self, branch: Branch, scope: Scope, stored: Stored, drift: Drift) -> bool:
        """Whether it was this branch that made an entry's citation stale."""
        subject = self.subject(scope.project, scope.by_key[stored.vault], stored.path, stored.entry)
        if not (subject and subject[1] == branch.checkout and drift.is_stale):
            return False
        pin = self.evidence.pins(subject[0]).get(drift.citation)
        return pin is not None and branch.caused(pin, drift)

    def dead_ends(
        self,
        project: Project | None,
        vault: Vault,
        path: str,
        entry: Entry,
        but: Collection[str] = (),
    ) -> dict[str, str]:
        """What is wrong with each piece of evidence that leads nowhere, except those in `but`."""
        subject = self._checked_subject(project, vault, path, entry) if entry.evidence else None
        faults = dead_ends(subject[1], entry.evidence) if subject else {}
        return {citation: fault for citation, fault in faults.items() if citation not in but}

    def former_paths(self, project: Project, paths: Iterable[str]) -> list[str]:
        """The absolute paths that these files were renamed from, and that no other file has now."""
        root = project.checkout.root
        own = [path.removeprefix(f"{root}/") for path in paths if path.startswith(f"{root}/")]
        patience = _RENAMES_PATIENCE_S if self._in_daemon else _PATIENCE_ALONE_S
        former = self.evidence.rename_log.former_paths(_root(root), own, patience)
        return [path for each in former if not os.path.lexists(path := f"{root}/{each}")]

    def ask_git(self, scope: Scope, entries: Iterable[Stored]) -> set[str]:
        """Wait for all that git can tell of these entries' code. Returns what went wrong."""
        batches: defaultdict[Path, list[Claim]] = defaultdict(list)
        for stored in entries:
            vault = scope.by_key[stored.vault]
            if subject := self._checked_subject(scope.project, vault, stored.path, stored.entry):
                batches[subject[1]].append(subject[0])
        troubles = set()
        for checkout, claims in batches.items():
            try:
                self.evidence.settle(claims, checkout)
            except GitError as error:
                troubles.add(
                    f"The history of {checkout} cannot be read, so this may be wrong: {error}"
                )
        return troubles

    def record_baseline(
        self,
        project: Project | None,
        vault: Vault,
        path: str,
        entry: Entry,
        places: Mapping[str, str] | None = None,
    ) -> None:
        """Record the code as it stands now as the code that this entry describes."""
        if subject := self.subject(project, vault, path, entry):
            if places is None and entry.updated != entry.created:
                # A citation that an edit leaves unchanged still refers to the same lines.
                places = self.evidence.moves(*subject)
            self.evidence.record(*subject, places)

    def keep_baseline(
        self,
        project: Project | None,
        before: tuple[Vault, str, Entry],
        after: tuple[Vault, str, Entry],
    ) -> None:
        """Keep an entry's baseline, and so any warning, through a move or an edit of its labels."""
        earlier, later = self.subject(project, *before), self.subject(project, *after)
        if earlier and later:
            self.evidence.inherit(earlier[0], later[0])

    def prepare_baselines(self, index: Index, vault: Vault, change: Change) -> None:
        """Work out, in the background, the baselines of entries that were written outside memd."""
        if not change.citing or vault.project is None or not vault.holds_notes:
            return
        checkouts, owner = self._checkouts(vault), self._owner(vault.owner)
        batches = defaultdict(list)
        for stored in index.catalog.skim(change.citing).values() if checkouts else ():
            claim = _claim(owner, vault, stored.path, stored.entry, citations(stored.entry))
            batches[_last_worked_in(checkouts, claim.citations)].append(claim)
        for checkout, claims in batches.items():
            self.evidence.prepare(claims, checkout)

    def forget_baselines(self, vault: Vault, entry: Entry) -> None:
        """Erase what is kept about the code that an entry cites."""
        for owner in [vault.owner] if vault.project else self._registry.records.clones:
            self.evidence.forget(_key(self._owner(owner), vault, entry))

    def subject(
        self, project: Project | None, vault: Vault, path: str, entry: Entry
    ) -> tuple[Claim, Path] | None:
        """What an entry says about code, and the checkout to check that against."""
        cited = _cited(vault, entry)
        if not cited:
            return None
        if project and vault.project in {project.key, None}:
            owner = vault.owner if vault.project else project.id
            checkout = _root(project.checkout.root)
        elif vault.project and (checkouts := self._checkouts(vault)):
            owner, checkout = vault.owner, _last_worked_in(checkouts, cited)
        else:
            return None
        return _claim(self._owner(owner), vault, path, entry, cited), checkout

    def _checked_subject(
        self, project: Project | None, vault: Vault, path: str, entry: Entry
    ) -> tuple[Claim, Path] | None:
        """Like `subject`, but a global entry counts only in a project that it was written in."""
        subject = self.subject(project, vault, path, entry)
        is_checked = subject and (vault.project or self.evidence.has_baseline(subject[0]))
        return subject if is_checked else None

    def _owner(self, clone_id: str | None) -> str:
        """The name that a clone's baselines are filed under. It never changes."""
        clone = self._registry.records.clones.get(clone_id or "")
        return (clone and clone.baselines) or clone_id or ""

    def _checkouts(self, vault: Vault) -> list[Path]:
        """The checkout that holds a vault, or else all the checkouts of its project."""
        roots = [
            root
            for name, clone in self._registry.records.clones.items()
            if name == vault.owner or clone.owner.key == vault.project
            for root in clone.roots
        ]
        holders = sorted(root for root in roots if f"{vault.path}/".startswith(f"{root}/"))
        return [_root(root) for root in holders[-1:] or roots if os.path.isdir(root)]


def _cited(vault: Vault, entry: Entry) -> tuple[Citation, ...]:
    if not vault.holds_notes:
        return ()
    if vault.project is None:  # a path in a global entry's text could belong to any project
        return tuple(filter(None, map(parse_citation, entry.evidence)))
    return citations(entry)


def _claim(owner: str, vault: Vault, path: str, entry: Entry, cited: tuple[Citation, ...]) -> Claim:
    line = entry.line if vault.layout.many_per_file else None
    key, file = _key(owner, vault, entry), f"{vault.path}/{path}"
    return Claim(key, entry.version, file, epoch(entry.updated), cited, line, statement_of(entry))


def _key(owner: str, vault: Vault, entry: Entry) -> str:
    """The key has no vault path in it, so worktrees share baselines and a move keeps them."""
    return f"{owner}:{vault.origin}:{vault.format}:{entry.id}"


def _last_worked_in(checkouts: list[Path], cited: tuple[Citation, ...]) -> Path:
    if len(checkouts) == 1:
        return checkouts[0]
    return max(checkouts, key=lambda checkout: last_saved(checkout, cited))
