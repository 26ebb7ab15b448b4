"""Random histories of clones, renames, remotes, names and worktrees on two synced machines.

The model knows only the rules: who wrote each note, and which clones have one remote or one name.
"""

import itertools
import os
import random
import shutil
from dataclasses import dataclass, field

import pytest

from memd.access.requests import ListRequest
from memd.core import Memory
from memd.host.git import git
from memd.host.places import Places
from memd.memory.add import AddRequest, add
from memd.memory.forget import ForgetRequest, TrashRequest, forget, list_trash
from memd.memory.list_entries import list_entries
from memd.memory.project import ProjectRequest, name_project
from memd.memory.sync import SyncRequest, sync_now
from tests.support.user import contents, write

STEPS = 40
PATHS = "abcde"  # few, so that paths are reused
REMOTES = ("template", "acme", "globex")
NAMES = ("north", "south")


@dataclass(eq=False)
class Clone:
    machine: Machine
    root: object  # None once it is deleted
    remote: str | None
    name: str | None = None
    is_git: bool = True
    worktrees: list = field(default_factory=list)
    notes: set = field(default_factory=set)  # the private ones that it wrote

    def published(self):
        return self.remote, self.name, set(self.notes)


class Machine:
    def __init__(self, folder):
        self.home = folder / "home"
        self.home.mkdir(parents=True)
        write(folder / "settings.toml", "meaning = false\n")
        self.places = Places(
            self.home, self.home / ".claude", folder, folder, folder / "data", folder / "cache"
        )
        self.places.prepare()
        self.memory = Memory(self.places, in_daemon=False)
        self.heard = []  # the other machine's clones, as they were at the last sync

    def restart(self):
        self.memory.closing.close()
        self.memory = Memory(self.places, in_daemon=False)

    def sync(self, remote=None):
        synced = sync_now(self.memory.writer, SyncRequest(remote=remote))
        assert not [each.problem for each in synced.sync if each.problem]

    def entries(self, folder):
        request = ListRequest(cwd=str(folder), limit=1000)
        return list_entries(self.memory.reader, request).entries


