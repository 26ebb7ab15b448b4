"""The settings file. A change to it applies from the next call on."""

import difflib
import tomllib
from pathlib import Path
from typing import Annotated

import msgspec

from memd.errors import InvalidError
from memd.host import files

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """Every setting, with its default. docs/settings.md explains them."""

    default_vault: str = "project"
    ignore: tuple[str, ...] = ()
    meaning: bool = True
    model: str = DEFAULT_MODEL
    briefing_bytes: Annotated[int, msgspec.Meta(ge=500)] = 6000
    record_conversations: bool = True
    keep_conversations_days: Annotated[int, msgspec.Meta(ge=1)] = 365
    unrecorded_folders: tuple[str, ...] = ()


class SettingsFile:
    """Follows the file. While it is invalid, the last valid settings hold."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamp: str | None = None
        self._settings = Settings()
        self._problem: str | None = None

    @property
    def current(self) -> Settings:
        self._refresh()
        return self._settings

    @property
    def problem(self) -> str | None:
        self._refresh()
        return self._problem

    def check(self) -> None:
        """Raise InvalidError while the file is invalid, rather than use outdated settings."""
        if problem := self.problem:
            raise InvalidError(problem)

    def _refresh(self) -> None:
        stamp = files.stamp(self.path)
        if stamp == self._stamp:
            return
        try:
            self._settings = _parse(self.path.read_text("utf-8-sig")) if stamp else Settings()
            self._problem = None
        except (OSError, ValueError) as error:
            self._problem = f"{self.path}: {error}. Correct that file, or remove the line."
        self._stamp = stamp


def _parse(text: str) -> Settings:
    values = {key.lower().replace("-", "_"): value for key, value in tomllib.loads(text).items()}
    known = Settings.__struct_fields__
    for key in values.keys() - known:
        choices = difflib.get_close_matches(key, known, 1) or known
        raise ValueError(f"unknown setting `{key}` (expected {' or '.join(choices)})")
    settings = msgspec.convert(values, Settings)
    if settings.ignore:
        import pathspec

        pathspec.GitIgnoreSpec.from_lines(settings.ignore)  # raises on a malformed pattern
    return settings
