"""Whether the code that an entry cites has changed since the entry was written."""

from pathlib import Path

from memd.entries.model import Entry
from memd.entries.times import epoch
from memd.evidence import Claim, Drift
from memd.memory.core import Memory
from memd.search.index import Change
from memd.search.records import citations
from memd.vaults.projects import Project
from memd.vaults.vault import Vault


def drift_of(
    memory: Memory, project: Project | None, vault: Vault, path: str, entry: Entry
) -> list[Drift]:
    """How the cited code has drifted, as far as is known without waiting for git."""
    checkout = _checkout(project, vault)
    return memory.evidence.check(claim_of(vault, path, entry), checkout) if checkout else []


def record_baseline(
    memory: Memory, project: Project | None, vault: Vault, path: str, entry: Entry
) -> None:
    """Take the code as it stands for what an entry that was just written describes."""
    if checkout := _checkout(project, vault):
        memory.evidence.record(claim_of(vault, path, entry), checkout)


def prepare_baselines(memory: Memory, vault: Vault, change: Change) -> None:
    """Work out, in the background, the baselines of entries that others have written."""
    if not change.citing or vault.origin == "conversations":
        return
    sightings = memory.registry.records.checkouts.items()
    roots = [root for root, last in sightings if last.project == vault.project]
    inside = [root for root in roots if vault.path.startswith(f"{root}/")]
    for root in (inside or roots)[-1:]:
        stored = memory.index.catalog.load(change.citing).values()
        memory.evidence.prepare([claim_of(vault, s.path, s.entry) for s in stored], Path(root))


def claim_of(vault: Vault, path: str, entry: Entry) -> Claim:
    """What an entry says about code."""
    line = entry.line if vault.layout.many_per_file else None
    key, file = f"{vault.key}:{entry.id}", f"{vault.path}/{path}"
    return Claim(key, entry.version, file, epoch(entry.updated), citations(entry), line)


def _checkout(project: Project | None, vault: Vault) -> Path | None:
    """The code that a vault's entries speak of. A global entry speaks of none in particular."""
    is_own = project and vault.project == project.key and vault.origin != "conversations"
    return project.root if project and is_own else None


def describe(drift: list[Drift]) -> str:
    """A few words on each citation that has drifted."""
    return "; ".join(
        f"{each.citation} is now at {each.now}"
        if each.state == "moved"
        else f"STALE: {each.citation} {'is gone' if each.state == 'gone' else 'has changed'}"
        for each in drift[:3]
    )
