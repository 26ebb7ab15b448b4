"""Decides whether a turn is recorded, and in which project's vault."""

import hashlib
import os
import time

from memd.access.destination import ensure_vault
from memd.access.scope import Scope, project_at
from memd.access.store import Store
from memd.conversations.choices import read_choices
from memd.conversations.readers.gemini_cli import HASHED_FOLDER
from memd.entries.times import epoch
from memd.entries.turns import Turn
from memd.vaults import discovery
from memd.vaults.checkout import Checkout
from memd.vaults.projects import Project
from memd.vaults.vault import Vault


class Placement:
    """Serves one round of recording, and remembers its answers for that long."""

    def __init__(self, store: Store, *, heeds_pauses: bool = True) -> None:
        self._store = store
        choices, home = read_choices(store.places), store.places.home
        self._assigned = choices.assigned
        self._pauses = choices.pauses if heeds_pauses else []
        unrecorded = store.settings.current.unrecorded_folders
        self._unrecorded = [os.path.realpath(home / os.path.expanduser(f)) for f in unrecorded]
        self._projects: dict[tuple[str, str], Project | None] = {}
        self._vaults: dict[Project | None, Vault] = {}

    def admits(self, turn: Turn) -> bool:
        """False for a turn in an unrecorded folder, or from a time when recording was off."""
        moment = epoch(turn.time)
        if any(start < moment <= (end or time.time()) - 1 for start, end in self._pauses):
            return False
        if not self._unrecorded:
            return True
        folders = [os.path.realpath(self._folder(turn))]
        if project := self.project(turn):
            folders.append(project.checkout.main)
            # Once a worktree is removed, only the registry knows where its repository is.
            if clone := self._store.registry.records.clones.get(project.id):
                folders.append(clone.anchor.path)
        return not any(is_within(each, top) for each in folders for top in self._unrecorded)

    def project(self, turn: Turn) -> Project | None:
        """The project of the turn's own working folder, if memd can tell."""
        key = turn.folder, turn.time
        if key not in self._projects:
            found = self._find_project(self._folder(turn), epoch(turn.time))
            self._projects[key] = found or self._project_with_remote(turn)
        return self._projects[key]

    def vault(self, project: Project | None) -> Vault:
        """The vault of a project's records, or of those without one. This creates it."""
        if project not in self._vaults:
            wanted = discovery.conversations_vault(self._store.places, project)
            self._vaults[project] = ensure_vault(self._store, Scope(project, [], []), wanted)
        return self._vaults[project]

    def shorten_paths(self, turn: Turn) -> None:
        """Make the paths of changed files relative to the checkout, so that worktrees agree."""
        project, folder = self.project(turn), self._folder(turn)
        changes = [step for step in turn.steps if step.kind == "Changed"]
        if changes and os.path.isabs(folder):
            real = os.path.realpath(folder)
            root = project.checkout.root if project and os.path.isdir(real) else real
            for step in changes:
                path = os.path.normpath(os.path.join(real, step.text.removeprefix(f"{folder}/")))
                step.text = path.removeprefix(f"{root}/")

    def _find_project(self, folder: str, when: float) -> Project | None:
        if not os.path.isabs(folder):
            return None
        if project := project_at(self._store, folder, when):
            return project
        top = max((each for each in self._assigned if is_within(folder, each)), key=len, default="")
        return project_at(self._store, self._assigned[top], time.time()) if top else None

    def _project_with_remote(self, turn: Turn) -> Project | None:
        """Codex notes the remote, which places a worktree that was removed before memd saw it."""
        for clone in self._store.registry.records.clones.values():
            if clone.owner.remote == f"remote:{turn.remote}":
                return Project(clone.owner, Checkout(turn.folder, turn.folder))
        return None

    def _folder(self, turn: Turn) -> str:
        if turn.folder.startswith(HASHED_FOLDER):
            clones = self._store.registry.records.clones.values()
            for root in (root for clone in clones for root in clone.roots):
                if HASHED_FOLDER + hashlib.sha256(os.fsencode(root)).hexdigest() == turn.folder:
                    return root
        return turn.folder.replace("\0", "")


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it."""
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")
