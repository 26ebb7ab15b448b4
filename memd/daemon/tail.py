"""Reads the end of a rotated log."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_POLL_S = 0.2


def tail(path: Path, lines: int, *, follow: bool) -> Iterator[bytes]:
    """The last lines, and then, with `follow`, all that is written, also after a rotation."""
    earlier: bytes | None = b""
    with suppress(FileNotFoundError):
        earlier = path.with_name(f"{path.name}.1").read_bytes()
    if not path.exists():
        earlier = None  # all of a log that appears later is new
    while True:
        with suppress(FileNotFoundError), path.open("rb") as file:
            if earlier is not None:
                known = (earlier + file.read()).splitlines(keepends=True)
                earlier = None
                yield b"".join(known[-lines:] if lines else [])
            while follow and _is_at(path, file.fileno()):
                yield file.read()
                time.sleep(_POLL_S)
            yield file.read()
        if not follow:
            return
        time.sleep(_POLL_S)


def _is_at(path: Path, descriptor: int) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    return False