class World:
    def __init__(self, folder, seed):
        self.folder, self.random, self.serial = folder, random.Random(seed), itertools.count()
        self.machines = [Machine(folder / name) for name in ("one", "two")]
        self.clones, self.acknowledged, self.log = [], [], ""
        git(folder, "init", "-q", "template")
        git(folder / "template", "commit", "-q", "--allow-empty", "-m", "First")
        git(folder, "init", "-q", "--bare", "private.git")
        for machine in self.machines:
            machine.sync(str(folder / "private.git"))

    def step(self):
        live = [each for each in self.clones if each.root]
        if len(live) < 3 or self.random.random() < 0.1:
            return self.create(self.random.choice(self.machines))
        changes = [self.rename, self.set_remote, self.set_remote, self.copy, self.delete]
        changes += [self.name, self.add_worktree, self.remove_worktree, self.sync, self.restart]
        action = self.random.choice([*changes, *[self.write] * 5, self.write_in_tree, self.forget])
        clone = self.random.choice(live)
        self.log += f"{action.__name__} {clone.root.relative_to(self.folder)}\n"
        return action(clone)

    def free_path(self, machine):
        free = [machine.home / each for each in PATHS if not (machine.home / each).exists()]
        return self.random.choice(free) if free else machine.home / f"p{next(self.serial)}"

    def create(self, machine):
        clone = Clone(machine, self.free_path(machine), None, is_git=self.random.random() < 0.8)
        if clone.is_git:
            git(self.folder, "clone", "-q", "template", str(clone.root))
            clone.remote = "template"
        else:
            clone.root.mkdir()
        self.log += f"create {clone.root.relative_to(self.folder)} {clone.is_git=}\n"
        self.clones.append(clone)

    def copy(self, clone):
        if not clone.worktrees:
            root = shutil.copytree(clone.root, self.free_path(clone.machine))
            self.clones.append(Clone(clone.machine, root, clone.remote, is_git=clone.is_git))

    def rename(self, clone):
        clone.root = clone.root.rename(self.free_path(clone.machine))
        if clone.worktrees:
            git(clone.root, "worktree", "repair")

    def delete(self, clone):
        while clone.worktrees:
            self.remove_worktree(clone)
        clone.machine.entries(clone.root)  # memd cannot learn of a remote that it never saw
        shutil.rmtree(clone.root)
        clone.root = None

    def set_remote(self, clone):
        if not clone.is_git:
            git(clone.root, "init", "-q")
            git(clone.root, "commit", "-q", "--allow-empty", "-m", "First")
            clone.is_git = True
        if clone.remote:
            git(clone.root, "remote", "remove", "origin")
        clone.remote = self.random.choice([*REMOTES, None])
        if clone.remote:
            git(clone.root, "remote", "add", "origin", str(self.folder / clone.remote))

    def name(self, clone):
        clone.name = self.random.choice(NAMES)
        request = ProjectRequest(cwd=str(clone.root), name=clone.name)
        name_project(clone.machine.memory.store, request)

    def add_worktree(self, clone):
        if clone.is_git:
            clone.worktrees.append(self.free_path(clone.machine))
            git(clone.root, "worktree", "add", "-q", "--detach", str(clone.worktrees[-1]))

    def remove_worktree(self, clone):
        if clone.worktrees:
            git(clone.root, "worktree", "remove", "--force", str(clone.worktrees.pop()))

    def write(self, clone, folder=None):
        title = f"note{next(self.serial)}x"
        folder = folder or self.random.choice([clone.root, *clone.worktrees])
        written = add(clone.machine.memory.writer, AddRequest(cwd=str(folder), title=title))
        self.log += f"  {title} in {folder.name}\n"
        self.acknowledged.append((clone.machine, title))
        if "/.claude-memory/" not in written.path:
            clone.notes.add(title)

    def write_in_tree(self, clone):
        """Write an entry that is in a worktree's own vault, and is never committed."""
        self.add_worktree(clone)
        if clone.worktrees:
            (clone.worktrees[-1] / ".claude-memory/entries").mkdir(parents=True)
            self.write(clone, clone.worktrees[-1])

    def forget(self, clone):
        for entry in clone.machine.entries(clone.root):
            if entry.title in clone.notes:
                forget(clone.machine.memory.writer, ForgetRequest(cwd=str(clone.root), id=entry.id))
                return clone.notes.remove(entry.title)
        return None

    def restart(self, clone):
        clone.machine.restart()

    def sync(self, _=None):
        for machine in (*self.machines, self.machines[0]):
            machine.sync()
        for machine in self.machines:
            machine.restart()  # without a daemon, nothing watches for the files that sync brought
            machine.heard = [c.published() for c in self.clones if c.machine is not machine]

    def check_private_notes(self, clone, *, must_be_whole):
        """A checkout sees no private note but those of the clones that share its memory."""
        local = [each.published() for each in self.clones if each.machine is clone.machine]
        allowed = set(clone.notes).union(
            *(
                notes
                for remote, name, notes in local + clone.machine.heard
                if (remote and remote == clone.remote) or (name and name == clone.name)
            )
        )
        entries = clone.machine.entries(self.random.choice([clone.root, *clone.worktrees]))
        seen = {each.title for each in entries if "/.claude-memory/" not in each.path}
        assert (allowed if must_be_whole else clone.notes) <= seen <= allowed, (
            f"{self.log}seen from {clone.root}"
        )

    def check_nothing_is_lost(self):
        """Every acknowledged write is in a file or in the trash."""
        for machine in self.machines:
            trashed = list_trash(machine.memory.store, TrashRequest(scope="all")).entries
            stored = contents(machine.home) | contents(machine.places.private / "projects")
            names = " ".join([*stored, *(each.title for each in trashed)])
            lost = [
                title for on, title in self.acknowledged if on is machine and title not in names
            ]
            assert not lost, self.log


@pytest.mark.parametrize("seed", range(int(os.environ.get("MEMD_TEST_HISTORIES", "3"))))
def test_no_private_note_leaks_and_no_write_is_lost(seed, tmp_path, monkeypatch):
    write(tmp_path / ".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    world = World(tmp_path.resolve(), seed)
    try:
        for _ in range(STEPS):
            world.step()
            # Only some are looked at, so that memd also meets several changes at once.
            for clone in world.clones:
                if clone.root and world.random.random() < 0.25:
                    world.check_private_notes(clone, must_be_whole=False)
        live = [each for each in world.clones if each.root]
        for clone in live:
            clone.machine.entries(clone.root)
        world.sync()
        for clone in live:
            world.check_private_notes(clone, must_be_whole=True)
        world.check_nothing_is_lost()
    finally:
        for machine in world.machines:
            machine.memory.closing.close()
