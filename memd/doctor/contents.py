"""Checks of what memd holds: vaults, notes, the index and the model."""

import os
from collections.abc import Iterator
from functools import partial

from memd.access.replies import FileProblem
from memd.access.requests import Request
from memd.access.scope import scope_of
from memd.control import process
from memd.doctor.findings import NO_DAEMON, Finding, Installation
from memd.indexing.reading import CREDENTIAL
from memd.memory.audit import Audit
from memd.memory.status import Status
from memd.memory.validate import read_all
from memd.vaults.vault import Vault

_MOST_LISTED = 20
_INDEXING_PATIENCE_S = 20
_READING_PATIENCE_S = 900
_NO_SETTINGS = Finding("skipped", "This check needs valid settings.")


def check_vaults(installation: Installation) -> Iterator[Finding]:
    """The registry is sound, and each vault can be read."""
    store = installation.store
    if not store.settings.problem:
        scope_of(store, Request(cwd=installation.cwd))  # registers the vaults that are near
    vaults = store.registry.vaults
    yield from (Finding("problem", notice) for notice in store.registry.notices())
    views = installation.status.vaults if installation.status else []
    unavailable = {view.name for view in views if view.state == "unavailable"}
    expected = [each for each in vaults if each.is_expected]
    lost = [each for each in expected if each.name in unavailable or not _is_readable(each)]
    for vault in lost:
        message = (
            f"Vault {vault.name} cannot be read at {vault.path}. Mount or restore the folder, "
            f"check its permissions, or run `memctl vault remove {vault.name}`."
        )
        yield Finding("problem", message)
    if not lost:
        yield Finding("ok", f"{len(expected):,} registered and readable.")


def check_index(installation: Installation) -> Iterator[Finding]:
    """The index holds exactly the entries that are on the disk."""
    if installation.status is None or installation.store.settings.problem:
        yield _NO_SETTINGS if installation.status else NO_DAEMON
        return
    target = f"/v1/audit?timeout={_INDEXING_PATIENCE_S}"
    audit = process.ask("GET", target, Audit, _READING_PATIENCE_S)
    rebuild = partial(process.ask, "POST", "/v1/rebuild", Status, _READING_PATIENCE_S)
    remedy = "`memctl doctor --fix` rebuilds it from the notes."
    if audit.trouble:
        yield Finding("problem", f"The index is unusable ({audit.trouble}). {remedy}", rebuild)
    elif audit.differing:
        message = f"The index differs from the disk, as in {', '.join(audit.differing[:3])}."
        yield Finding("problem", f"{message} {remedy}", rebuild)
    else:
        yield Finding("ok", f"It equals the disk. Entries compared: {audit.entries:,}.")
    if audit.indexing:
        message = f"Still being indexed, so not compared: {', '.join(audit.indexing)}."
        yield Finding("warning", f"{message} Run `memctl wait`.")


def check_notes(installation: Installation) -> Iterator[Finding]:
    """No file holds a credential, and each can be read in full. This reads the disk itself."""
    store = installation.store
    if store.settings.problem:
        yield _NO_SETTINGS
        return
    problems = [
        FileProblem.of(vault, path, problem)
        for vault in filter(_is_readable, store.registry.vaults)
        for path, parsed in read_all(store, vault)
        for problem in parsed.problems
    ]
    others = [each for each in problems if not each.cause.startswith(CREDENTIAL)]
    credentials = (str(each) for each in problems if each.cause.startswith(CREDENTIAL))
    yield from (Finding("problem", line) for line in dict.fromkeys(credentials))
    yield from (Finding("warning", str(each)) for each in others[:_MOST_LISTED])
    if (more := len(others) - _MOST_LISTED) > 0:
        yield Finding("warning", f"{more:,} more. `memctl validate --vault NAME` lists them all.")
    if not problems:
        yield Finding("ok", "Every file can be read, and none holds a credential.")


def check_model(installation: Installation) -> Iterator[Finding]:
    """Search by meaning works, unless it is switched off."""
    if installation.status is None:
        yield NO_DAEMON
        return
    meaning = installation.status.meaning
    yield Finding("warning" if meaning.state == "unavailable" else "ok", str(meaning))


def _is_readable(vault: Vault) -> bool:
    return os.path.isdir(vault.path) and os.access(vault.path, os.R_OK | os.X_OK)
