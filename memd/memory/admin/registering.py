"""Add, list and remove vaults, and name projects."""

import os
import re
import shutil
from pathlib import Path
from typing import Literal

import msgspec

from memd.entries.markdown import slug
from memd.errors import ConflictError, InvalidError
from memd.index.filters import Filters
from memd.indexing.snapshots import snapshot_path
from memd.memory.core import Memory
from memd.memory.paths import folder_from
from memd.memory.requests import Request
from memd.memory.scope import scope_of
from memd.vaults import projects
from memd.vaults.formats import FORMATS, detect_format, jotbook
from memd.vaults.vault import Vault

_NAME = re.compile(r"\w[\w.-]{0,63}")


class VaultRequest(Request, kw_only=True):
    """A folder to add. It is global if asked, or if `cwd` is in no project."""

    path: str
    name: str | None = None
    format: str | None = None
    is_global: bool = msgspec.field(default=False, name="global")


class VaultName(msgspec.Struct, forbid_unknown_fields=True):
    """One vault."""

    name: str


class VaultView(msgspec.Struct, kw_only=True):
    """A registered vault. `project` is null for a global one."""

    name: str
    path: str
    format: str
    origin: str
    project: str | None
    entries: int
    state: Literal["ready", "indexing", "degraded", "unavailable"]
    snapshot: str


class Vaults(msgspec.Struct):
    """Every registered vault."""

    vaults: list[VaultView]


class ProjectRequest(Request, kw_only=True):
    """A name for the project of `cwd`. With `split`, for this checkout alone."""

    name: str
    split: bool = False


class ProjectView(msgspec.Struct):
    """A project, and the names of its vaults."""

    name: str
    key: str
    root: str
    vaults: list[str]


def add_vault(memory: Memory, request: VaultRequest) -> VaultView:
    """Register a folder, and start to index it. Adding it again is harmless."""
    project = scope_of(memory, request).project
    root = _root(memory, request)
    if request.format is None and (root / jotbook.FOLDER).is_dir():
        root = (root / jotbook.FOLDER).resolve()
    if request.format is not None and request.format not in FORMATS:
        raise InvalidError(f"`format` {request.format!r} is unknown. Use {', '.join(FORMATS)}.")
    if request.name is not None and not _NAME.fullmatch(request.name):
        raise InvalidError("a vault's `name` is up to 64 letters, digits, dots and hyphens.")
    owner = project.key if project and project.checkout.marked and not request.is_global else None
    with memory.registry.changing() as records:
        before = next((vault for vault in records.vaults if vault.root == root), None)
        records.vaults = [vault for vault in records.vaults if vault is not before]
        wish = slug(root.parent.name if root.name == jotbook.FOLDER else root.name)
        name = request.name or (before.name if before else records.free_name(wish))
        if any(vault.name.casefold() == name.casefold() for vault in records.vaults):
            raise ConflictError(f"another vault is named {name!r}. Choose another `name`.")
        vault = Vault(
            name=name,
            path=str(root),
            format=request.format or (before.format if before else detect_format(root)),
            origin="added",
            project=owner,
        )
        records.vaults.append(vault)
        records.removed = [path for path in records.removed if path != vault.path]
    return view_of(memory, vault)


def remove_vault(memory: Memory, request: VaultName) -> VaultView:
    """Stop indexing a vault. Its files stay as they are, and it is not found again."""
    vault = memory.registry.vault(request.name)
    view = view_of(memory, vault)
    with memory.registry.changing() as records:
        records.vaults = [other for other in records.vaults if other.path != vault.path]
        records.removed.append(vault.path)
    memory.indexer.perform(lambda: None)  # a turn of the indexer drops it
    if vault.format != "jotbook":
        shutil.rmtree(Path(view.snapshot).parent, ignore_errors=True)
    return view


def list_vaults(memory: Memory, request: Request) -> Vaults:
    """List every registered vault."""
    scope_of(memory, request, "all").settle()
    return Vaults([view_of(memory, vault) for vault in memory.registry.vaults])


def view_of(memory: Memory, vault: Vault) -> VaultView:
    """A vault as callers see it."""
    tracked = memory.indexer.tracked(vault)
    state: Literal["ready", "indexing", "degraded", "unavailable"] = "ready"
    if tracked.trouble or not os.path.isdir(vault.path):
        state = "unavailable"
    elif tracked.backlog or not tracked.scanned:
        state = "indexing"
    elif tracked.unwatched:
        state = "degraded"
    return VaultView(
        name=vault.name,
        path=vault.path,
        format=vault.format,
        origin=vault.origin,
        project=vault.project,
        entries=memory.index.terms.count(Filters([vault.key])),
        state=state,
        snapshot=str(snapshot_path(vault, memory.places)),
    )


def show_project(memory: Memory, request: Request) -> ProjectView:
    """Say which project a folder belongs to."""
    scope = scope_of(memory, request, "project")
    project = scope.required_project()
    return ProjectView(project.name, project.key, str(project.root), [v.name for v in scope.vaults])


def name_project(memory: Memory, request: ProjectRequest) -> ProjectView:
    """Name a project, or make one checkout of it a project of its own."""
    project = scope_of(memory, request).required_project()
    if request.split:
        projects.split(project, request.name, memory.registry)
    else:
        projects.rename(project, request.name, memory.places, memory.registry)
    return show_project(memory, request)


def _root(memory: Memory, request: VaultRequest) -> Path:
    root = folder_from(request, request.path, memory.places.home)
    if not os.path.isdir(root):
        raise InvalidError(f"`path` {root} is not a folder. Create it, or check the spelling.")
    if root in {Path("/"), memory.places.home}:
        raise InvalidError(f"`path` {root} holds far more than notes. Name their own folder.")
    return root
