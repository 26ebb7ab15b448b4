"""Show, name and list projects."""

import os
from contextlib import suppress

import msgspec

from memd.access.hints import hints_for
from memd.access.requests import Request
from memd.access.scope import scope_of
from memd.access.store import Store
from memd.errors import InvalidError
from memd.host.git import GitError
from memd.vaults import projects


class ProjectRequest(Request, kw_only=True):
    """A `name` for the project of `cwd`, or a private vault for it to `adopt`.

    With `split`, the name is for this checkout alone.
    """

    name: str | None = None
    split: bool = False
    adopt: str | None = None


class ProjectView(msgspec.Struct):
    """A project, and the names of its vaults. `hints` say where more of its memory may be."""

    name: str
    key: str
    root: str
    vaults: list[str]
    hints: list[str] = []


def show_project(store: Store, request: Request) -> ProjectView:
    """Say which project a folder belongs to."""
    scope = scope_of(store, request, "project")
    project, vaults = scope.required_project(), [vault.name for vault in scope.vaults]
    return ProjectView(
        project.name, project.key, str(project.root), vaults, hints_for(store, scope)
    )


def name_project(store: Store, request: ProjectRequest) -> ProjectView:
    """Name a project, make one checkout of it a project of its own, or have it adopt a vault."""
    project = scope_of(store, request, "all").required_project()
    if request.adopt is None:
        change = projects.split if request.split else projects.rename
        change(project, request.name or "", store.places, store.registry)
        return show_project(store, request)
    if request.name is not None:
        raise InvalidError("give either a `name` or a vault to `adopt`, not both.")
    vault = store.registry.vault(request.adopt)
    if vault.origin != "private" or vault.project is None:
        raise InvalidError(f"{vault.name} is no project's private vault. Use `memctl vault add`.")
    projects.adopt(project, vault.root.name, store.places, store.registry)
    return show_project(store, request)


def known_projects(store: Store) -> list[ProjectView]:
    """Each checkout that memd has been used in and that still exists, sorted by name."""
    roots = {root for clone in store.registry.records.clones.values() for root in clone.roots}
    found = []
    for root in filter(os.path.isdir, roots):
        with suppress(GitError, OSError):
            scope = scope_of(store, Request(cwd=root), "project")
            project, vaults = scope.required_project(), [vault.name for vault in scope.vaults]
            if project.checkout.root == root:
                found.append(ProjectView(project.name, project.key, root, vaults))
    return sorted(found, key=lambda each: (each.name.casefold(), each.root))
