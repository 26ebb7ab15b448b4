"""Find credentials in text and replace them.

A credential shows itself by its own shape (`tokens`), or by what stands before it: a URL, a header
or a command (`rules`), or a name such as `password` (`assignments`).
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby

from memd.entries.redaction.rules import apply_rules
from memd.entries.redaction.values import REDACTED, Secret

__all__ = [
    "REDACTED",
    "Secret",
    "find_secrets",
    "overwrites_secret",
    "redact",
    "redact_new_lines",
    "restore_hidden_lines",
]

_LINE_END = re.compile(r"\r\n?|\n")
_LINE = re.compile(r"[^\r\n]+")


def find_secrets(text: str) -> list[Secret]:
    """Return the credentials in `text`, in order. Finds that overlap become one."""
    merged: list[Secret] = []
    # The sort is stable, so of two finds that start together the provider's name is kept.
    for secret in sorted(apply_rules(text), key=lambda found: found.start):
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
    return _replace(text, secrets, keep_lines=keep_lines), secrets


def redact_new_lines(old: str, new: str) -> tuple[str, list[Secret]]:
    """Redact only what an edit from `old` to `new` adds.

    A line that `old` has stays as it is. So does a credential that `old` has, even on a changed
    line, because the file may hold its only copy.
    """
    secrets = find_secrets(new)
    if secrets:
        known = _values(old)
        added = [each for each in secrets if _value(new, each) not in known]
        secrets = list(_within(added, _new_spans(old, new)))
    return _replace(new, secrets), secrets


def restore_hidden_lines(old: str, new: str) -> str:
    """Put back each line of `old` that was shown redacted and has come back unchanged in `new`.

    Both texts have LF line ends. Lines that were shown alike go back only if all have come back.
    """
    if REDACTED not in new:
        return new
    secrets = [each for each in find_secrets(old) if "\n" not in old[each.start : each.end]]
    originals = defaultdict(list)
    for shown, line in zip(_replace(old, secrets).split("\n"), old.split("\n"), strict=True):
        if REDACTED in shown:
            originals[shown].append(line)
    lines = new.split("\n")
    counts = Counter(lines)
    back = {shown: iter(each) for shown, each in originals.items() if len(each) == counts[shown]}
    return "\n".join(next(back[line]) if line in back else line for line in lines)


def overwrites_secret(old: str, new: str) -> bool:
    """Whether an edit loses a credential and gains a `[REDACTED]`, which would stand in for it."""
    return new.count(REDACTED) > old.count(REDACTED) and not _values(old) <= _values(new)


def _values(text: str) -> set[str]:
    return {_value(text, secret) for secret in find_secrets(text)}


def _value(text: str, secret: Secret) -> str:
    return _LINE_END.sub("\n", text[secret.start : secret.end])


def _new_spans(old: str, new: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each run of lines that `old` lacks."""
    old_lines = set(_LINE.findall(old))
    for is_old, run in groupby(_LINE.finditer(new), lambda line: line[0] in old_lines):
        if not is_old:
            lines = list(run)
            yield lines[0].start(), lines[-1].end()


def _within(secrets: list[Secret], spans: Iterator[tuple[int, int]]) -> Iterator[Secret]:
    """Yield the parts of `secrets` that lie in `spans`. Both are in order."""
    waiting = secrets[::-1]
    for start, end in spans:
        while waiting and (secret := waiting[-1]).start < end:
            if secret.end > start:
                yield Secret(secret.kind, max(start, secret.start), min(end, secret.end))
            if secret.end > end:
                break
            waiting.pop()


def _replace(text: str, secrets: list[Secret], *, keep_lines: bool = False) -> str:
    pieces = []
    position = 0
    for secret in secrets:
        pieces += [text[position : secret.start], REDACTED]
        if keep_lines:
            pieces += _LINE_END.findall(text, secret.start, secret.end)
        position = secret.end
    return "".join([*pieces, text[position:]])
