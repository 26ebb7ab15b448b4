"""Decides which part of a file sync must hold back because it contains a credential."""

from collections.abc import Iterator
from typing import NamedTuple

from memd.entries.redaction import find_secrets
from memd.sync.journal_merge import journal_parts
from memd.sync.layouts import Layout


class Screened(NamedTuple):
    """What may be committed (None for no file), and the line and kind of each credential."""

    content: bytes | None
    found: list[tuple[int, str]]


def screen(layout: Layout, name: str, content: bytes, shared: Iterator[bytes | None]) -> Screened:
    """Leave out what has a credential that none of the `shared` versions of the file has.

    A journal loses only the affected entries, and any other file is held back whole. The first
    shared version stands in for what is left out, so that no other machine sees a removal.
    """
    is_journal = layout.is_journal(name)
    if not (is_journal or _secrets(content)):
        return Screened(content, [])
    earlier = next(shared, None)
    # A journal mostly just grows, and then only its end needs checking.
    checked = earlier if earlier and earlier.endswith(b"\n---\n") else b""
    if is_journal and not _secrets(content.removeprefix(checked)):
        return Screened(content, [])
    known = {secret for version in (earlier, *shared) if version for secret in _secrets(version)}
    if not is_journal:
        found = _new_secrets(content, known, 1)
        return Screened(earlier if found else content, found)
    parts = journal_parts(content)
    replaced: dict[str, bytes] = {}
    present = set(parts)
    for old in journal_parts(earlier or b""):
        if old not in present:
            replaced.setdefault(old.time, old.text)
    kept, found, line = [], [], 1
    for part in parts:
        new = _new_secrets(part.text, known, line)
        kept.append(replaced.pop(part.time, b"") if new else part.text)
        found += new
        line += part.text.count(b"\n")
    return Screened(b"".join(kept), found)


def _new_secrets(content: bytes, known: set[str], first_line: int) -> list[tuple[int, str]]:
    return [
        (first_line + lines_above, kind)
        for secret, (lines_above, kind) in _secrets(content).items()
        if secret not in known
    ]


def _secrets(content: bytes) -> dict[str, tuple[int, str]]:
    """Each credential, with the number of lines above it and its kind."""
    text = content.decode(errors="replace")
    found: dict[str, tuple[int, str]] = {}
    lines = counted = 0
    for secret in find_secrets(text):
        lines += text.count("\n", counted, secret.start)
        counted = secret.start
        found.setdefault(text[secret.start : secret.end], (lines, secret.kind))
    return found
