"""Finds out whether a checkout holds knowledge of its own, and which of its files may be read."""

import os
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from unicodedata import normalize

from memd.host import files
from memd.host.git import git_bytes
from memd.host.probes import probe
from memd.vaults.formats import FORMATS, repository
from memd.vaults.vault import Vault

# A new file in a known place nearly always changes one of these folders.
_TELLING_FOLDERS = ("", "docs", "docs/adr", "docs/decisions", ".claude", ".cursor", ".serena")
_LOOK_AGAIN_S = 30


@probe
def has_knowledge(root: str, vaults: Iterable[Vault]) -> bool:
    """Whether a checkout has files in the known places, and no other vault reads them already."""
    around = [vault.format for vault in vaults if vault.contains(root)]
    if around:
        return set(around) == {repository.NAME}
    stamps = tuple(files.stamp(f"{root}/{folder}") for folder in _TELLING_FOLDERS)
    return _has_files(root, stamps, int(time.time() // _LOOK_AGAIN_S))


def not_ignored(root: str, paths: Collection[str]) -> set[str]:
    """Those of these files in a checkout that git does not ignore.

    Raises:
        GitError: git cannot say, so none of them may be read.
    """
    if not paths or not os.path.lexists(f"{root}/.git"):
        return set(paths)
    places = {os.path.dirname(path) or path for path in paths}
    listing = git_bytes(root, "ls-files", "-z", "-co", "--exclude-standard", "--", *places)
    listed = {normalize("NFC", path) for path in os.fsdecode(listing).split("\0")}
    return {path for path in paths if normalize("NFC", path) in listed}  # as git does on macOS


@lru_cache(maxsize=256)
def _has_files(root: str, _stamps: tuple[str | None, ...], _period: int) -> bool:
    layout, pending = FORMATS[repository.NAME], [""]
    while pending:
        folder = pending.pop()
        with suppress(OSError), os.scandir(f"{root}/{folder}") as listing:
            for item in listing:
                path = folder + item.name
                if item.is_dir(follow_symlinks=False):
                    pending += [f"{path}/"] if layout.enters(path) else []
                elif item.is_file(follow_symlinks=False) and layout.holds(path):
                    return True
    return False
