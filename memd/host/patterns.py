"""Matches paths against patterns in the syntax of `.gitignore`."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache


@lru_cache(maxsize=512)
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """A function that tells whether a relative path matches these patterns."""
    if not patterns:
        return lambda _: False
    import pathspec

    sound = []
    for pattern in patterns:
        with suppress(ValueError):  # git skips a malformed pattern too
            pathspec.GitIgnoreSpec.from_lines([pattern])
            sound.append(pattern)
    return pathspec.GitIgnoreSpec.from_lines(sound).match_file
