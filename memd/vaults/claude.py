"""Where Claude Code keeps a project's auto-memory."""

import os
import re
import struct
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec

from memd.host import files
from memd.host.git import ask_git
from memd.host.places import Places

_LOCAL_SETTINGS = ".claude/settings.local.json"
_LONGEST_SLUG = 200
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"


class _ClaudeSettings(msgspec.Struct, rename="camel"):
    auto_memory_directory: str | None = None


def shared_memory_folder(places: Places) -> str | None:
    """The folder that the user's settings name for all projects, if they do."""
    settings = f"{places.claude}/settings.json"
    return _named_folder(settings, files.stamp(settings))


def project_memory_folders(root: str, main: str, places: Places) -> list[str]:
    """The usual folder for a checkout, and those that its local settings name."""
    named = (_local_folder(each, files.stamp(f"{each}/{_LOCAL_SETTINGS}")) for each in {root, main})
    return [_usual_folder(places.claude, main), *sorted(filter(None, named))]


def project_slug(root: str) -> str:
    """Claude Code's name for a path. It counts UTF-16 units, so an emoji gives two hyphens."""
    encoded = root.encode("utf-16-le", "replace")
    units = [unit for (unit,) in struct.iter_unpack("<H", encoded)]
    slug = re.sub(r"[^A-Za-z0-9]", "-", "".join(map(chr, units)))
    if len(slug) <= _LONGEST_SLUG:
        return slug
    # The suffix is the absolute value, in base 36, of Java's 32-bit string hash.
    code = 0
    for unit in units:
        code = (code * 31 + unit) % 2**32
    number, suffix = min(code, 2**32 - code), ""
    while number:
        number, digit = divmod(number, len(_DIGITS))
        suffix = _DIGITS[digit] + suffix
    return f"{slug[:_LONGEST_SLUG]}-{suffix or 0}"


@lru_cache(maxsize=256)
def _usual_folder(claude: Path, main: str) -> str:
    return os.path.realpath(f"{claude}/projects/{project_slug(main)}/memory")


@lru_cache(maxsize=256)
def _local_folder(root: str, stamp: str | None) -> str | None:
    """Settings that came with a clone could name any folder, so they count only if untracked."""
    settings = f"{root}/{_LOCAL_SETTINGS}"
    folder = _named_folder(settings, stamp)
    if folder is None or os.path.realpath(settings) != settings:
        return None
    if not os.path.lexists(f"{root}/.git"):
        return folder
    tracked = ask_git(root, "ls-files", "--recurse-submodules", "--", _LOCAL_SETTINGS)
    return folder if tracked == "" else None


@lru_cache(maxsize=256)
def _named_folder(settings: str, _stamp: str | None) -> str | None:
    with suppress(OSError, ValueError):
        if os.path.isfile(settings):
            text = Path(settings).read_text("utf-8-sig")
            named = msgspec.json.decode(text, type=_ClaudeSettings).auto_memory_directory
            folder = os.path.expanduser(named or "")
            return os.path.realpath(folder) if os.path.isabs(folder) else None
    return None
