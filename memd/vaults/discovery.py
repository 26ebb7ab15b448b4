"""Finds the vaults that other tools, and memd itself, keep in known places."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache
from pathlib import Path

import msgspec

from memd.entries.markdown import slug
from memd.entries.times import epoch, format_time, now
from memd.host import files
from memd.host.folders import is_protected
from memd.host.places import Places
from memd.host.probes import is_folder, probe
from memd.vaults import claude
from memd.vaults.checkout import JOURNAL_LINK, ancestors, is_cloned
from memd.vaults.formats import jotbook, repository
from memd.vaults.formats.memcrate import is_memcrate
from memd.vaults.knowledge import has_knowledge
from memd.vaults.private import Owner
from memd.vaults.projects import Project, identify
from memd.vaults.registry import Registry
from memd.vaults.sharing import Sharing
from memd.vaults.vault import Origin, Vault

# The owner of a vault that was found before its project was.
UNCLAIMED = Owner(id="unclaimed", label="unclaimed")
_DROPPED_AFTER = timedelta(days=30)


class _JournalLink(msgspec.Struct):
    id: str


def private_vault(places: Places, project: Project | None) -> Vault:
    """The vault that a project's private entries are written to, or memd's global one."""
    if project is None:
        return _vault("global", f"{places.private}/global", "jotbook", None, "private")
    return _stored(places, project.id, project.owner, "private")


def conversations_vault(places: Places, project: Project | None) -> Vault:
    """Where a project's conversations are recorded, or those whose project is unknown."""
    if project is None:
        path = f"{places.conversations}/unassigned"
        return _vault("unassigned-conversations", path, "jotbook", UNCLAIMED, "conversations")
    return _stored(places, project.id, project.owner, "conversations")


def jotbook_vault(project: Project, folder: str) -> Vault:
    """The `.claude-memory/` of one folder in a checkout."""
    return _jotbook_vault(folder, project.owner, in_worktree=project.checkout.is_worktree)


def memcrate_vault(root: str, owner: Owner | None) -> Vault:
    """A Memcrate vault. Without an owner it is global."""
    name = os.path.basename(root)
    return _vault("memcrate" if name == "vault" else name, _real(root), "memcrate", owner)


def journal_vault(places: Places, project: Project | None) -> Vault | None:
    """The global journal, or the one that a project links to."""
    if project is None:
        return _vault("journal", _real(f"{places.journal}/global"), "journal", None)
    for root in dict.fromkeys((project.checkout.root, project.checkout.main)):
        link = f"{root}/{JOURNAL_LINK}"
        if (stamp := files.stamp(link)) and (journal_id := _journal_id(link, stamp)):
            path = _real(f"{places.journal}/{journal_id}")
            return _vault(f"{project.name}-journal", path, "journal", project.owner)
    return None


def near(folder: str | None, project: Project | None, places: Places) -> Iterator[Vault]:
    """The vaults that a request from `folder` would find, whether or not they exist."""
    if folder and project:
        yield from _of_project(folder, project, places)
    yield private_vault(places, None)
    if journal := journal_vault(places, None):
        yield journal
    yield from _memcrates_at_home(places.home)


def shared(sharing: Sharing, places: Places) -> Iterator[Vault]:
    """The private and conversation vaults of the clones that make up a project."""
    for origin in ("private", "conversations"):
        yield from (_stored(places, name, owner, origin) for name, owner in sharing.folders.items())


def in_main_checkout(project: Project, places: Places, registry: Registry) -> Iterator[Vault]:
    """The main checkout's `.claude-memory/`, which a worktree sees beside its own."""
    main = project.checkout.main
    if main != project.checkout.root and _is_real_folder(f"{main}/{jotbook.FOLDER}"):
        yield jotbook_vault(identify(main, places, registry), main)


