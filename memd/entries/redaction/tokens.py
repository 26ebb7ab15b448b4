"""Credentials known by their own shape: the formats of redact-secret's rule set."""

import re
import string
import sys
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

import redact_secret

from memd.entries.redaction.values import Secret, is_masked, is_placeholder, is_random

_SHORTEST_RUN = b"a" * 20
_RUN_BYTES = (string.ascii_letters + string.digits + "_-+=~").encode()
_RUN_SHAPE = bytes(ord("a" if byte in _RUN_BYTES else " ") for byte in range(256))
_UNLIKE_A_NAME = re.compile(
    rb"""
    [0-9A-Z]  # starting with a set lets the search skip small letters quickly
    (?: (?<=[0-9]) (?:[a-z]|[_-]?[A-Z]|[0-9]{7})  # 4f, 4-F, 20240101
      | (?<=[a-z][A-Z]) [a-z]?[A-Z_-]             # qXZ, qXaZ
      | [A-Z]{11}
    )""",
    re.VERBOSE,
)

_NO_LIMITS = redact_secret.WholeInputLimits(max_input_bytes=sys.maxsize, max_findings=sys.maxsize)
# The rule set overlooks a token that touches a full stop or an escape.
_CLINGING = re.compile(r"\.(?![\w-])|\\[rt]|%(?:2[02]|3D)")
_AFTER_JWT_START = re.compile(r"(?<=eyJ)[\w-]+")
# These go by the words around a value, and misfire on prose. `labels` does their job.
_UNUSED_DETECTORS = {"generic-token", "bearer-token", "connection-string", "private-key"}
_SPELLINGS = {
    word.lower(): word
    for word in (
        *("API", "AWS", "DevOps", "DigitalOcean", "GitHub", "GitLab", "JWT", "OAuth", "OpenAI"),
        *("OpenRouter", "PyPI", "SendGrid", "npm", "xAI"),
    )
}

# The rule set wants exact lengths. A key that was cut short, or whose format has since changed,
# still shows its prefix. It lacks the last four formats altogether.
_PREFIXES = {
    "API key": r"sk-(?:[a-z0-9]{2,8}-){0,2}",
    "AWS access key": r"A[KS]IA(?=[A-Z0-9]{16}\b)",
    "GitHub token": r"gh[pousr]_|github_pat_",
    "GitLab token": r"glpat-",
    "Google API key": r"AIza",
    "Hugging Face token": r"hf_(?=[A-Za-z0-9]{30})",
    "Slack token": r"xox[abeprs]-",
    "Stripe key": r"[rs]k_(?:live|test)_|whsec_",
    "Google OAuth token": r"ya29\.(?:c\.)?",
    "age secret key": r"AGE-SECRET-KEY-",
    "Tailscale key": r"tskey-",
    "Artifactory key": r"AKCp",
}
_PREFIXED = re.compile(
    rf"(?<![A-Za-z0-9-])(?:{'|'.join(f'({p})' for p in _PREFIXES.values())})"
    r"(?P<body>[\w-]{16,})"
)


def find_tokens(narrow: bytes) -> Iterator[Secret]:
    """Find provider tokens. Only the few lines that could hold one are scanned."""
    spans = list(_lines_with_a_long_run(narrow))
    if not spans:
        return
    excerpt = b"".join(narrow[start:end] for start, end in spans).decode()
    offsets = [0, *accumulate(end - start for start, end in spans)]
    for kind, start, end in _scan(excerpt):
        line = bisect_right(offsets, start) - 1
        shift = spans[line][0] - offsets[line]
        yield Secret(kind, start + shift, min(end + shift, spans[line][1]))


def _lines_with_a_long_run(narrow: bytes) -> Iterator[tuple[int, int]]:
    shape = narrow.translate(_RUN_SHAPE) + b" "
    position = 0
    while (start := shape.find(_SHORTEST_RUN, position)) >= 0:
        position = shape.find(b" ", start)
        if _UNLIKE_A_NAME.search(narrow, start, position):
            position = narrow.find(b"\n", position) + 1 or len(narrow)
            yield narrow.rfind(b"\n", 0, start) + 1, position


def _scan(text: str) -> Iterator[Secret]:
    text = _CLINGING.sub(lambda match: " " * len(match[0]), text)
    # The rule set's JWT search starts over at each "eyJ" of a run, which takes quadratic time.
    tamed = _AFTER_JWT_START.sub(lambda run: run[0].replace("eyJ", "eyj"), text)
    for found in redact_secret.scan(tamed, limits=_NO_LIMITS):
        if found.detector not in _UNUSED_DETECTORS and not is_masked(text[found.start : found.end]):
            yield Secret(_name(found.detector), found.start, found.end)
    for match in _PREFIXED.finditer(text):
        if is_random(match["body"], 16) and not is_placeholder(match["body"]):
            kind = next(k for k, prefix in zip(_PREFIXES, match.groups(), strict=False) if prefix)
            yield Secret(kind, *match.span())


def _name(detector: str) -> str:
    provider, *rest = detector.split("-")
    words = [_SPELLINGS.get(word, word) for word in rest]
    return " ".join([_SPELLINGS.get(provider, provider.title()), *words])
