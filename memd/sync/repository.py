"""One synced folder as a git repository. The git commands used here never change its files."""

import os
import subprocess
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from memd.errors import UnavailableError
from memd.host import files
from memd.host.git import GitError, ask_git, end_git, git_bytes, git_folder, read_blobs
from memd.sync.git_locks import remove_abandoned_locks
from memd.sync.layouts import JOURNAL, Layout

# A callback that gets the files which a merge is about to rename, as new paths by old path.
type OnRenames = Callable[[dict[Path, Path]], None]

_TIMEOUT_SECONDS = 120
_BLOBS_AT_ONCE = 128
_JOURNALS_AT_ONCE = 8
# What git keeps in its folder while a command is unfinished. The first match names the command.
_UNFINISHED = {
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "REVERT_HEAD": "revert",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "sequencer": "cherry-pick or revert",
    "BISECT_LOG": "bisect",
}

# These override the user's global settings, which could prompt, or alter or hide notes.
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
_DIFF = ("diff-tree", "-r", "-z", "--no-renames")
_IDENTITY = {
    "GIT_AUTHOR_NAME": "memd",
    "GIT_AUTHOR_EMAIL": "memd@localhost",
    "GIT_COMMITTER_NAME": "memd",
    "GIT_COMMITTER_EMAIL": "memd@localhost",
}


class FileChange(NamedTuple):
    """How one file differs between two commits. `old` and `new` are object ids."""

    name: str
    mode: str
    old: str
    new: str

    @property
    def is_removal(self) -> bool:
        return self.mode == "000000"


