"""Checks that need no daemon: settings, folders, git and the agents."""

import os
import shlex
import shutil
import stat
from collections.abc import Iterator
from functools import partial

from memd.agents.install import registrations
from memd.doctor.findings import Finding, Installation
from memd.host.git import GitError, git
from memd.host.places import PRIVATE
from memd.sync import SyncState
from memd.sync.remote import without_credentials

_LITTLE_SPACE = 50 * 1024 * 1024
_REMOTE_PATIENCE_S = 10


def check_settings(installation: Installation) -> Iterator[Finding]:
    """The settings file is valid."""
    settings = installation.store.settings
    if settings.problem:
        yield Finding("problem", settings.problem)
    else:
        yield Finding("ok", f"{settings.path}{'' if settings.path.exists() else ' (none yet)'}")


def check_folders(installation: Installation) -> Iterator[Finding]:
    """Only their owner can open memd's folders, and their disks have free space."""
    places = installation.store.places
    findings = []
    for folder in filter(os.path.isdir, (places.state, places.data, places.cache)):
        status = folder.stat()
        if status.st_uid != os.getuid():
            message = f"{folder} belongs to another user. Take it back with `chown -R`."
            findings.append(Finding("problem", message))
        elif stat.S_IMODE(status.st_mode) & 0o077:
            message = f"{folder} is open to other users. Run `chmod 700` on it."
            findings.append(Finding("problem", message, partial(folder.chmod, PRIVATE)))
        if (free := shutil.disk_usage(folder).free) < _LITTLE_SPACE:
            message = f"{folder} has only {free >> 20} MiB left. Free some space."
            findings.append(Finding("problem", message))
    yield from findings or [Finding("ok", f"Data in {places.data}, the index in {places.cache}")]


def check_git(installation: Installation) -> Iterator[Finding]:
    """Git is there, each remote answers, and the last sync went well."""
    yield Finding("ok", git("/", "--version"))
    for state in installation.sync.states():
        if os.path.isdir(state.path):
            yield from _check_sync(state)


def check_agents(installation: Installation) -> Iterator[Finding]:
    """Each agent that is present runs memd's hooks and its MCP server."""
    present = registrations(installation.machine)
    for each in present:
        yield from (Finding("problem", problem) for problem in each.problems)
        if not each.problems:
            yield Finding("ok", f"{each.agent} is set up.")
    if not present:
        yield Finding("ok", "None was found.")


def _check_sync(state: SyncState) -> Iterator[Finding]:
    yield from (Finding("warning", f"Sync kept both sides in {each}") for each in state.conflicts)
    for each in state.held:
        yield Finding("warning", f"Sync holds back an entry until this is removed: {each}")
    if state.remote:
        try:
            git(state.path, "ls-remote", "origin", "HEAD", timeout=_REMOTE_PATIENCE_S)
        except GitError as error:
            cause = without_credentials(str(error)).splitlines()[0]
            message = (
                f"{state.remote} does not answer ({cause}). Nothing is lost. Check the network, "
                f"and that `git -C {shlex.quote(state.path)} fetch` works without a prompt."
            )
            yield Finding("problem", message)
            return
    if state.problem:
        yield Finding(
            "problem", f"Sync of {state.name}: {state.problem} `memctl sync` tries again."
        )
    elif state.remote:
        yield Finding("ok", f"{state.remote} answers; last synced {state.synced or 'never'}.")
