"""Who is named as the author of an entry in a vault that a team shares."""

import os
import time
from functools import lru_cache

from memd.access.scope import Scope
from memd.host.files import stamp
from memd.host.git import GitError, git_bytes
from memd.vaults.vault import Vault

_RECHECK_S = 60  # git also reads configuration files whose changes go unnoticed here


def author_for(scope: Scope, vault: Vault) -> str:
    """The user's name in git, if the vault is a part of the project's repository. Else ""."""
    checkout = scope.project.checkout if scope.project else None
    if not (checkout and checkout.repository and vault.path.startswith(f"{checkout.root}/")):
        return ""
    if vault.origin == "private" or vault.layout.many_per_file:
        return ""
    # Starting git takes longer than the write, so its answer is kept until its settings change.
    settings = (f"{checkout.repository.folder}/config", os.path.expanduser("~/.gitconfig"))
    return _user_name(checkout.root, *map(stamp, settings), time.monotonic() // _RECHECK_S)


@lru_cache(maxsize=64)
def _user_name(folder: str, *_stamps: object) -> str:
    try:
        return " ".join(git_bytes(folder, "config", "user.name").decode(errors="replace").split())
    except GitError:
        return ""
