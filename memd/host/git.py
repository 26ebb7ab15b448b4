"""Runs git so that it never prompts, never hangs and ignores the caller's repository."""

import os
import signal
import subprocess
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from memd.errors import UnavailableError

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
    """Run git in `folder` and return its output as it is. `started` is shown the process."""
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
    """End a git and its children, such as ssh. Asked first, git removes its lock files."""
    for ending in (signal.SIGTERM, signal.SIGKILL):
        if process.poll() is None:
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, ending)
                process.wait(1)


def git(
    folder: Path | str,
    *arguments: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    timeout: float = 30,
) -> str:
    """Run git in `folder` and return its output as text, less the final newline."""
    output = git_bytes(folder, *arguments, stdin=stdin, env=env, timeout=timeout)
    return os.fsdecode(output).removesuffix("\n")


def ask_git(folder: Path | str, *arguments: str) -> str | None:
    """Like `git`, for a question whose failure only means "no"."""
    try:
        return git(folder, *arguments)
    except GitError:
        return None
