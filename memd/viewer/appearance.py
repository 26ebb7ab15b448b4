"""Jotbook's `viewer-config.json`. It may come with a cloned repository, so it is only data."""

import re
from collections.abc import Sequence
from typing import get_args

import msgspec

from memd.memory.explore import Sort
from memd.vaults.vault import UnreadableError, Vault

FILE = "viewer-config.json"
_THEME = ("primary", "background", "surface", "text", "muted", "border")
# A name, a hex code, or a function of numbers: never `url()` or `var()`.
_COLOUR = re.compile(
    r"(?i)[a-z]{3,30}|#[0-9a-f]{3,8}|(?:rgba?|hsla?|hwb|(?:ok)?l(?:ab|ch))\([\w\s.,%/+-]{1,80}\)"
)


class TypeStyle(msgspec.Struct):
    """How entries of one type are labelled."""

    label: str | None = None
    color: str | None = None


class Appearance(msgspec.Struct, rename="camel"):
    """The valid settings in the file."""

    title: str | None = None
    theme: dict[str, str | None] = {}
    types: dict[str, TypeStyle] = {}
    default_sort: str | None = None


def appearance_of(vaults: Sequence[Vault]) -> tuple[Appearance, list[str]]:
    """The settings of the first of these vaults that has any, and what is wrong with them."""
    for vault in vaults:
        try:
            text = vault.source(FILE, vault.read(FILE)[0], 0).text
            appearance = msgspec.json.decode(text, type=Appearance)
        except FileNotFoundError:
            continue
        except (UnreadableError, msgspec.DecodeError, RecursionError) as error:
            return Appearance(), [f"{vault.path}/{FILE} is ignored: {error}."]
        return appearance, [f"{vault.path}/{FILE}: {each}." for each in _mend(appearance)]
    return Appearance(), []


def _mend(appearance: Appearance) -> list[str]:
    """Drop the values that cannot be used, and say which they were."""
    faults = [
        f"`theme.{key[:60]}` is not one of {', '.join(_THEME)}"
        for key in appearance.theme
        if key not in _THEME
    ]

    def colour(value: str | None, key: str) -> str | None:
        if value and not _COLOUR.fullmatch(value.strip()):
            faults.append(f"`{key[:60]}` is not a CSS colour such as #0b7a75")
            return None
        return value

    appearance.theme = {key: colour(appearance.theme.get(key), f"theme.{key}") for key in _THEME}
    appearance.types = {
        name.lower(): TypeStyle(style.label, colour(style.color, f"types.{name}.color"))
        for name, style in appearance.types.items()
    }
    if appearance.default_sort not in {None, *get_args(Sort)}:
        faults.append(f"`defaultSort` must be one of {', '.join(get_args(Sort))}")
        appearance.default_sort = None
    return faults[:5]
