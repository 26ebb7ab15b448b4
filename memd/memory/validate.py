"""Validate a vault and build its `memory.json`, straight from the disk. A CI job runs these."""

import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from memd.access.paths import folder_from
from memd.access.replies import FileProblem
from memd.access.requests import InVault
from memd.access.scope import scope_of
from memd.access.store import Store
from memd.entries.model import Entry, Parsed, Problem
from memd.errors import InvalidError
from memd.index.records import STUB_SEPARATOR, stub_text
from memd.indexing.reading import parse_file
from memd.indexing.snapshots import snapshot_path, write_snapshot
from memd.retrieval.versions import IN_A_CYCLE, bare, in_cycles, targets_of
from memd.vaults.formats import detect_format, jotbook
from memd.vaults.vault import Vault
from memd.vaults.walk import Walk


class ValidateRequest(InVault, kw_only=True):
    """A vault by its name or its folder; else the vaults of this project."""

    path: str | None = None


class Validation(msgspec.Struct):
    """`problems` make a vault invalid; `warnings` do not."""

    entries: int
    problems: list[FileProblem]
    warnings: list[FileProblem]


class Built(msgspec.Struct):
    """A snapshot that is up to date."""

    path: str
    entries: int
    changed: bool


def validate(store: Store, request: ValidateRequest) -> Validation:
    """Check every entry, and name the file, line and cause of each problem."""
    validation = Validation(0, [], [])
    entries: list[tuple[str, Entry]] = []
    for vault in _chosen(store, request):
        for path, parsed in read_all(store, vault):
            validation.problems += [FileProblem.of(vault, path, each) for each in parsed.problems]
            entries += [(f"{vault.path}/{path}", entry) for entry in parsed.entries]
    older = {bare(entry.id): list(map(bare, entry.supersedes)) for _, entry in entries}
    cyclic = in_cycles(older)
    for file, entry in entries:
        if bare(entry.id) in cyclic:
            validation.problems.append(FileProblem(file, 1, IN_A_CYCLE))
        validation.warnings += [
            FileProblem(file, 1, f"it {verb} {target}, which is not among these entries")
            for verb, target in targets_of(entry)
            if bare(target) not in older
        ]
    validation.entries = len(entries)
    return validation


def build(store: Store, request: ValidateRequest) -> Built:
    """Write a vault's `memory.json` now."""
    return build_snapshot(store, _chosen(store, request)[0])


def build_snapshot(store: Store, vault: Vault) -> Built:
    """`build`, for a vault that is at hand."""
    stubs = sorted(
        (entry.id, path, stub_text(entry))
        for path, parsed in read_all(store, vault)
        for entry in parsed.entries
    )
    path = snapshot_path(vault, store.places)
    changed = write_snapshot(path, vault, STUB_SEPARATOR.join(stub for _, _, stub in stubs))
    return Built(str(path), len(stubs), changed)


def _chosen(store: Store, request: ValidateRequest) -> list[Vault]:
    if request.path is not None:
        return [_at(store, folder_from(request, request.path, store.places.home))]
    scope = scope_of(store, request)
    if request.vault is not None:
        return scope.vaults
    folder = os.path.realpath(request.cwd or "/")
    inside = f"{scope.project.checkout.root}/" if scope.project else ""
    in_scope = [vault for vault in scope.vaults if not vault.is_repository]
    vaults = [
        vault
        for vault in in_scope
        if vault.contains(folder)
        or (vault.path.startswith(inside) and vault.format == "jotbook" and vault.project)
    ] or [v for v in in_scope if v.project and v.holds_notes]
    if not vaults:
        raise InvalidError("there is no vault here. Name its folder, or run `memctl init`.")
    return vaults


def _at(store: Store, root: Path) -> Vault:
    if not root.is_dir():
        raise InvalidError(f"`path` {root} is not a folder. Name a vault's folder.")
    if (root / jotbook.FOLDER).is_dir():
        root /= jotbook.FOLDER
    known = (vault for vault in store.registry.vaults if vault.root == root)
    unregistered = Vault(name=root.name, path=str(root), format=detect_format(root), origin="found")
    return next(known, unregistered)


def read_all(store: Store, vault: Vault) -> Iterator[tuple[str, Parsed]]:
    """Each file of a vault as it is on disk, by path."""
    walk = Walk(vault, store.settings.current.ignore, store.registry.vaults)
    for path, _ in sorted(walk.stamps()):
        yield path, parse_file(vault, path)
    for path, cause in sorted(walk.faults().items()):
        yield path, Parsed([], [Problem(0, cause)])
