"""Keeps a note's text from acting as anything but text."""

import re
from collections.abc import Callable

# Control characters, less tab and newline, and the marks that reorder what a reader sees.
_ACTIVE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str, stand_in: str | Callable[[re.Match[str]], str] = "\ufffd") -> str:
    """`text`, with a visible stand-in for each character that could drive a terminal."""
    return _ACTIVE.sub(stand_in, text)