class Repository:
    """Runs git in one folder. A `name` is a file's path relative to `root`."""

    def __init__(self, root: Path, layout: Layout, on_renames: OnRenames | None = None) -> None:
        self.on_renames = on_renames
        self.root = root.absolute()
        self.layout = layout
        self.hung_up = False
        self._lock = threading.Lock()  # still holds while the git folder is being replaced
        self._slow_call: subprocess.Popen[bytes] | None = None

    @property
    def git_folder(self) -> Path:
        return git_folder(self.root)

    def exists(self) -> bool:
        return (self.git_folder / "HEAD").exists()

    def is_unversioned(self) -> bool:
        """Whether the folder exists and no enclosing repository tracks its files."""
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
            self.init("sha1", "main")  # the format that every host accepts
            for key, value in self.layout.config.items():
                self.run("config", key, value)

    def init(self, object_format: str, branch: str) -> None:
        options = (f"--object-format={object_format}", f"--initial-branch={branch}")
        self.run("init", "--quiet", "--template=", *options)

    def unfinished(self) -> str | None:
        """The git command, such as "rebase", that the user has begun here and not finished."""
        folder = str(self.git_folder)  # every write asks, and a Path costs more than its look-up
        found = (
            name for mark, name in _UNFINISHED.items() if os.access(f"{folder}/{mark}", os.F_OK)
        )
        command = next(found, None)
        # A stash that is applied with a conflict is kept, and leaves no mark but in the index.
        if command is None and os.access(f"{folder}/logs/refs/stash", os.F_OK):
            return "stash pop" if self.ask("ls-files", "--unmerged") else None
        return command

    def require_idle(self) -> None:
        """Raise an error if the user is in the middle of a git command."""
        if command := self.unfinished():
            raise UnavailableError(
                f"a git {command} is unfinished in {self.root}. Finish or abort it; what you "
                "write with memd meanwhile is kept either way."
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other memd threads and processes out. Fails while another git is at work."""
        folder = self.git_folder
        with self._lock, files.locked(folder):
            self.require_idle()
            remove_abandoned_locks(self.root, folder)
            if (folder / "index.lock").exists():
                raise self.busy()
            yield

    def busy(self) -> GitError:
        return GitError(f"could not lock {self.git_folder}/index.lock: another git is at work")

    def run(
        self, *arguments: str, stdin: bytes = b"", index: Path | None = None, slow: bool = False
    ) -> str:
        """Like `output`, as text without the final newline."""
        output = self.output(*arguments, stdin=stdin, index=index, slow=slow)
        return os.fsdecode(output).removesuffix("\n")

    def output(
        self, *arguments: str, stdin: bytes = b"", index: Path | None = None, slow: bool = False
    ) -> bytes:
        """Run git. A `slow` call, such as one over the network, can be interrupted."""
        # Naming the repository keeps git from finding one further up, such as a user's dotfiles.
        place = {"GIT_DIR": str(self.root / ".git"), "GIT_WORK_TREE": str(self.root)}
        if index:
            place["GIT_INDEX_FILE"] = str(index)
        return git_bytes(
            self.root,
            *_OPTIONS,
            *arguments,
            stdin=stdin,
            env=place | _IDENTITY,
            timeout=_TIMEOUT_SECONDS,
            started=self._watch if slow else None,
        )

    def hang_up(self) -> None:
        """End the slow call that is running, and every later one."""
        self.hung_up = True
        self.interrupt()

    def interrupt(self) -> None:
        """End the slow call that is running, if there is one."""
        if self._slow_call:
            end_git(self._slow_call)

    def ask(self, *arguments: str) -> str | None:
        """Like `run`, for a question whose failure only means "no"."""
        try:
            return self.run(*arguments)
        except GitError:
            return None

    def records(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        """The output of a command that was given `-z`."""
        return self.run(*arguments, stdin=stdin).split("\0")[:-1]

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

    def is_ancestor(self, older: str, newer: str) -> bool:
        """Whether `newer` is or descends from `older`. False if either commit is unknown."""
        return self.ask("merge-base", "--is-ancestor", older, newer) is not None

    def read(self, revision: str, index: Path | None = None) -> bytes | None:
        """The content of a file such as `HEAD:name`, or None if there is no such file."""
        reply = self.output("cat-file", "--batch", stdin=os.fsencode(f"{revision}\n"), index=index)
        header, _, content = reply.partition(b"\n")
        return content[:-1] if header.split()[-1].isdigit() else None

    def on_disk(self, name: str) -> bytes | None:
        """A file's content, never from the middle of an edit, or None if there is no such file."""
        path = self.root / name
        try:
            with files.locked(path.parent):
                return path.read_bytes()
        except FileNotFoundError, IsADirectoryError, NotADirectoryError:
            return None

    def read_all(self, objects: Sequence[str]) -> Iterator[bytes | None]:
        """The content of each object in turn, or None for an id of zeros."""
        at_once = _JOURNALS_AT_ONCE if self.layout is JOURNAL else _BLOBS_AT_ONCE
        return read_blobs(self.root, objects, at_once)

    def store(self, content: bytes) -> str:
        """Add a blob to the repository, and return its id."""
        return self.run("hash-object", "-w", "--stdin", stdin=content)

    def changes(self, old: str, new: str) -> list[FileChange]:
        """The files that differ between two commits or trees."""
        records = self.records(*_DIFF, old, new)
        return list(map(_file_change, records[::2], records[1::2], strict=True))

    def changes_of(self, pairs: Sequence[Sequence[str]]) -> dict[str, list[FileChange]]:
        """The changes of many commits, each given with the parent to compare it to, if any."""
        stdin = "".join(f"{' '.join(pair)}\n" for pair in pairs).encode()
        records = iter(self.records(*_DIFF, "--stdin", "--root", "--always", stdin=stdin))
        found: dict[str, list[FileChange]] = {}
        changes: list[FileChange] = []
        for record in records:
            if record.startswith(":"):
                changes.append(_file_change(record, next(records)))
            else:
                changes = found[record] = []
        return found

    def empty_tree(self) -> str:
        return self.run("mktree")

    def is_linked(self, name: str) -> bool:
        """Whether the file, or a folder between the root and it, is a symbolic link."""
        path = Path(name)
        return any((self.root / step).is_symlink() for step in (path, *path.parents[:-1]))

    def changed(self) -> set[str]:
        """The files that belong here and differ from the last commit."""
        lines = self.records("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
        if any("U" in line[:2] or line[:2] in {"AA", "DD"} for line in lines):
            raise UnavailableError(f"a git conflict is unresolved. Resolve it in {self.root}.")
        names = (line[3:] for line in lines)
        return {name for name in names if self.layout.holds(name) and not self.is_linked(name)}

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        self._slow_call = process
        if self.hung_up:
            end_git(process)


def _file_change(facts: str, name: str) -> FileChange:
    _, mode, old, new, _ = facts.split()
    return FileChange(name, mode, old, new)
