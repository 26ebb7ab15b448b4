"""Find credentials in text and replace them.

A credential gives itself away by its own shape (`tokens`) or by what stands before it (`labels`).
"""

import re
from itertools import chain

from memd.entries.redaction.labels import find_labelled
from memd.entries.redaction.tokens import find_tokens
from memd.entries.redaction.values import REDACTED, Secret

__all__ = ["REDACTED", "Secret", "find_secrets", "redact"]

_ESCAPED_LINE_END = re.compile(rb"\\n")
_LINE_END = re.compile(r"\r\n?|\n")


def find_secrets(text: str) -> list[Secret]:
    """Return the credentials in `text`, in order. Finds that overlap become one."""
    # One byte for each character, so that offsets into it are offsets into `text`. An escaped
    # line end, as in pasted JSON, must not run into the word after it.
    narrow = _ESCAPED_LINE_END.sub(b"??", text.encode("ascii", "replace"))
    # The sort is stable: of two finds that start together, the provider's name is kept.
    found = sorted(chain(find_tokens(narrow), find_labelled(text, narrow)), key=lambda s: s.start)
    merged: list[Secret] = []
    for secret in found:
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, secret.end))
        else:
            merged.append(secret)
    return merged


def redact(text: str, *, keep_lines: bool = False) -> tuple[str, list[Secret]]:
    """Replace each credential with `[REDACTED]`, and say where they stood in `text`.

    With `keep_lines`, a secret of several lines leaves its line ends behind, so that the lines
    below it keep their numbers.
    """
    secrets = find_secrets(text)
    pieces = []
    position = 0
    for secret in secrets:
        pieces += [text[position : secret.start], REDACTED]
        if keep_lines:
            pieces += _LINE_END.findall(text, secret.start, secret.end)
        position = secret.end
    return "".join([*pieces, text[position:]]), secrets
