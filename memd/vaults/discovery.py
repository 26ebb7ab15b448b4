"""Finds the vaults that other tools, and memd itself, keep in known places."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache
from pathlib import Path

import msgspec

from memd.entries.markdown import slug
from memd.entries.times import epoch, format_time, now
from memd.host import files
from memd.host.places import Places
from memd.vaults.checkout import JOURNAL_LINK, ancestors
from memd.vaults.formats import jotbook
from memd.vaults.formats.memcrate import is_memcrate
from memd.vaults.private import folder_name, private_folders
from memd.vaults.projects import Project
from memd.vaults.registry import Registry
from memd.vaults.vault import Origin, Vault

# The project of a vault that was found before its project was.
UNCLAIMED = "unclaimed"
_DROPPED_AFTER = timedelta(days=30)


class _JournalLink(msgspec.Struct):
    id: str


class _ClaudeSettings(msgspec.Struct, rename="camel"):
    auto_memory_directory: str | None = None


def private_vaults(places: Places, project: Project | None) -> list[Vault]:
    """The vaults that memd keeps for a project, or its global one. Writes go to the first."""
    if project is None:
        return [_vault("global", f"{places.private}/global", "jotbook", None, "private")]
    paths = private_folders(project.key, places)
    return [_vault(f"{project.name}-private", p, "jotbook", project.key, "private") for p in paths]


def conversations_vault(places: Places, project: Project | None) -> Vault:
    """Where a project's conversations are recorded, or those whose project is unknown."""
    if project is None:
        path = f"{places.conversations}/unassigned"
        return _vault("unassigned-conversations", path, "jotbook", UNCLAIMED, "conversations")
    path = f"{places.conversations}/{folder_name(project.key)}"
    return _vault(f"{project.name}-conversations", path, "jotbook", project.key, "conversations")


def jotbook_vault(project: Project, root: str) -> Vault:
    """The `.claude-memory/` of one checkout."""
    return _vault(os.path.basename(root), f"{root}/{jotbook.FOLDER}", "jotbook", project.key)


def memcrate_vault(root: str, project: str | None) -> Vault:
    """A Memcrate vault."""
    name = os.path.basename(root)
    return _vault("memcrate" if name == "vault" else name, _real(root), "memcrate", project)


def journal_vault(places: Places, project: Project | None) -> Vault | None:
    """The global journal, or the one that a project links to."""
    if project is None:
        return _vault("journal", _real(f"{places.journal}/global"), "journal", None)
    for root in dict.fromkeys((project.checkout.root, project.checkout.main)):
        link = f"{root}/{JOURNAL_LINK}"
        if (stamp := files.stamp(link)) and (journal_id := _journal_id(link, stamp)):
            path = _real(f"{places.journal}/{journal_id}")
            return _vault(f"{project.name}-journal", path, "journal", project.key)
    return None


def near(folder: str | None, project: Project | None, places: Places) -> Iterator[Vault]:
    """The vaults that a request from `folder` would use, whether or not they exist."""
    for owner in dict.fromkeys((project, None)):
        yield from private_vaults(places, owner)
        if journal := journal_vault(places, owner):
            yield journal
    # A folder that is being filled may not look like a vault yet, hence the minute.
    yield from _memcrates_in(places.home, files.stamp(places.home), int(time.time() // 60))
    if folder is None or project is None:
        return
    yield conversations_vault(places, project)
    above = ancestors(folder, str(places.home))
    inside = [root for root in above if len(root) >= len(project.checkout.root)]
    for root in dict.fromkeys((*inside, project.checkout.main)):
        # A link could lead anywhere, and a cloned repository may bring one.
        path = f"{root}/{jotbook.FOLDER}"
        if os.access(path, os.F_OK) and not os.path.islink(path):
            yield jotbook_vault(project, root)
    yield from _auto_memory(project, places)
    for root in above:
        if os.access(f"{root}/Core", os.F_OK) and is_memcrate(root):
            # One that is not in the usual place may be a clone, and must not speak for the user.
            usual = os.path.dirname(root) == str(places.home)
            yield memcrate_vault(root, None if usual else project.key)


def unclaimed(places: Places) -> Iterator[Vault]:
    """The vaults of projects, whether or not those have been seen on this machine."""
    for folder in _folders(places.journal):
        if folder.name != "global" and (folder / "journal.md").is_file():
            yield _vault(f"journal-{folder.name}", _real(str(folder)), "journal", UNCLAIMED)
    for folder in _folders(places.private / "projects"):
        if (folder / "entries").is_dir():
            yield _vault(folder.name, str(folder), "jotbook", UNCLAIMED, "private")


def register(candidates: list[Vault], registry: Registry) -> list[Vault]:
    """Register the candidates that exist and were not removed. Returns them as registered."""
    present = {vault.path: vault for vault in candidates if os.path.isdir(vault.path)}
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


def drop_long_missing(registry: Registry) -> None:
    """Let go of vaults that nobody added by hand and that have been gone for a month."""
    with registry.changing(must_last=False) as changed:
        kept = []
        for vault in changed.vaults:
            since = None if vault.is_expected else vault.missing_since or format_time(now())
            if since is None or epoch(since) > (now() - _DROPPED_AFTER).timestamp():
                kept.append(msgspec.structs.replace(vault, missing_since=since))
        changed.vaults = kept


def _claims(found: Vault, known: Vault) -> bool:
    """Whether a project is seen to own a vault that is on record as nobody's, or another's."""
    if known.origin == "added" or found.project in {known.project, UNCLAIMED}:
        return False
    # Two projects can link to one journal; any other vault belongs to the folder that it is in.
    return known.project == UNCLAIMED or known.format in {"jotbook", "auto-memory"}


@lru_cache(maxsize=1)
def _memcrates_in(home: Path, _stamp: str | None, _minute: int) -> list[Vault]:
    folders = [str(each) for each in _folders(home) if not each.name.startswith(".")]
    return [memcrate_vault(folder, None) for folder in folders if is_memcrate(folder)]


@lru_cache(maxsize=1024)
def _vault(name: str, path: str, kind: str, project: str | None, origin: Origin = "found") -> Vault:
    return Vault(name=name, path=path, format=kind, origin=origin, project=project)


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
    settings = f"{places.claude}/settings.json"
    if moved := _auto_memory_directory(settings, files.stamp(settings)):
        yield _vault("auto-memory", moved, "auto-memory", None)
    path = f"{places.claude}/projects/{_claude_slug(project.checkout.main)}/memory"
    yield _vault(f"{project.name}-auto-memory", _real(path), "auto-memory", project.key)


@lru_cache(maxsize=256)
def _claude_slug(root: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", root)


@lru_cache(maxsize=4)
def _auto_memory_directory(settings: str, _stamp: str | None) -> str | None:
    with suppress(OSError, ValueError):
        content = msgspec.json.decode(Path(settings).read_text("utf-8-sig"), type=_ClaudeSettings)
        folder = os.path.expanduser(content.auto_memory_directory or "")
        return os.path.realpath(folder) if os.path.isabs(folder) else None
    return None
