"""Reads version 1 of the registry, in which a project was a key that several clones could have.

No file moves. Each checkout adopts the folder of its key, and so keeps every entry that it saw.
"""

import os
import secrets

import msgspec
from msgspec.structs import replace

from memd.entries.markdown import slug
from memd.vaults.clones import Anchor, Clone
from memd.vaults.private import Owner, keyed_folder
from memd.vaults.vault import Vault


class _Sighting(msgspec.Struct):
    project: str
    commit: str | None = None


class _Version1(msgspec.Struct):
    names: dict[str, str] = {}  # the user's name for a project, by the key it would else have
    splits: dict[str, str] = {}  # the name of a checkout that is a project of its own, by root
    checkouts: dict[str, _Sighting] = {}  # by root


def from_version_1(text: str, vaults: list[Vault]) -> tuple[dict[str, Clone], list[Vault]]:
    """The clones that a registry's text describes, and its vaults with their owners."""
    old = msgspec.json.decode(text, type=_Version1)
    clones = [_clone(root, old) for root in old.checkouts]
    return {each.owner.id: each for each in clones}, [_owned(each, old, clones) for each in vaults]


def _clone(root: str, old: _Version1) -> Clone:
    key, label = old.checkouts[root].project, os.path.basename(root) or "root"
    kind, _, value = key.partition(":")
    keys = [each for each, name in old.names.items() if name == value] if kind == "name" else [key]
    remotes = [each for each in keys if each.startswith("remote:") and root not in old.splits]
    owner = Owner(
        id=f"{slug(label)}-{secrets.token_hex(4)}",
        label=label,
        remote=remotes[0] if len(remotes) == 1 else None,
        name=value if kind == "name" else None,
        adopted=(keyed_folder(key),),
        first_commit=value if kind == "commit" else None,
    )
    return Clone(
        owner=owner,
        anchor=Anchor("split" if root in old.splits else "folder", root, None),
        roots={root: 0},
        baselines=next(first for first, seen in old.checkouts.items() if seen.project == key),
        is_unconfirmed=True,
        commit=old.checkouts[root].commit,
    )


def _owned(vault: Vault, old: _Version1, clones: list[Clone]) -> Vault:
    if vault.format == "memcrate" and vault.project is None and vault.root.name == "vault":
        return replace(vault, origin="added")  # it stays global even if it is a clone
    same = [each for each in clones if old.checkouts[each.anchor.path].project == vault.project]
    holders = [each for each in same if f"{vault.path}/".startswith(f"{each.anchor.path}/")]
    return replace(vault, owner=(holders or same)[0].owner.id) if same else vault
