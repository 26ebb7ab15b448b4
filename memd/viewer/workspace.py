"""What the page needs before it can show anything: projects, vaults and its own appearance."""

import msgspec

from memd.access.requests import Request
from memd.access.scope import scope_of
from memd.access.store import Store
from memd.entries import journal
from memd.memory.project import ProjectView, known_projects
from memd.vaults.vault import Vault
from memd.viewer.appearance import Appearance, appearance_of


class WorkspaceRequest(msgspec.Struct, forbid_unknown_fields=True):
    """`project` is the root of a checkout. Without one that memd knows, all memory is shown."""

    project: str | None = None


class WorkspaceVault(msgspec.Struct):
    """A vault. If it has `types`, its entries have one of those, and no title or tags."""

    name: str
    path: str
    origin: str
    types: list[str] | None
    read_only_because: str  # empty if it can be written to


class Workspace(msgspec.Struct, kw_only=True):
    """`vaults` are those in view. `home` is for shortening paths."""

    project: ProjectView | None
    projects: list[ProjectView]
    vaults: list[WorkspaceVault]
    appearance: Appearance
    notices: list[str]
    home: str


def workspace(store: Store, request: WorkspaceRequest) -> Workspace:
    """Describe one project, or all memory."""
    projects = known_projects(store)
    # Any web page can link to the viewer, so an address must not make memd look at a new folder.
    project = next((each for each in projects if each.root == request.project), None)
    cwd = project.root if project else None
    scope = scope_of(store, Request(cwd=cwd), "both" if project else "all")
    appearance, notices = appearance_of([v for v in scope.vaults if project or not v.project])
    if request.project and not project:
        notices.append("memd knows no project there. Run `memctl serve` in its folder.")
    return Workspace(
        project=project,
        projects=[each for each in projects if each.vaults or each is project],
        vaults=[_described(vault) for vault in scope.vaults],
        appearance=appearance,
        notices=notices,
        home=str(store.places.home),
    )


def _described(vault: Vault) -> WorkspaceVault:
    types = list(journal.TYPES) if vault.format == "journal" else None
    reason = getattr(vault.layout, "read_only_because", "")
    return WorkspaceVault(vault.name, vault.path, vault.origin, types, reason)
