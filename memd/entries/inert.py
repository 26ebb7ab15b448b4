"""Keeps a note's text from acting as anything but text."""

import re
from collections.abc import Callable

# Control characters, less tab and newline, and the marks that reorder what a reader sees.
_ACTIVE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Characters that have no shape, less the joiners and selectors that scripts and emoji need.
_INVISIBLE = re.compile(r"[\u00ad\u180e\u200b\u2060-\u2064\ufeff\U000e0000-\U000e007f]")
_TAG = re.compile(
    r"""
    # memd's own tag, or a system's:
    [<＜﹤] (?= [^\w<＜﹤]{0,200} (?:memd|system) )
    # Any closing tag:
    | [<＜﹤] (?= [^\w<＜﹤/／]{0,200} [/／] \s{0,200} [^\s/<＜﹤]{1,80} \s{0,200} [>＞﹥] )
    # An opening tag that is named as agents name theirs:
    | (?<!\w) < (?= \|? [a-z]{1,40} [-_:] [\w:|-]{1,40} [\s>] )
    """,
    re.IGNORECASE | re.VERBOSE,
)


def inert(text: str, stand_in: str | Callable[[re.Match[str]], str] = "\ufffd") -> str:
    """`text`, with a visible stand-in for each character that could drive a terminal."""
    return _ACTIVE.sub(stand_in, text)


def without_tags(text: str) -> str:
    """`text`, with no tag that could close the frame around it or pass for an agent's own.

    Invisible characters go first, since a model reads past them. Code such as `List<int>` stays.
    """
    return _TAG.sub("‹", _INVISIBLE.sub("", text))
