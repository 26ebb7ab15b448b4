"""Where a project's private entries are, and how they follow it to a new key."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from memd.entries import splice
from memd.entries.header import OPENING
from memd.entries.markdown import slug
from memd.entries.model import digest
from memd.errors import InvalidError
from memd.host import files
from memd.host.git import ask_git
from memd.host.places import PRIVATE, Places
from memd.vaults.formats.markdown import free_names

# In a project's folder: an empty file named after each folder that it had under an earlier key.
INHERITS = "inherits"


@lru_cache(maxsize=256)
def folder_name(key: str) -> str:
    """The name of a project's folders in memd's data, the same on every machine."""
    kind, _, value = key.partition(":")
    return (
        f"{'repository' if kind == 'commit' else slug(os.path.basename(value))}-{digest(key)[:8]}"
    )


def private_folders(key: str, places: Places) -> list[str]:
    """The folders that hold a project's private entries. New ones go in the first."""
    folders = [f"{places.private}/projects/{folder_name(key)}"]
    for folder in folders:  # the list grows as it is walked
        with suppress(OSError):
            names = sorted(os.listdir(f"{folder}/{INHERITS}"))
            earlier = (f"{places.private}/projects/{name}" for name in names)
            folders += [each for each in earlier if each not in folders]
    return [each for each in folders if os.access(f"{each}/entries", os.F_OK)] or folders[:1]


def carry_over(old: str, new: str, places: Places) -> list[Path]:
    """Give the key `new` what was kept under `old`. Returns the folders that are gone.

    Another machine may know the project by the old key for a long time yet, so a folder that is
    synced stays where it is. That of a path moves all the same: a path is soon another project's.
    """
    projects, parents = places.private / "projects", [places.conversations]
    if old.startswith("path:") or not _has_remote(places.private):
        parents.append(projects)
    else:
        files.make_folder(projects / folder_name(new) / INHERITS, PRIVATE)
        files.replace(projects / folder_name(new) / INHERITS / folder_name(old), b"")
    sources = [parent / folder_name(old) for parent in parents]
    moved = [source for source in sources if source.is_dir()]
    for source in moved:
        _merge_folder(source, source.with_name(folder_name(new)))
    return moved


def with_id(entry: bytes, entry_id: str) -> bytes:
    """An entry for a file of another name. One without sound frontmatter takes its id from that."""
    text = entry.decode(errors="surrogateescape")
    if OPENING.match(text):
        with suppress(InvalidError):
            text = splice.set_fields(text, {"id": entry_id})
    return text.encode(errors="surrogateescape")


def _has_remote(repository: Path) -> bool:
    return bool(ask_git(repository, "--git-dir=.git", "config", "--local", "remote.origin.url"))


def _merge_folder(source: Path, target: Path) -> None:
    """Move every file. An entry whose id is taken there gets the next free one."""
    if not target.exists():
        source.rename(target)
        return
    (source / "memory.json").unlink(missing_ok=True)
    for file in sorted(source.glob("*/*")):
        folder = target / file.parent.name
        files.make_folder(folder, PRIVATE)
        if not (folder / file.name).exists():
            file.rename(folder / file.name)
        elif file.suffix == ".md":
            name = next(free_names(folder, file.stem))
            files.create(folder, [(f"{name}.md", with_id(file.read_bytes(), name))])
            files.remove(file)
    for folder in (*source.iterdir(), source):
        with suppress(OSError):
            folder.rmdir()
