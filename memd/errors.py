"""Failures that a user can act on. Each message names the cause and the remedy."""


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
