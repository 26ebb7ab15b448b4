"""The folders of private entries, and the record in each that says whose it is.

Each clone writes to a folder of its own, which never moves. Sync carries the owner's record along
with the entries, so every machine can tell which folders make up a project.
"""

import os
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from memd.entries import splice
from memd.entries.header import OPENING
from memd.entries.markdown import slug
from memd.entries.model import digest
from memd.errors import InvalidError
from memd.host import files
from memd.host.places import PRIVATE, Places
from memd.host.probes import probe

OWNER_FILE = "owner.json"
# In a folder from before 0.3.0: an empty file named after each earlier folder of its project.
INHERITS = "inherits"
_CACHED_S = 2


class Owner(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A clone, or a folder outside git, as every machine sees it."""

    id: str  # the name of its folders in memd's data
    label: str  # the name of its checkout's folder
    remote: str | None = None
    name: str | None = None  # given by the user
    adopted: tuple[str, ...] = ()  # other folders whose entries count as its own
    # These two join nothing. They only let memd suggest that two projects may be one.
    first_commit: str | None = None
    other_remotes: tuple[str, ...] = ()  # such as an upstream, or a remote that it once had

    @property
    def key(self) -> str:
        """What its project is known by."""
        return f"name:{self.name}" if self.name else self.remote or f"clone:{self.id}"

    def shares_with(self, other: Owner) -> bool:
        """Whether the two see each other's memory. Sharing is not passed on through a third."""
        return (
            self.id == other.id
            or (self.remote is not None and self.remote == other.remote)
            or (self.name is not None and self.name == other.name)
        )


class PrivateFolders(NamedTuple):
    """What the private repository holds, by the name of each project's folder."""

    owners: dict[str, Owner]
    inherited: dict[str, list[str]]  # for each folder that has no owner's record


@probe
def private_folders(places: Places) -> PrivateFolders:
    """The folders of all machines. A sync shows at once, and a change by hand within seconds."""
    projects = f"{places.private}/projects"
    stamps = files.stamp(projects), files.stamp(f"{places.private}/.git")
    return _private_folders(projects, stamps, int(time.monotonic() // _CACHED_S))


def folder_of(name: str, places: Places) -> Path:
    """The private folder with this name."""
    return places.private / "projects" / name


def publish_owner(owner: Owner, places: Places) -> None:
    """Create or renew the record in an owner's folder."""
    path = folder_of(owner.id, places) / OWNER_FILE
    content = msgspec.json.format(msgspec.json.encode(owner)) + b"\n"
    if not path.exists() or path.read_bytes() != content:
        files.make_folder(path.parent, PRIVATE)
        files.replace(path, content)


@lru_cache(maxsize=256)
def keyed_folder(key: str) -> str:
    """The name of the folder that all clones with this key wrote to before 0.3.0."""
    kind, _, value = key.partition(":")
    label = "repository" if kind == "commit" else slug(os.path.basename(value))
    return f"{label}-{digest(key)[:8]}"


def with_id(entry: bytes, entry_id: str) -> bytes:
    """Set an entry's id for a new file name. Without valid frontmatter, that name is its id."""
    text = entry.decode(errors="surrogateescape")
    if OPENING.match(text):
        with suppress(InvalidError):
            text = splice.set_fields(text, {"id": entry_id})
    return text.encode(errors="surrogateescape")


@lru_cache(maxsize=4)
def _private_folders(projects: str, _stamps: object, _period: int) -> PrivateFolders:
    found = PrivateFolders({}, {})
    for name in _names_in(projects):
        record = f"{projects}/{name}/{OWNER_FILE}"
        if owner := _owner(record, files.stamp(record)):
            found.owners[name] = msgspec.structs.replace(owner, id=name)
        else:
            found.inherited[name] = _names_in(f"{projects}/{name}/{INHERITS}")
    return found


@lru_cache(maxsize=4096)
def _owner(record: str, _stamp: str | None) -> Owner | None:
    try:
        return msgspec.json.decode(Path(record).read_text("utf-8-sig"), type=Owner)
    except OSError, ValueError:
        return None


def _names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []
