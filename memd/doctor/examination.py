"""Runs every check in turn."""

from collections.abc import Callable, Iterator

import msgspec

from memd.doctor import contents, daemon, surroundings
from memd.doctor.findings import Finding, Installation, State
from memd.errors import MemdError, explaining_os_errors

Check = Callable[[Installation], Iterator[Finding]]

# In this order: the daemon needs those above it, and those below use its answer.
_CHECKS: dict[str, Check] = {
    "settings": surroundings.check_settings,
    "folders": surroundings.check_folders,
    "service": daemon.check_service,
    "daemon": daemon.check_daemon,
    "socket": daemon.check_sockets,
    "vaults": contents.check_vaults,
    "watches": daemon.check_watches,
    "index": contents.check_index,
    "notes": contents.check_notes,
    "model": contents.check_model,
    "git": surroundings.check_git,
    "agents": surroundings.check_agents,
}
_SELF_REFERENCE = " `memctl doctor` may tell more."  # pointless in the doctor's own report


class Result(msgspec.Struct):
    """One line of the report. `--fix` would mend one that is `fixable`."""

    check: str
    state: State
    message: str
    fixable: bool = False


def examine(installation: Installation, *, fix: bool) -> Iterator[Result]:
    """The results, as they come. A fix counts only if the check then passes it."""
    for name, check in _CHECKS.items():
        found = _findings(check, installation)
        if fix and (fixable_findings := [finding for finding in found if finding.fix]):
            failures = [each for finding in fixable_findings for each in _apply(finding)]
            found = _findings(check, installation)
            if not any(finding.fix for finding in found):
                yield from (Result(name, "fixed", finding.message) for finding in fixable_findings)
            found += failures
        for each in found:
            yield Result(
                name, each.state, each.message.replace(_SELF_REFERENCE, ""), bool(each.fix)
            )


def _findings(check: Check, installation: Installation) -> list[Finding]:
    """A check that cannot finish has found a problem, and stops no other."""
    found: list[Finding] = []
    try:
        with explaining_os_errors():
            found += check(installation)
    except MemdError as error:
        found.append(Finding("problem", str(error)))
    return found


def _apply(finding: Finding) -> Iterator[Finding]:
    assert finding.fix
    try:
        with explaining_os_errors():
            finding.fix()
    except MemdError as error:
        yield Finding("problem", f"The fix failed: {error}")
