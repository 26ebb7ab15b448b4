"""One synced folder as a git repository, driven by plumbing that never writes in the work tree."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from memd.errors import UnavailableError
from memd.host import files
from memd.host.git import GitError, ask_git, end_git, git_bytes, git_folder
from memd.sync.layouts import Layout

# git holds a lock for milliseconds, so one this old was left by a git that was killed.
_ABANDONED_LOCK_SECONDS = 60
_TIMEOUT_SECONDS = 120
_UNFINISHED = {"MERGE_HEAD": "merge", "rebase-merge": "rebase", "rebase-apply": "rebase"}

# The user's global settings are meant for code. Here they could prompt, alter or hide notes.
_SETTINGS = (
    f"core.attributesFile={os.devnull}",
    f"core.excludesFile={os.devnull}",
    f"core.hooksPath={os.devnull}",
    "core.autocrlf=false",
    "core.fileMode=false",
    "core.fsync=objects",
    "core.fsyncMethod=batch",
    "gc.autoDetach=false",
    "maintenance.auto=false",
)
_OPTIONS = tuple(word for setting in _SETTINGS for word in ("-c", setting))
_IDENTITY = {
    "GIT_AUTHOR_NAME": "memd",
    "GIT_AUTHOR_EMAIL": "memd@localhost",
    "GIT_COMMITTER_NAME": "memd",
    "GIT_COMMITTER_EMAIL": "memd@localhost",
}


class Repository:
    """A `name` is the path of a file below `root`, as git spells it."""

    def __init__(self, root: Path, layout: Layout) -> None:
        self.root = root.absolute()
        self.layout = layout
        self.hung_up = False
        self._slow_call: subprocess.Popen[bytes] | None = None

    @property
    def git_folder(self) -> Path:
        return git_folder(self.root)

    def exists(self) -> bool:
        return (self.git_folder / "HEAD").exists()

    def is_unversioned(self) -> bool:
        """Whether the folder is there, and no repository around it tracks its files."""
        return self.root.is_dir() and not ask_git(self.root, "ls-files")

    def create(self) -> None:
        """Make the folder a repository, keeping whatever it holds."""
        files.make_folder(self.root, 0o700)
        with files.locked(self.root):
            for name, content in self.layout.seed.items():
                path = self.root / name
                if not os.path.lexists(path):
                    files.make_folder(path.parent)
                    files.append(path, content)
            if self.exists():
                return
            self.run("init", "--quiet", "--template=", "--initial-branch=main")
            for key, value in self.layout.config.items():
                self.run("config", key, value)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other memd threads and processes from committing or merging."""
        folder = self.git_folder
        with files.locked(folder):
            for lock in chain(folder.glob("*.lock"), folder.glob("refs/**/*.lock")):
                with suppress(FileNotFoundError):
                    if time.time() - lock.stat().st_mtime > _ABANDONED_LOCK_SECONDS:
                        lock.unlink()
            for marker, work in _UNFINISHED.items():
                if (folder / marker).exists():
                    raise UnavailableError(
                        f"a git {work} is unfinished. Run `git {work} --abort` in {self.root}."
                    )
            yield

    def run(
        self, *arguments: str, stdin: bytes = b"", index: Path | None = None, slow: bool = False
    ) -> str:
        """Run git. A `slow` call, such as one over the network, is one that `hang_up` ends."""
        # Naming the repository keeps git from finding one further up, such as a user's dotfiles.
        place = {"GIT_DIR": str(self.root / ".git"), "GIT_WORK_TREE": str(self.root)}
        if index:
            place["GIT_INDEX_FILE"] = str(index)
        output = git_bytes(
            self.root,
            *_OPTIONS,
            *arguments,
            stdin=stdin,
            env=place | _IDENTITY,
            timeout=_TIMEOUT_SECONDS,
            started=self._watch if slow else None,
        )
        return os.fsdecode(output).removesuffix("\n")

    def hang_up(self) -> None:
        """End the slow call that is under way, and any that follows."""
        self.hung_up = True
        if self._slow_call:
            end_git(self._slow_call)

    def ask(self, *arguments: str) -> str | None:
        """Like `run`, for a question whose failure only means "no"."""
        try:
            return self.run(*arguments)
        except GitError:
            return None

    def records(self, *arguments: str) -> list[str]:
        """The output of a command that was given `-z`."""
        return self.run(*arguments).split("\0")[:-1]

    def branch(self) -> str:
        if branch := self.ask("branch", "--show-current"):
            return branch
        raise UnavailableError(f"no branch is checked out. Run `git switch main` in {self.root}.")

    def head(self) -> str | None:
        return self.ask("rev-parse", "--quiet", "--verify", "HEAD")

    def merge_base(self, ours: str, theirs: str) -> str | None:
        """None if the histories are unrelated. `git merge-base` cannot tell that from failing."""
        bases = self.run("rev-parse", f"{ours}...{theirs}").split()[2:]
        return bases[0].removeprefix("^") if bases else None

    def empty_tree(self) -> str:
        return self.run("mktree")

    def is_linked(self, name: str) -> bool:
        """Whether the way to a file leads through a symbolic link."""
        path = Path(name)
        return any((self.root / step).is_symlink() for step in (path, *path.parents[:-1]))

    def changed(self) -> set[str]:
        """The files that belong here and differ from the last commit."""
        lines = self.records("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
        names = (line[3:] for line in lines)
        return {name for name in names if self.layout.holds(name) and not self.is_linked(name)}

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        self._slow_call = process
        if self.hung_up:
            end_git(process)
