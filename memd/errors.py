"""Failures that a user can act on. Each message names the cause and the remedy."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_REMEDIES = {
    errno.ENOSPC: "Free some space and try again.",
    errno.EDQUOT: "Free some space and try again.",
    errno.EROFS: "Write to a vault on a writable disk.",
    errno.EACCES: "Check its permissions.",
    errno.EPERM: "Check its permissions.",
}
# macOS reports its privacy protection as EPERM, and ordinary permissions as EACCES.
_MACOS_DENIAL = (
    "macOS keeps memd out. Allow its Python under System Settings > Privacy & Security > "
    "Files & Folders or Full Disk Access, then run `memd restart`"
)


class MemdError(Exception):
    """An operation failed. `code` is the stable name that the API reports."""

    code = "failed"


class InvalidError(MemdError):
    """The request itself is wrong."""

    code = "invalid"


class TooLargeError(InvalidError):
    """The request is past a documented limit."""

    code = "too_large"


class NotFoundError(MemdError):
    """No entry or vault has that name."""

    code = "not_found"


class ConflictError(MemdError):
    """Something changed since the caller read it, or a name is taken."""

    code = "conflict"


class UnavailableError(MemdError):
    """A vault, the disk or an outside program cannot be used right now."""

    code = "unavailable"


@contextmanager
def explaining_os_errors() -> Iterator[None]:
    """Report a failure of the disk like any other that a user can act on."""
    try:
        yield
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        remedy = _REMEDIES.get(error.errno or 0, "`memctl doctor` may tell more.")
        raise UnavailableError(f"{place}{cause_of(error)}. {remedy}") from error


def cause_of(error: OSError) -> str:
    """The system's words for a failure, with the remedy if it is a denial by macOS."""
    is_denial = sys.platform == "darwin" and error.errno == errno.EPERM
    return f"{error.strerror or error}{f'; {_MACOS_DENIAL}' if is_denial else ''}"
