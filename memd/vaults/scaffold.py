"""Lays out a new vault. Whatever is there already stays as it is."""

import os
from pathlib import Path

from memd.entries.verbatim import like
from memd.errors import InvalidError
from memd.host import files
from memd.vaults.formats import memcrate

_TEMPLATES = Path(__file__).with_name("templates")
SCHEMA = _TEMPLATES / "jotbook" / "schema.json"
_WRITTEN_BY_MEMD = b'"$comment": "Written by memd.'
# `git add` fails if a temporary file vanishes while it runs.
_IGNORED = ("/memory.json", f"{files.TEMPORARY_PREFIX}*")
_OPTIONAL_FOLDERS = ("Projects", "Daily", "Tasks", "Inbox")


def lay_out_jotbook(root: Path) -> list[Path]:
    """Create what `.claude-memory/` lacks, and renew memd's schema. Returns what was written."""
    if root.is_symlink():
        raise InvalidError(f"{root} is a link. Remove it, or add its target as a vault.")
    for folder in ("entries", "assets"):
        files.make_folder(root / folder)
    written = _copy_missing(_TEMPLATES / "jotbook", root)
    schema, ignore = root / SCHEMA.name, root / ".gitignore"
    held = _own_content(schema)
    if held and _WRITTEN_BY_MEMD in held and held != SCHEMA.read_bytes():
        files.replace(schema, SCHEMA.read_bytes())
        written.append(schema)
    held = _own_content(ignore)
    ignored = {line.removeprefix(b"/") for line in (held or b"").split()}
    missing = [each for each in _IGNORED if each.removeprefix("/").encode() not in ignored]
    if held is not None and missing:
        lines = "\n" * (held[-1:] not in {b"", b"\n"}) + "".join(f"{each}\n" for each in missing)
        files.append(ignore, like(held.decode(errors="replace"), lines).encode())
        written.append(ignore)
    return written


def lay_out_memcrate(root: Path, *, full: bool) -> list[Path]:
    """Create what a Memcrate vault lacks. Returns what was written."""
    files.make_folder(root)
    written = _copy_missing(_TEMPLATES / "memcrate", root)
    keepers = [root / folder / ".gitkeep" for folder in _OPTIONAL_FOLDERS if full]
    for path in (root / memcrate.MARKER, *(k for k in keepers if not k.parent.exists())):
        written += _create(path, b"")
    return written


def _copy_missing(template: Path, root: Path) -> list[Path]:
    sources = sorted(path for path in template.rglob("*") if path.is_file())
    return [
        path
        for source in sources
        for path in _create(root / source.relative_to(template), source.read_bytes())
    ]


def _create(path: Path, content: bytes) -> list[Path]:
    if os.path.lexists(path):
        return []
    files.make_folder(path.parent)
    return [files.create(path.parent, [(path.name, content)])]


def _own_content(path: Path) -> bytes | None:
    """A file's content, empty if it is missing. None if it is a link, which may lead anywhere."""
    if path.is_symlink():
        return None
    return path.read_bytes() if path.is_file() else b""
