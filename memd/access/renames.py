"""Makes references in a project's `.claude-memory/` follow a private entry that sync renames."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from memd.access.store import Store
from memd.entries.references import with_references
from memd.errors import MemdError
from memd.host import files
from memd.vaults import discovery
from memd.vaults.checkout import Checkout
from memd.vaults.formats import jotbook
from memd.vaults.projects import Project
from memd.vaults.sharing import sharing_of
from memd.vaults.standing import carry_approval
from memd.vaults.vault import Vault


def follow_renames(store: Store, renames: dict[Path, Path]) -> None:
    """Update each reference that leads to one of these files now, before they are renamed."""
    for vault in store.registry.vaults:
        if vault.root.name != jotbook.FOLDER:
            continue
        in_reach = _in_reach(store, vault)
        for file in vault.root.glob(f"{vault.layout.inbox}/*.md"):
            # One file that cannot be changed must not stop the sync.
            with suppress(MemdError, OSError):
                path = str(file.relative_to(vault.root))
                content, _ = vault.read(path)
                if any(old.stem.encode() in content for old in renames):
                    change = partial(_followed, store, renames, in_reach, file.stem)
                    files.rewrite(vault.writable(path), change)


def _in_reach(store: Store, vault: Vault) -> list[Vault]:
    """The vaults in which a reference from `vault` is looked up, the nearest first."""
    private = []
    if clone := store.registry.records.clones.get(vault.owner or ""):
        sharing = sharing_of(Project(clone.owner, Checkout("", "")), store.places, store.registry)
        private = [v for v in discovery.shared(sharing, store.places) if v.origin == "private"]
    return [vault, *private, discovery.private_vault(store.places, None)]


def _followed(
    store: Store, renames: dict[Path, Path], in_reach: list[Vault], entry_id: str, content: bytes
) -> bytes:
    def follow(reference: str) -> str:
        name, colon, target = reference.rpartition(":")
        named = (each for each in in_reach if name in {"", each.name})
        candidates = (each.root / each.layout.inbox / f"{target}.md" for each in named)
        old = next(filter(Path.is_file, candidates), None)
        if old is None or old not in renames or target == entry_id:
            return reference
        followed = f"{name}{colon}{renames[old].stem}"
        carry_approval(entry_id, reference, followed, store.registry)
        return followed

    text = with_references(content.decode(errors="surrogateescape"), follow)
    return text.encode(errors="surrogateescape")