def in_repository(project: Project, places: Places, registry: Registry) -> Iterator[Vault]:
    """The decision records and agents' files of the checkout that a request comes from."""
    root = project.checkout.root
    if (
        project.checkout.marked
        and root != str(places.home)
        and has_knowledge(root, registry.vaults)
    ):
        vault = _vault(f"{os.path.basename(root)}-repository", root, repository.NAME, project.owner)
        yield msgspec.structs.replace(vault, in_worktree=project.checkout.is_worktree)


@probe
def unclaimed(places: Places) -> list[Vault]:
    """The vaults of projects, whether or not those have been seen on this machine."""
    journals = [
        _vault(f"journal-{folder.name}", _real(str(folder)), "journal", UNCLAIMED)
        for folder in _folders(places.journal)
        if folder.name != "global" and (folder / "journal.md").is_file()
    ]
    return journals + [
        _vault(folder.name, str(folder), "jotbook", UNCLAIMED, "private")
        for folder in _folders(places.private / "projects")
        if (folder / "entries").is_dir()
    ]


def register(candidates: Iterable[Vault], registry: Registry) -> list[Vault]:
    """Register the candidates that exist and were not removed. Returns them as registered."""
    present: dict[str, Vault] = {}
    for vault in filter(_exists, candidates):
        present.setdefault(vault.path, vault)
    records = registry.records
    known = {vault.path: vault for vault in records.vaults if vault.path in present}
    news = [
        vault
        for path, vault in present.items()
        if path not in records.removed and (path not in known or _claims(vault, known[path]))
    ]
    if not news:
        return [known[path] for path in present if path in known]
    with registry.changing(must_last=False) as changed:
        for vault in news:
            changed.vaults = [other for other in changed.vaults if other.path != vault.path]
            name = changed.free_name(slug(vault.name))
            changed.vaults.append(msgspec.structs.replace(vault, name=name, missing_since=None))
    known = {vault.path: vault for vault in registry.vaults}
    return [known[path] for path in present if path in known]


def enrol(vault: Vault, registry: Registry) -> Vault:
    """Register a vault that the user has just created or written to, even if it was removed."""
    if vault.path in registry.records.removed:
        with registry.changing() as changed:
            changed.removed = [path for path in changed.removed if path != vault.path]
    return register([vault], registry)[0]


def drop_removed_worktrees(registry: Registry) -> bool:
    """Unregister the vaults of worktrees that are gone. Returns whether there were any."""
    gone = [each for each in registry.vaults if each.in_worktree and not each.is_expected]
    if gone:
        with registry.changing(must_last=False) as changed:
            changed.vaults = [vault for vault in changed.vaults if vault not in gone]
    return bool(gone)


def drop_long_missing(registry: Registry) -> None:
    """Unregister the vaults that nobody added by hand and that have been gone for a month."""
    with registry.changing(must_last=False) as changed:
        kept = []
        for vault in changed.vaults:
            since = None if vault.is_expected else vault.missing_since or format_time(now())
            if since is None or epoch(since) > (now() - _DROPPED_AFTER).timestamp():
                kept.append(msgspec.structs.replace(vault, missing_since=since))
        changed.vaults = kept


def _of_project(folder: str, project: Project, places: Places) -> Iterator[Vault]:
    checkout, above = project.checkout, ancestors(folder, str(places.home))
    for holder in above:
        # A link could lead anywhere, and a cloned repository may bring one.
        if len(holder) >= len(checkout.root) and _is_real_folder(f"{holder}/{jotbook.FOLDER}"):
            yield jotbook_vault(project, holder)
    if journal := journal_vault(places, project):
        yield journal
    yield from _auto_memory(project, places)
    for root in above:
        if _is_memcrate_root(root):
            is_users = os.path.dirname(root) == str(places.home) and not is_cloned(root)
            yield memcrate_vault(root, None if is_users else project.owner)


def _exists(vault: Vault) -> bool:
    """Whether there is a vault yet. A private folder may hold only its owner's record."""
    is_owned_folder = vault.origin == "private" and vault.project is not None
    return is_folder(f"{vault.path}/entries" if is_owned_folder else vault.path)


