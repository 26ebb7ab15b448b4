"""Runs git so that it never prompts, never hangs and ignores the caller's repository."""

import io
import os
import signal
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from memd.errors import UnavailableError

_OFFLINE = {"GIT_ALLOW_PROTOCOL": "none"}  # a partial clone would fetch what it lacks
# Set while a git hook runs; a daemon started from one would aim every call at that repository.
_REPOSITORY_VARIABLES = frozenset(
    {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}
)
_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",
}


class GitError(UnavailableError):
    """git is missing, took too long or exited with a failure."""


def git_bytes(
    folder: Path | str,
    *arguments: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    timeout: float = 30,
    started: Callable[[subprocess.Popen[bytes]], None] | None = None,
) -> bytes:
    """Run git in `folder` and return its output as it is. `started` is called with the process."""
    inherited = {k: v for k, v in os.environ.items() if k not in _REPOSITORY_VARIABLES}
    try:
        process = subprocess.Popen(
            ["git", "-C", str(folder), "-c", "core.fsmonitor=false", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**inherited, **_UNATTENDED, **(env or {})},
            start_new_session=True,  # without a terminal, ssh cannot ask for a passphrase
        )
    except OSError as error:
        raise GitError(f"cannot run git: {error.strerror}. Install git.") from error
    with process:
        if started:
            started(process)
        try:
            output, complaint = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired as error:
            end_git(process)
            raise GitError(f"git did not finish within {timeout:g} s") from error
    if process.returncode:
        raise GitError(complaint.decode(errors="replace").strip() or "git failed")
    return output


def end_git(process: subprocess.Popen[bytes]) -> None:
    """End git and its children, such as ssh. SIGTERM comes first, so git removes its locks."""
    for ending in (signal.SIGTERM, signal.SIGKILL):
        if process.poll() is None:
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, ending)
                process.wait(1)


def git(folder: Path | str, *arguments: str, timeout: float = 30) -> str:
    """Run git in `folder` and return its output as text, less the final newline."""
    return os.fsdecode(git_bytes(folder, *arguments, timeout=timeout)).removesuffix("\n")


def ask_git(folder: Path | str, *arguments: str) -> str | None:
    """Like `git`, for a question whose failure only means "no"."""
    try:
        return git(folder, *arguments)
    except GitError:
        return None


def git_folder(checkout: Path) -> Path:
    """Where git keeps the index and HEAD of a checkout. This does not run git."""
    folder = checkout / ".git"
    with suppress(OSError):  # in a worktree or a submodule, a file that names the folder
        if folder.is_file():
            return checkout / os.fsdecode(folder.read_bytes()).removeprefix("gitdir:").strip()
    return folder


def git_offline(folder: Path, *arguments: str, lines: Iterable[str] = ()) -> bytes:
    """What git prints when given `lines`, from only the objects that the repository has."""
    stdin = os.fsencode("".join(f"{line}\n" for line in lines))
    return git_bytes(folder, *arguments, stdin=stdin, env=_OFFLINE, timeout=120)


def read_blobs(folder: Path, objects: Sequence[str], at_once: int) -> Iterator[bytes | None]:
    """The content of each object in turn, or None for one that the repository lacks."""
    for start in range(0, len(objects), at_once):
        batch = objects[start : start + at_once]
        reply = io.BytesIO(git_offline(folder, "cat-file", "--batch", lines=batch))
        for _ in batch:
            size = reply.readline().split()[-1]
            yield reply.read(int(size) + 1)[:-1] if size.isdigit() else None
