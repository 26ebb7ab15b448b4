"""Reads and writes files that belong to other programs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memd.agents.install.merging import InstallStep
from memd.host import files


def read(path: Path, within: Path | None) -> bytes | None:
    """The content of `path`, or None if there is no such file. It may not lie outside `within`."""
    real = Path(os.path.realpath(path))
    if within and not real.is_relative_to(within.resolve()):
        raise ValueError("a link leads out of the project")
    if real.exists() and not real.is_file():
        raise ValueError("it is not a file")
    try:
        return real.read_bytes()
    except FileNotFoundError:
        return None


def check_writable(path: Path) -> None:
    """Refuse a read-only file, which renaming another onto it would override."""
    if path.exists() and not os.access(path, os.W_OK):
        raise ValueError("it is read-only")


def write(path: Path, old: bytes | None, new: bytes | None, mode: int = 0o666) -> None:
    """Change a file's content from `old` to `new`, where None means no file. Links stay."""
    real = Path(os.path.realpath(path))
    if read(real, None) != old:
        raise ValueError("another program changed it meanwhile")
    if new is None:
        files.remove(real)
    else:
        files.make_folder(real.parent)
        files.replace(real, new, mode)


@contextmanager
def refusing(path: Path, changes: list[InstallStep]) -> Iterator[None]:
    """Report trouble with one file among `changes`, so that the other files are still done."""
    try:
        yield
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        changes.append(InstallStep(str(path), "refused", f"{cause}. Mend that and run this again."))