def _claims(found: Vault, known: Vault) -> bool:
    """Whether what has been found out about a vault replaces its record."""
    if known.is_repository and not found.is_repository:
        return True
    if "added" in {known.origin, found.origin}:
        return known.origin != "added"
    if (found.owner, found.in_worktree) == (known.owner, known.in_worktree):
        return False
    if known.format == "memcrate" and known.project is None:
        return is_cloned(known.path)
    if found.owner == UNCLAIMED.id:
        return False
    if known.project == UNCLAIMED.id:
        return found.owner is not None
    # Several projects can use one journal or private folder. Other vaults go with their place.
    return known.origin == "found" and known.format != "journal" and found.owner is not None


@probe
def _memcrates_at_home(home: Path) -> list[Vault]:
    # A folder that is being filled may not look like a vault yet, so look again each minute.
    return _memcrates_in(home, files.stamp(home), int(time.time() // 60))


@lru_cache(maxsize=1)
def _memcrates_in(home: Path, _stamp: str | None, _minute: int) -> list[Vault]:
    """The Memcrate vaults in the home folder. One that was cloned is only its project's."""
    folders = []
    with suppress(OSError), os.scandir(home) as children:
        for child in children:
            place = os.path.join(home, os.readlink(child)) if child.is_symlink() else child.path
            if not child.name.startswith(".") and not is_protected(place, str(home)):
                folders.append(child.path)
    return [
        memcrate_vault(folder, UNCLAIMED if is_cloned(folder) else None)
        for folder in sorted(folders)
        if is_memcrate(folder)
    ]


@lru_cache(maxsize=1024)
def _vault(name: str, path: str, kind: str, owner: Owner | None, origin: Origin = "found") -> Vault:
    if owner is None:
        return Vault(name=name, path=path, format=kind, origin=origin)
    project = owner.id if owner == UNCLAIMED else owner.key
    return Vault(name=name, path=path, format=kind, origin=origin, project=project, owner=owner.id)


@lru_cache(maxsize=256)
def _jotbook_vault(folder: str, owner: Owner, *, in_worktree: bool) -> Vault:
    vault = _vault(os.path.basename(folder), f"{folder}/{jotbook.FOLDER}", "jotbook", owner)
    return msgspec.structs.replace(vault, in_worktree=in_worktree)


def _stored(places: Places, folder: str, owner: Owner, origin: Origin) -> Vault:
    """One of the two vaults that memd keeps under a folder's name."""
    parent = f"{places.private}/projects" if origin == "private" else places.conversations
    name = f"{owner.name or owner.label}-{origin}"
    return _vault(name, f"{parent}/{folder}", "jotbook", owner, origin)


@probe
def _is_memcrate_root(folder: str) -> bool:
    return os.access(f"{folder}/Core", os.F_OK) and is_memcrate(folder)


@probe
def _is_real_folder(path: str) -> bool:
    return os.access(path, os.F_OK) and not os.path.islink(path)


@lru_cache(maxsize=1024)
def _real(path: str) -> str:
    return os.path.realpath(path)


def _folders(parent: Path) -> list[Path]:
    try:
        return sorted(child for child in parent.iterdir() if os.path.isdir(child))
    except OSError:
        return []


@lru_cache(maxsize=256)
def _journal_id(link: str, _stamp: str) -> str | None:
    with suppress(OSError, ValueError):
        if os.path.isfile(link):
            found = msgspec.json.decode(Path(link).read_text("utf-8-sig"), type=_JournalLink).id
            # The id becomes a folder name, and the file arrives with cloned repositories.
            if re.fullmatch(r"[A-Za-z0-9_-]{1,64}", found) and found.lower() != "global":
                return found
    return None


def _auto_memory(project: Project, places: Places) -> Iterator[Vault]:
    if shared_folder := claude.shared_memory_folder(places):
        yield _vault("auto-memory", shared_folder, "auto-memory", None)
    for path in claude.project_memory_folders(project.checkout.root, project.checkout.main, places):
        yield _vault(f"{project.name}-auto-memory", path, "auto-memory", project.owner)
