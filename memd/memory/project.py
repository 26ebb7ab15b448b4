"""Show, name and list projects."""

import os

import msgspec

from memd.access.requests import Request
from memd.access.scope import scope_of
from memd.access.store import Store
from memd.vaults import projects
from memd.vaults.checkout import find_checkout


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


def show_project(store: Store, request: Request) -> ProjectView:
    """Say which project a folder belongs to."""
    scope = scope_of(store, request, "project")
    project = scope.required_project()
    return ProjectView(project.name, project.key, str(project.root), [v.name for v in scope.vaults])


def name_project(store: Store, request: ProjectRequest) -> ProjectView:
    """Name a project, or make one checkout of it a project of its own."""
    project = scope_of(store, request).required_project()
    if request.split:
        projects.split(project, request.name, store.registry)
    else:
        projects.rename(project, request.name, store.places, store.registry)
    return show_project(store, request)


def known_projects(store: Store) -> list[ProjectView]:
    """Each checkout that memd has been used in and that still exists, sorted by name."""
    records, found = store.registry.records, []
    for root, last in records.checkouts.items():
        if os.path.isdir(root):
            project = projects.Project(last.project, find_checkout(root, str(store.places.home)))
            vaults = [vault.name for vault in records.vaults if vault.project == project.key]
            found.append(ProjectView(project.name, project.key, root, vaults))
    return sorted(found, key=lambda each: (each.name.casefold(), each.root))
